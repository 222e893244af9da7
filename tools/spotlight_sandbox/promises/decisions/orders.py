"""What a person orders is done once, and nothing is done that nobody has ordered."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.story_world import PROMPTLY, StoryWorld, from_unix

_DAY = timedelta(days=1)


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
