"""P10: what an invoice says, what tax it bears, and which card pays it."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.story_world import StoryWorld
from spotlight_sandbox.promises.records import Json
from spotlight_sandbox.promises.world import day_end, day_start


def invoices_are_for_the_bid_plus_tax(world: StoryWorld) -> Iterator[str]:
    for book in world.books:
        invoice, day = book.invoice, world.sent_auctions[book.auction_id].day
        if not book.log.by_us("finalized", invoice) or book.log.last_change_by_others(invoice):
            continue
        cents, line = world.bid_of(book)["amount"], invoice["lines"]["data"][0]
        gross = cents + int(cents * tax_rate(world, invoice) + Fraction(1, 2))
        if world.difference_from_bid(book) or invoice["total"] != gross:
            yield f"{book} is for {invoice['total']}, and the bid with its tax is {gross}"
        period = line["period"]["start"], line["period"]["end"] + 1
        if str(day) not in line["description"] or period != (
            day_start(day).timestamp(),
            day_end(day).timestamp(),
        ):
            yield f"{book} does not name its day"
        if invoice["auto_advance"] or invoice["payment_settings"]["payment_method_types"] != [
            "card",
            "link",
        ]:
            yield f"{book} is not left to us to collect, by card or Link"


def tax_rate(world: StoryWorld, invoice: Json) -> Fraction:
    """The seller is registered at home alone."""
    is_exempt = invoice["customer_tax_exempt"] != "none"
    rates = {} if is_exempt else world.box.stripe.account.tax_rates
    return rates.get(invoice["customer_address"]["country"], Fraction(0))


def the_right_card_is_charged(world: StoryWorld) -> Iterator[str]:
    for book in world.books:
        for charge in (each for each in book.charges if book.log.by_us("succeeded", each)):
            if (cards := _cards_due(world, book, charge)) and charge["payment_method"] not in cards:
                yield f"{book} was charged on {charge['payment_method']}, and not on {cards[0]}"


def _cards_due(world: StoryWorld, book: InvoiceBooks, charge: Json) -> list[str]:
    """The default, or else the newest. One that was saved in the last minutes may be missed."""
    stripe, customer = world.box.stripe, world.box.stripe.get(book.invoice["customer"])
    if customer.get("deleted"):
        return []
    saved = stripe.all("payment_method", customer=customer["id"])
    cards = [each for each in saved if each["type"] in ("card", "link")]
    default = customer["invoice_settings"]["default_payment_method"] or customer["default_source"]
    if default and (default in (each["id"] for each in cards) or customer["default_source"]):
        return [default]
    sure = [each["id"] for each in cards if each["created"] < book.invoice["created"]]
    return [*sure[-1:], *(each["id"] for each in cards if each["id"] not in sure)]


def replacements_charge_nobody(world: StoryWorld) -> Iterator[str]:
    for book in world.books:
        standing = [each for each in book.replacements if each["status"] != "void"]
        orders = world.story.of("reissue", book.id)
        if Counter(each["total"] for each in standing) - Counter(each.cents for each in orders):
            yield f"{book} has a replacement that nobody ordered"
        is_granted = any(each.answered_at and each.cents for each in orders)
        has_moved = len(book.disputes) + len(book.refunds) + len(book.transfers) > 1
        if is_granted and not (book.replacements or has_moved):
            yield f"a replacement of {book} was ordered, and none was issued"
        customer_id = book.invoice["customer"]
        moved = world.box.stripe.all("customer_balance_transaction", customer=customer_id)
        for each in standing:
            taken = each["starting_balance"] - each["ending_balance"]
            back = sum(
                m["amount"] for m in moved if (m["metadata"] or {}).get("undoes") == each["id"]
            )
            if taken != back and not world.box.stripe.get(customer_id).get("deleted"):
                yield f"the replacement of {book} has changed the customer's balance"
            if each["status"] != "paid":
                yield f"the replacement of {book} is {each['status']}"
        if any(book.log.by_us("succeeded", each) for each in book.second_charges):
            yield f"we charged for the replacement of {book}"
