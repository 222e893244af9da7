"""P11: the platform gets each event that is due, with the right facts, and no other."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.story_world import PlatformEvent, StoryWorld
from spotlight_sandbox.promises.ranking import awaits_a_person
from spotlight_sandbox.promises.records import Json
from spotlight_sandbox.promises.world import day_start

_CLOSED = ("won", "lost", "warning_closed", "prevented")
# The order of turns and the slot's tables say when the other kinds are due.
_KINDS_DUE_FROM_STRIPE = (
    "won",
    "charged_back",
    "struck",
    "refunded",
    "dispute_closed",
    "document_issued",
)
_AT_ONCE = timedelta(minutes=2)


class _Due(NamedTuple):
    kind: str
    facts: Json
    is_required: bool = True


def events_carry_the_right_facts(world: StoryWorld) -> Iterator[str]:
    books = {book.id: book for book in world.books}
    for event in world.events():
        auction = world.sent_auctions.get(event["auction_id"])
        facts: Json = {"environment": world.setting("ENV")}
        if auction and event.kind != "strike_lifted":
            facts |= {"currency": auction.currency, "day": str(auction.day)}
        if book := books.get(event["invoice_id"]):
            facts |= {"auction_id": book.auction_id, "user_id": book.user}
            facts |= {
                "invoice_number": book.invoice["number"],
                "gross_cents": book.invoice["total"],
            }
        for name in (name for name, value in facts.items() if event[name] != value):
            yield f"the event {event['id']} gives {name} as {event[name]}, and not {facts[name]}"
        if event.kind == "document_issued" and not _names_its_files(world, event):
            yield f"the event {event['id']} gives {event['archive_keys']} as its files"
        if event["reason_code"] == "other" and world.story.was_calm(event.at, event.at):
            yield f"the event {event['id']} has no reason code"
        if world.is_late(event.at, event.published_at, _AT_ONCE):
            yield f"the event {event['id']} was published late"
    for each in world.box.published:
        first = world.event(id=each.detail["id"])
        may_differ = each.detail_type == "payment_link" or world.story.has_lost_recent_writes
        if first and first.detail != each.detail and not may_differ:
            yield f"the event {first['id']} was published again with other facts"


def _names_its_files(world: StoryWorld, event: PlatformEvent) -> bool:
    own = {key for key in world.box.objects("invoices") if f"/{event['number']}_" in key}
    return {key for key in own if key.endswith(".pdf")} <= set(event["archive_keys"]) <= own


def each_fact_has_one_event(world: StoryWorld) -> Iterator[str]:
    for book in world.books:
        events = world.events(*_KINDS_DUE_FROM_STRIPE, invoice_id=book.id)
        for due in sorted(_due(world, book), key=lambda each: not each.is_required):
            fitting = (
                e for e in events if e.kind == due.kind and due.facts.items() <= e.detail.items()
            )
            if event := next(fitting, None):
                events.remove(event)
            elif due.is_required and not awaits_a_person(world, book.auction_id):
                yield f"no event says of {book}: {due.kind} {due.facts}"
        yield from (f"nothing in Stripe bears out the event {each['id']}" for each in events)


def _due(world: StoryWorld, book: InvoiceBooks) -> Iterator[_Due]:
    if has_won := world.could_win(book):
        yield _Due("won", {"amount_cents": world.bid_of(book)["amount"], "saga_id": book.saga_id})
    for dispute in book.disputes:
        about = {"dispute_id": dispute["id"], "amount_cents": dispute["amount"]}
        for status in _CLOSED:
            was_so = status in world.statuses_of(dispute)
            if was_so:
                yield _Due(
                    "dispute_closed", about | {"status": status}, status == dispute["status"]
                )
        if dispute in book.chargebacks:
            yield _Due("charged_back", about)
    if book.chargebacks:
        yield _Due("struck", {})
    for refund in book.refunds:
        facts = {"amount_cents": refund["amount"], "to": "card"}
        yield _Due("refunded", facts, refund in book.standing_refunds)
    for note in book.notes:
        if note["customer_balance_transaction"]:
            yield _Due("refunded", {"to": "customer balance"})
        yield _document("credit_note", note, note["status"] == "issued" and not book.is_payable)
    for each in book.replacements:
        yield _document("replacement_invoice", each, each["status"] == "paid")
    if has_won or book.notes:
        yield _document("invoice", book.invoice, has_won)


def _document(name: str, document: Json, is_required: bool) -> _Due:
    facts = {"document": name, "number": document["number"], "amount_cents": document["total"]}
    return _Due("document_issued", facts, is_required)


def each_act_has_its_event(world: StoryWorld) -> Iterator[str]:
    story = world.story
    for auction in world.sent_auctions.values():
        is_cancelled = bool(world.event("cancelled", auction_id=auction.id))
        if (
            not story.surely("cancel", auction.id, world.now)
            <= is_cancelled
            <= story.possibly("cancel", auction.id, world.now)
        ):
            yield f"the event cancelled of {auction.id} does not agree with what was asked"
        house_ad = world.event("house_ad", auction_id=auction.id)
        is_live = bool(world.event("live", auction_id=auction.id))
        is_decided = not any(saga.startswith(auction.id) for saga in world.running)
        if house_ad and is_live:
            yield f"{auction.id} has both of the events live and house_ad"
        if is_decided and not (
            house_ad or is_live or is_cancelled or awaits_a_person(world, auction.id)
        ):
            yield f"no event says what {auction.day} shows"
        if (
            house_ad
            and house_ad["reason_code"] == "slot_begun"
            and house_ad.at < day_start(auction.day)
        ):
            yield f"the house ad of {auction.id} blames a slot that had not begun"
    lifted = {f"{each['user_id']}/{each['invoice_id']}" for each in world.events("strike_lifted")}
    for act in story.of("lift_strike"):
        if act.answered_at and act.subject not in lifted:
            yield f"no event says that the strike {act.subject} was lifted"
    yield from filter(None, (_wrong_bar(world, e) for e in world.events("struck", "strike_lifted")))


def _wrong_bar(world: StoryWorld, event: PlatformEvent) -> str | None:
    fewest = min(world.strikes(event["user_id"], at)[0] for at in (event.at - _AT_ONCE, event.at))
    most = max(world.strikes(event["user_id"], at)[1] for at in (event.at - _AT_ONCE, event.at))
    fewest, most = (fewest + 1, most) if event.kind == "struck" else (fewest, most - 1)
    is_right = most >= world.strike_limit if event["barred"] else fewest < world.strike_limit
    return None if is_right else f"the event {event['id']} gives barred as {event['barred']}"
