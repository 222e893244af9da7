"""The causes for which a bidder may lose their turn, as Stripe's objects show them."""

from datetime import date, datetime

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.handovers import SentAuction
from spotlight_sandbox.promises.records import Json
from spotlight_sandbox.promises.world import World, day_start
from spotlight_sandbox.stripe_double import Impossible

_MAX_CHARGE_CENTS = 99_999_999
_MAX_STEP_SECONDS = 900


def unexplained_loss(world: World, auction: SentAuction, bid: Json) -> str | None:
    """What speaks against this bidder's having lost, if anything does."""
    own = [b for b in world.books if (b.auction_id, b.user) == (auction.id, bid["user_id"])]
    own = [book for book in own if not book.is_copy]
    if any(book.chargebacks for book in own):
        return None
    if any(map(world.could_win, own)):
        return "they had paid"
    if _is_ineligible(world, auction, bid) or cannot_be_invoiced(world, bid):
        return None
    if not own:
        return "they could have been invoiced"
    if _was_spoiled_by_others(world, own[-1]):
        return None
    stripe = world.box.stripe
    intents = [each for book in own for each in stripe.all("payment_intent", invoice=book.id)]
    failed = [c for book in own for c in stripe.all("charge", invoice=book.id) if c["failure_code"]]
    if any(charge["outcome"]["reason"] != "authentication_required" for charge in failed):
        return None
    if failed or any(own[0].log.first("payment_intent.requires_action", i) for i in intents):
        return None if _had_their_window(world, auction, own) else "their window was cut short"
    cards = stripe.all("payment_method", customer=bid["stripe_customer_id"])
    created = own[0].invoice["created"]
    if any(card["type"] in ("card", "link") and card["created"] <= created for card in cards):
        return None if _had_their_window(world, auction, own) else "their card was never tried"
    return None


def is_barred(world: World, auction: SentAuction, bid: Json, *, for_certain: bool) -> bool:
    """A strike that came or was lifted while the auction ran may or may not have counted."""
    user, customer = bid["user_id"], bid["stripe_customer_id"]
    books = {book.id: book for book in world.books if book.invoice["customer"] == customer}
    invoice_ids = {
        strike["invoice_id"]
        for strike in world.records.all("Strike")
        if strike["user_id"] == user
        or strike["invoice_id"] in books
        or strike.get("customer_id") == customer
        if not for_certain
        or (
            not strike["lifted_at"]
            and datetime.fromisoformat(strike["struck_at"]) <= auction.sent_at
        )
    }
    ranked_above = list(auction.ranking)[: list(auction.ranking).index(user)]
    invoice_ids |= {
        book.id
        for book in books.values()
        if book.auction_id == auction.id and book.user in ranked_above
        if book.chargebacks and world.could_win(book)
    }
    return len(invoice_ids) >= int(world.setting("STRIKE_LIMIT"))


def closed_at(book: InvoiceBooks) -> int | None:
    times = book.invoice["status_transitions"]
    return times["voided_at"] or times["paid_at"] or None


def _is_ineligible(world: World, auction: SentAuction, bid: Json) -> bool:
    return (
        is_barred(world, auction, bid, for_certain=False)
        or bid["creative"]["id"] in world.revoked
        or bid["creative"]["asset_key"] not in world.box.objects("creatives")
    )


def cannot_be_invoiced(world: World, bid: Json) -> bool:
    try:
        customer = world.box.stripe.get(bid["stripe_customer_id"])
    except Impossible:
        return True
    if customer.get("deleted"):
        return True
    rates, country = world.box.stripe.account.tax_rates, (customer["address"] or {}).get("country")
    rate = rates.get(country or "", 0)
    is_too_large = bid["amount"] * (1 + rate) + customer["balance"] > _MAX_CHARGE_CENTS
    return bool(is_too_large or (rates and not country))


def _was_spoiled_by_others(world: World, book: InvoiceBooks) -> bool:
    """A change to a draft counts only if it came too late for us to see it before finalizing."""
    invoice, log = book.invoice, book.log
    if world.difference_from_bid(book):
        seen_by = log.last_change_by_others(invoice) + _MAX_STEP_SECONDS
        is_too_late = seen_by > invoice["status_transitions"]["finalized_at"]
        return log.by_others("finalized", invoice) or is_too_late
    is_credited = book.is_credited_unpaid and not book.is_written_off
    return is_credited or log.by_others("voided", invoice)


def window_end(world: World, day: date, opened_at: float) -> float:
    longest = float(world.setting("PAYMENT_WINDOW_HOURS")) * 3600
    return opened_at + min(longest, (day_start(day).timestamp() - opened_at) / 2)


def _had_their_window(world: World, auction: SentAuction, own: list[InvoiceBooks]) -> bool:
    opened_at = own[0].invoice["status_transitions"]["finalized_at"]
    return (closed_at(own[-1]) or 0) + 1 >= window_end(world, auction.day, opened_at)
