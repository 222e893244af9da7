"""P9: a request is answered, and is refused only for cause."""

from collections.abc import Iterator
from datetime import date

from spotlight_sandbox.promises.decisions.story_world import (
    BY_THE_NEXT_SWEEP,
    PROMPTLY,
    StoryWorld,
    from_unix,
)
from spotlight_sandbox.promises.story_log import Act
from spotlight_sandbox.promises.world import day_end, day_start

_NEVER_REFUSED = ("revoke", "lift_strike", "settle", "send", "pause_money", "restore", "restart")


def requests_get_the_right_answer(world: StoryWorld) -> Iterator[str]:
    for act in world.story.acts:
        what = f"{act.verb} {act.subject}"
        if act.tries and not (act.answered_at or act.is_refused or act.is_abandoned):
            yield f"{what} kept failing"
        elif act.is_refused and not _may_be_refused(world, act):
            yield f"{what} was refused without cause"
        elif act.answered_at and not _may_be_granted(world, act):
            yield f"{what} should have been refused"


def _may_be_refused(world: StoryWorld, act: Act) -> bool:
    story, auction = world.story, world.sent_auctions.get(act.subject)
    was_taken = story.surely("hand_over", act.subject, act.began_at)
    if story.was_damaged(act.began_at, act.last_tried_at or world.now) or (
        act.verb == "cancel" and not was_taken
    ):
        return True
    if act.verb == "hand_over" and not was_taken:
        day = date.fromisoformat(act.subject.removeprefix("auc-")[:10])
        return (act.last_tried_at or world.now) >= day_start(day)
    if act.verb == "cancel" and auction:
        return act.tries > 1 or act.began_at + PROMPTLY >= day_start(auction.day)
    if act.verb in ("goodwill", "repaid"):
        return not _is_plainly_in_order(world, act)
    if act.verb in ("reissue", "contest", "accept", "close_case") and _was_alone(world, act):
        return _has_an_obstacle(world, act)
    return act.verb not in (*_NEVER_REFUSED, "hand_over")


def _was_alone(world: StoryWorld, act: Act) -> bool:
    """Whether all that the operator had looked at stood still until the command had answered."""
    since, until = act.began_at - BY_THE_NEXT_SWEEP, (act.last_tried_at or world.now) + PROMPTLY
    events = (e for e in world.box.stripe.all("event") if not e["request"]["idempotency_key"])
    times = [from_unix(each["created"]) for each in events]
    times += (each.began_at for each in world.story.acts if each.began_at != act.began_at)
    is_repeated = sum(each.began_at == act.began_at for each in world.story.of(act.verb)) > 1
    is_still = not (
        is_repeated or world.story.of("unannounced") or any(since < at < until for at in times)
    )
    return is_still and world.story.was_calm(since, until)


def _has_an_obstacle(world: StoryWorld, act: Act) -> bool:
    stripe = world.box.stripe
    if act.verb == "close_case":
        return False
    if act.verb == "reissue":
        invoice = stripe.get(act.subject)
        customer = stripe.get(invoice["customer"])
        return bool(customer.get("tax_exempt") != invoice["customer_tax_exempt"])
    dispute = stripe.get(act.subject)
    (book,) = (each for each in world.books if dispute in each.disputes)
    is_open = world.statuses_of(dispute, act.began_at) == {"needs_response"}
    if act.verb == "accept" or not is_open:
        return not is_open
    is_late = act.began_at + PROMPTLY > from_unix(dispute["evidence_details"]["due_by"] or 0)
    live = world.event("live", invoice_id=book.id)
    pulled = world.event("pulled", invoice_id=book.id)
    return is_late or not live or (pulled is not None and pulled.at < live.at + PROMPTLY)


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
