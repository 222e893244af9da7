"""P10: who has a turn, in what order, and why each loses it."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.deadlines import POLL, was_in_flight
from spotlight_sandbox.promises.decisions.story_world import (
    PROMPTLY,
    PlatformEvent,
    StoryWorld,
    from_unix,
)
from spotlight_sandbox.promises.handovers import SentAuction
from spotlight_sandbox.promises.lost_turns import cannot_be_invoiced
from spotlight_sandbox.promises.records import Json
from spotlight_sandbox.promises.world import day_start

ENDINGS = ("skipped", "declined", "won")
# A step may begin just in time, and Stripe may finish its request minutes later.
_LAST_REQUEST_LANDS = timedelta(minutes=5)


def bidders_take_turns_in_rank_order(world: StoryWorld) -> Iterator[str]:
    for auction in world.sent_auctions.values():
        respawn = world.event("charged_back", auction_id=auction.id, effect="RESPAWN")
        saga_id, began_at = auction.id, auction.sent_at
        is_next: bool = True
        for rank, (user, bid) in enumerate(auction.ranking.items(), 1):
            endings = world.events(*ENDINGS, auction_id=auction.id, user_id=user)
            books, who = world.books_of(auction.id, user), f"{user} in {auction.id}"
            if (endings or books) and not is_next:
                yield f"{who} had a turn, though it had not passed to them"
            elif len(endings) > 1:
                yield f"the turn of {who} ended in {' and '.join(e.kind for e in endings)}"
            elif {*(e["saga_id"] for e in endings), *(b.saga_id for b in books)} - {saga_id}:
                yield f"{who} had their turn in another saga than {saga_id}"
            elif endings and endings[0].kind == "skipped":
                if books or endings[0]["rank"] != rank or not _has_cause(world, bid, endings[0]):
                    yield f"{who} was skipped as {endings[0]['reason_code']}, which is untrue"
            elif is_next:
                yield from (f"{who} {each}" for each in _turn(world, auction, bid, began_at))
            is_next = bool(endings) and endings[0].kind != "won"
            began_at = endings[0].at if endings else began_at
            if respawn and respawn["user_id"] == user:
                saga_id = f"{auction.id}:reclaim:{respawn['dispute_id']}"
                is_next, began_at = True, respawn.at


def _turn(world: StoryWorld, auction: SentAuction, bid: Json, began_at: datetime) -> Iterator[str]:
    """For the bidder whose turn came at this time."""
    user, closed_at = bid["user_id"], _closed_at(world, auction)
    books = world.books_of(auction.id, user)
    ending = world.event(*ENDINGS, auction_id=auction.id, user_id=user)
    # The sweep may pass a bidder over while their saga waits to look at a payment again.
    was_polling = any(was_in_flight(world, b) for b in world.books if b.auction_id == auction.id)
    allowed = PROMPTLY + POLL * was_polling
    if not books:
        is_open = began_at + allowed < _closed_at(world, auction, at_the_earliest=True)
        if is_open and world.is_late(began_at, ending.at if ending else None, allowed):
            yield "was next, and got no invoice in good time"
    elif books[0].log.by_us("finalized", books[0].invoice):
        issued_at = from_unix(books[0].invoice["status_transitions"]["finalized_at"])
        if closed_at < began_at or closed_at + _LAST_REQUEST_LANDS < issued_at:
            yield "was invoiced when the day could no longer be sold"
        if why := _sure_reason_to_skip(world, bid, began_at):
            yield f"was invoiced, though {why}"
        if issued_at + timedelta(seconds=1) < began_at:
            yield "was invoiced before their turn"
        if world.is_late(began_at, issued_at, allowed):
            yield "was invoiced late"
    ours = (c for b in books for c in b.charges if b.log.by_us("succeeded", c))
    last_start = max(
        (from_unix(each["created"]) - _LAST_REQUEST_LANDS for each in ours), default=None
    )
    if last_start and max(last_start, _first_entered_pay(world, books[0])) > closed_at:
        yield "was charged when the day could no longer be sold"
    is_calm = ending and world.story.was_calm(began_at, ending.at)
    if ending and ending.kind == "declined" and is_calm and not _has_cause(world, bid, ending):
        yield f"lost their turn as {ending['reason_code']}, which is untrue"


def _first_entered_pay(world: StoryWorld, book: InvoiceBooks) -> datetime:
    issued_at = from_unix(book.invoice["status_transitions"]["finalized_at"])
    own = (each for each in world.box.executions() if each.input["saga_id"] == book.saga_id)
    entered = (
        at for each in own for at, state in each.states if state == "PAY" and at >= issued_at
    )
    return min(entered, default=issued_at)


def _closed_at(world: StoryWorld, auction: SentAuction, at_the_earliest: bool = False) -> datetime:
    """When the slot began, or was closed by a chargeback or a cancellation."""
    closings = [
        *world.events("charged_back", auction_id=auction.id, effect="SLOT_CLOSED"),
        *world.events("cancelled", auction_id=auction.id),
    ]
    times = (each.at if at_the_earliest else each.published_at for each in closings)
    return min([day_start(auction.day), *times])


def _sure_reason_to_skip(world: StoryWorld, bid: Json, at: datetime) -> str | None:
    lifted_since = any(each.began_at >= at for each in world.story.of("lift_strike"))
    if world.strikes(bid["user_id"], at)[0] >= world.strike_limit and not lifted_since:
        return "they were barred"
    if world.surely_revoked(bid, at):
        return "their creative was revoked"
    # With no clear answer from the bucket, a file counts as present.
    is_gone = world.is_file_gone(bid, at) and world.story.was_calm(at, world.now)
    return "their file was gone" if is_gone else None


def _has_cause(world: StoryWorld, bid: Json, ending: PlatformEvent) -> bool:
    auction, at, stripe = world.sent_auctions[ending["auction_id"]], ending.at, world.box.stripe
    books = world.books_of(auction.id, bid["user_id"])
    charges = [each for book in books for each in stripe.all("charge", invoice=book.id)]
    is_closed = _closed_at(world, auction, at_the_earliest=True) <= at
    causes: dict[str, Callable[[], object]] = {
        "barred": lambda: (
            world.strikes(bid["user_id"], at - PROMPTLY * 30)[1] >= world.strike_limit
            or world.strikes(bid["user_id"], at)[1] >= world.strike_limit
        ),
        "creative_revoked": lambda: world.possibly_revoked(bid, at),
        "asset_gone": lambda: world.is_file_gone(bid, at),
        "cannot_be_invoiced": lambda: cannot_be_invoiced(world, bid),
        "no_payment_method": lambda: (
            books and not any(c["paid"] and books[0].is_ours(c) for c in charges)
        ),
        "card_declined": lambda: (
            cannot_be_invoiced(world, bid) or any(c["failure_code"] for c in charges)
        ),
        "not_paid_in_time": lambda: (
            is_closed or charges or world.event("payment_link", user_id=bid["user_id"])
        ),
        # Closing a cancelled auction can void it before its saga has seen why.
        "invoice_voided": lambda: (
            books and (is_closed or books[-1].log.by_others("voided", books[-1].invoice))
        ),
        "invoice_changed": lambda: (
            books and (books[-1].is_credited_unpaid or world.difference_from_bid(books[-1]))
        ),
        "charged_back": lambda: any(book.chargebacks for book in books),
        "cancelled": lambda: world.story.possibly("cancel", auction.id, at),
        "slot_begun": lambda: day_start(auction.day) <= at,
        "slot_closed": lambda: is_closed,
    }
    return bool(causes.get(ending["reason_code"], bool)())
