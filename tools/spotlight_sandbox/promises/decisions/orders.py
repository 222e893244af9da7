"""What a person asks for is done, once, and is refused only for cause."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.story_world import PROMPTLY, StoryWorld, from_unix
from spotlight_sandbox.promises.story_log import Act
from spotlight_sandbox.promises.world import day_end, day_start

_DAY = timedelta(days=1)
_NEVER_REFUSED = ("revoke", "lift_strike", "settle", "send", "pause_money", "restore", "restart")


def requests_get_the_right_answer(world: StoryWorld) -> Iterator[str]:
    for act in world.story.acts:
        what = f"{act.verb} {act.subject}"
        if act.tries and not (act.answered_at or act.is_refused):
            yield f"{what} kept failing"
        elif act.is_refused and not _may_be_refused(world, act):
            yield f"{what} was refused without cause"
        elif act.answered_at and not _may_be_granted(world, act):
            yield f"{what} should have been refused"


def _may_be_refused(world: StoryWorld, act: Act) -> bool:
    story, auction = world.story, world.sent_auctions.get(act.subject)
    was_taken = story.surely("hand_over", act.subject, act.began_at)
    if story.has_lost_a_table or (act.verb == "cancel" and not was_taken):
        return True
    if act.verb == "hand_over" and not was_taken:
        day = date.fromisoformat(act.subject.removeprefix("auc-")[:10])
        return (act.last_tried_at or world.now) >= day_start(day)
    if act.verb == "cancel" and auction:
        return act.tries > 1 or act.began_at + PROMPTLY >= day_start(auction.day)
    if act.verb in ("goodwill", "repaid"):
        return not _is_plainly_in_order(world, act)
    return act.verb not in (*_NEVER_REFUSED, "hand_over")


def _is_plainly_in_order(world: StoryWorld, act: Act) -> bool:
    """For money that goes back of an ad that had gone live, with no bank in between."""
    book = next((each for each in world.books if each.id == act.subject), None)
    live = world.event("live", invoice_id=act.subject)
    if not (book and live and live.at < act.began_at) or book.invoice["amount_overpaid"]:
        return False
    is_plain = not book.disputes and book.refunds == book.standing_refunds
    is_left = act.cents <= book.kept_cents - world.goodwill_cents(book)
    return act.verb == "repaid" or (is_plain and is_left and not world.story.of("plan"))


def _may_be_granted(world: StoryWorld, act: Act) -> bool:
    auction = world.sent_auctions.get(act.subject)
    if act.verb in ("hand_over", "cancel"):
        first = world.story.of(act.verb, act.subject)[0]
        return auction is not None and first.began_at < day_start(auction.day)
    if act.verb == "erase":
        return (
            not any(
                act.subject in each.ranking
                and world.story.surely("hand_over", each.id, act.began_at)
                and (act.answered_at or world.now) < day_end(each.day)
                and not world.story.of("cancel", each.id)
                for each in world.sent_auctions.values()
            )
            or world.story.has_lost_a_table
        )
    if act.verb == "goodwill":
        return any(each.id == act.subject and act.cents <= each.paid_cents for each in world.books)
    if act.verb in ("ask_for", "resume_money_early"):
        return False
    return act.verb != "hand_over_another" or bool(world.story.of("cancel"))


def repayments_are_as_ordered(world: StoryWorld) -> Iterator[str]:
    for book in world.books:
        least, most = _cents(world, "repaid", book)
        told = sum(n["out_of_band_amount"] or 0 for n in book.notes if not book.is_ours(n))
        if not least <= (recorded := sum(cents for _, cents in book.transfers)) <= most + told:
            yield f"{least} of {book} was repaid by bank, and {recorded} is recorded"
        least, most = _cents(world, "goodwill", book)
        if not least <= (ordered := world.goodwill_cents(book)) <= most:
            yield f"{least} of {book} was given as a goodwill, and {ordered} is recorded"
        for closing in (
            a for a in world.story.of("close_case", f"refund_owed:{book.id}")[:1] if a.answered_at
        ):
            refunded = sum(each["amount"] for each in book.standing_refunds if book.is_ours(each))
            is_once = len(world.story.of("close_case", closing.subject)) == 1
            if is_once and refunded > book.paid_cents - closing.cents and len(book.disputes) < 2:
                yield f"we refunded {refunded} of {book}, though a person had taken it over"
        is_ours_alone = all(map(book.is_ours, (*book.refunds, *book.notes))) and not (
            book.disputes or book.transfers or book.refunds != book.standing_refunds
        )
        sent = book.paid_cents - book.kept_cents
        is_held = book.id in world.records.known_cases("refund_owed") or world.takeovers(book)
        if is_ours_alone and book.id in world.shown_invoices and sent != ordered and not is_held:
            yield f"{ordered} of {book} was given as a goodwill, and {sent} went back"


def _cents(world: StoryWorld, verb: str, book: InvoiceBooks) -> tuple[int, int]:
    acts = world.story.of(verb, book.id)
    return sum(each.cents for each in acts if each.answered_at), sum(each.cents for each in acts)


def no_money_moves_in_a_pause(world: StoryWorld) -> Iterator[str]:
    story = world.story
    writes = [c for c in world.box.calls if c.service == "stripe" and c.writes]
    for since in filter(None, (each.answered_at for each in story.of("pause_money"))):
        resumed = (a for a in story.of("resume_money") if (a.last_tried_at or world.now) > since)
        until: datetime = min((each.began_at for each in resumed), default=world.now)
        for call in (each for each in writes if since + PROMPTLY < each.at < until):
            yield f"{call.operation} {call.target} was sent while money was paused"
    for act in (each for each in story.of("change_currency") if each.answered_at):
        during = (c for c in writes if act.began_at + PROMPTLY < c.at < (act.answered_at or c.at))
        for call in (each for each in during if each.function != "operator"):
            yield f"{call.operation} {call.target} was sent under another currency"
        if '"EnvironmentChanged":[1' not in world.box.logs and len(story.troubles) == 1:
            yield "no alarm told of the other currency"


def only_the_operator_answers_the_bank(world: StoryWorld) -> Iterator[str]:
    for book in world.books:
        for dispute in book.disputes:
            name, details = dispute["id"], dispute["evidence_details"]
            method, is_shown = details["submission_method"], book.id in world.shown_invoices
            orders = world.story.of("contest", name)
            created_at = from_unix(dispute["created"])
            had_time = world.story.was_calm(created_at + 2 * _DAY, created_at + 3 * _DAY)
            if method == "smart_disputes" and had_time and not (is_shown or orders):
                yield f"Smart Disputes answered {name}, whose ad never ran"
            if method == "manual" and not orders:
                yield f"{name} was answered, and nobody had ordered that"
            if any(each.answered_at for each in orders) and details["submission_count"] != 1:
                yield f"{name} was contested, and has {details['submission_count']} answers"
            is_accepted = any(each.answered_at for each in world.story.of("accept", name))
            if is_accepted and dispute["status"] == "needs_response":
                yield f"{name} was accepted, and is still open"
