"""P1 to P3 and P10: the two decision tables, replayed in the order in which they decided."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.deadlines import POLL, was_in_flight
from spotlight_sandbox.promises.decisions.story_world import (
    PROMPTLY,
    PlatformEvent,
    StoryWorld,
    from_unix,
)
from spotlight_sandbox.promises.dispute_money import withdrawals
from spotlight_sandbox.promises.serving import was_repaid_by_others
from spotlight_sandbox.promises.world import day_end, day_start

_EVERYBODY = "everybody"
_LAST_RECLAIM_BEFORE_THE_SLOT = timedelta(hours=1)


def marker_at(world: StoryWorld, auction_id: str, at: datetime) -> str | None:
    """Whom it keeps off the slot."""
    before = [
        e for e in world.events("charged_back", "cancelled", auction_id=auction_id) if e.at < at
    ]
    if any(each.kind == "cancelled" or each["effect"] == "SLOT_CLOSED" for each in before):
        return _EVERYBODY
    return next((each["user_id"] for each in before if each["effect"] == "RESPAWN"), None)


def chargebacks_follow_their_table(world: StoryWorld) -> Iterator[str]:
    for book in world.books:
        for dispute in book.chargebacks:
            decided = world.event("charged_back", dispute_id=dispute["id"])
            taken_at = from_unix(withdrawals(dispute)[0]["created"])
            news = book.log.first("charge.dispute.funds_withdrawn", dispute)
            allowed = world.heard_at(news, taken_at) - taken_at + 2 * PROMPTLY
            if world.is_late(taken_at, decided.at if decided else None, allowed):
                yield f"DEACTIVATE was late for {dispute['id']}"
            if not decided or world.story.of("damage_row"):
                continue
            if decided["effect"] != (due := _effect_due(world, book, decided.at)):
                yield f"DEACTIVATE said {decided['effect']} for {dispute['id']}, and not {due}"
            reclaim = f"{book.auction_id}:reclaim:{dispute['id']}"
            starts = (e.started_at for e in world.box.executions() if e.input["saga_id"] == reclaim)
            started_at = next(starts, None)
            if started_at and due != "RESPAWN":
                yield f"{reclaim} started, though DEACTIVATE said {due}"
            if due == "RESPAWN" and world.is_late(decided.at, started_at, PROMPTLY):
                yield f"{reclaim} did not start at once"


def _effect_due(world: StoryWorld, book: InvoiceBooks, at: datetime) -> str:
    auction = world.sent_auctions[book.auction_id]
    if at >= day_end(auction.day):
        return "POST_SERVE"
    declined = world.event("declined", auction_id=auction.id, user_id=book.user)
    if book.is_copy or (declined and declined.at < at):
        return "NOT_THE_WINNER"
    changes = [e for e in world.events("live", "pulled", day=str(auction.day)) if e.at < at]
    if [each.kind for each in changes] == ["live"]:
        return "MID_SERVE" if changes[0]["invoice_id"] == book.id else "OTHER_AD_LIVE"
    is_in_time = at < day_start(auction.day) - _LAST_RECLAIM_BEFORE_THE_SLOT
    has_runner_up = book.user != list(auction.ranking)[-1]
    is_first = marker_at(world, auction.id, at) is None
    return "RESPAWN" if is_first and is_in_time and has_runner_up else "SLOT_CLOSED"


def activations_follow_their_table(world: StoryWorld) -> Iterator[str]:
    books = {book.id: book for book in world.books}
    for won in world.events("won"):
        book, live = books[won["invoice_id"]], world.event("live", invoice_id=won["invoice_id"])
        day = world.sent_auctions[book.auction_id].day
        since, until = _when_activate_ran(world, book.saga_id)
        if live:
            yield from (f"{book} went live, though {why}" for why in _against(world, book, live))
            allowed = PROMPTLY + POLL * was_in_flight(world, book)
            is_late = world.is_late(max(won.at, day_start(day)), live.at, allowed)
            if is_late and not world.has_been_given_up(book.auction_id):
                yield f"{book} went live late"
        elif until and until < day_end(day) and not _may_be_kept_off(world, book, until):
            yield f"{book} was kept off its day, and nothing spoke against it by then"
        markers = {marker_at(world, book.auction_id, at) for at in (since, until) if at}
        due = (
            {"LIVE"} if live else {"STOOD_DOWN" if m == book.user else "HOUSE_AD" for m in markers}
        )
        for execution in world.box.executions():
            output = execution.output or {}
            if (
                until
                and until < day_end(day)
                and output.get("invoice_id") == book.id
                and execution.machine == "auction"
                and output["outcome"] not in due
            ):
                yield f"the saga of {book} ended {output['outcome']}, and not {min(due)}"


def _when_activate_ran(world: StoryWorld, saga_id: str) -> tuple[datetime | None, datetime | None]:
    """When it was first entered, and when it was first left for another state."""
    own = [each.states for each in world.box.executions() if each.input["saga_id"] == saga_id]
    entered = (at for states in own for at, state in states if state == "ACTIVATE")
    steps = (pair for states in own for pair in pairwise(states))
    left = (at for (_, state), (at, following) in steps if state == "ACTIVATE" != following)
    return min(entered, default=None), min(left, default=None)


def _against(world: StoryWorld, book: InvoiceBooks, live: PlatformEvent) -> Iterator[str]:
    bid, day = world.bid_of(book), world.sent_auctions[book.auction_id].day
    if marker_at(world, book.auction_id, live.at) in (_EVERYBODY, book.user):
        yield "a marker was set against it"
    if world.surely_revoked(bid, live.at):
        yield "its creative was revoked"
    if world.is_file_gone(bid, live.at - PROMPTLY) and world.story.was_calm(live.at, live.at):
        yield "its file was gone"
    if not day_start(day) <= live.at < day_end(day):
        yield "it was not its day"


def _may_be_kept_off(world: StoryWorld, book: InvoiceBooks, by: datetime) -> bool:
    bid = world.bid_of(book)
    return (
        marker_at(world, book.auction_id, by) in (_EVERYBODY, book.user)
        or world.possibly_revoked(bid, by)
        or world.is_file_gone(bid, by)
        or was_repaid_by_others(world, book)
    )


def visitors_see_what_the_events_say(world: StoryWorld) -> Iterator[str]:
    """The checker is a visitor too: it asks for the ad after every write."""
    for day in {auction.day for auction in world.sent_auctions.values()}:
        due = [each["creative_id"] for each in world.events("live", day=str(day))]
        seen, pulled = world.memory.served.get(day, []), world.event("pulled", day=str(day))
        if pulled and (pulled.at < day_end(day) - PROMPTLY or None in seen):
            due.append(None)
        if seen != due and not world.story.of("damage_row"):
            yield f"visitors saw {seen} on {day}, and the events say {due}"
