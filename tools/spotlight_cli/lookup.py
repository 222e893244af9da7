"""From what an operator types to the records that it names."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date

import stripe

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.stripe.api import Rejected, id_of
from spotlight.domain.calendar import DAY, utc_now
from spotlight.domain.names import ID_PATTERN, STRIPE_ID_PATTERN
from spotlight.domain.sale import Sale, SalePointer
from spotlight.services import migration, sales
from spotlight.services.payment_owners import find_sale
from spotlight.wiring import Wiring
from spotlight_cli.connection_errors import Problem

# A case's or a job's id is made of several others.
COMPOUND_ID_PATTERN = r"[!-~]{1,900}"
_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1}


def checked_id(text: str, what: str, pattern: str = ID_PATTERN) -> str:
    if not re.fullmatch(pattern, text):
        raise Problem(f"{text[:80]!r} is not {what}.")
    return text


def find_auction_id(wiring: Wiring, day_or_id: str) -> str:
    """An id comes first, since it may look like a day."""
    if wiring.store.get(keys.auction(checked_id(day_or_id, "a day or an auction's id"))):
        return day_or_id
    day = utc_now().date() + _DAYS_AHEAD[day_or_id] * DAY if day_or_id in _DAYS_AHEAD else None
    with suppress(ValueError):
        day = date.fromisoformat(day_or_id)
    if day is None:
        raise Problem(f"No auction has the id {day_or_id}. Write a day as 2027-03-01.")
    if auction_id := wiring.store.get(keys.auction_of_day(day)):
        return auction_id
    cancelled = map(
        wiring.store.require, map(keys.auction, wiring.store.list(keys.cancelled_auction(day)))
    )
    if (latest := max(cancelled, key=lambda auction: auction.received_at, default=None)) is None:
        raise Problem(f"No auction was handed over for {day}.")
    return latest.auction_id


def find_invoiced_sale(wiring: Wiring, id_or_number: str) -> Sale:
    """A replacement invoice leads to its original's sale, and a credit note to its invoice's."""
    text = checked_id(id_or_number.strip(), "an invoice's number or Stripe id", r"[ -~]{1,255}")
    if (pointer := _pointer(wiring, text)) is None:
        # The sweep may not have indexed the numbers of an earlier release's invoices yet.
        migration.migrate(wiring, lambda: True)
        if (pointer := _pointer(wiring, text)) is None:
            raise Problem(f"No auction made an invoice with the number or Stripe id {text}.")
    return sales.sale_at(Snapshot(wiring.store), pointer)


def invoice_numbers(wiring: Wiring, invoice_ids: Collection[str]) -> dict[str, str]:
    """By Stripe id. An invoice whose number we do not have goes by its id."""
    reader = Snapshot(wiring.store)
    reader.prefetch(*map(keys.sale_pointer, invoice_ids))
    pointers = {id_: reader.get(keys.sale_pointer(id_)) for id_ in invoice_ids}
    return {
        id_: (found.invoice_number if found else None) or id_ for id_, found in pointers.items()
    }


def find_dispute(wiring: Wiring, dispute_id: str) -> tuple[stripe.Dispute, Sale]:
    checked_id(dispute_id, "a Stripe dispute id", STRIPE_ID_PATTERN)
    try:
        with wiring.stripe.reading() as client:
            dispute = client.v1.disputes.retrieve(dispute_id)
    except Rejected as refusal:
        if refusal.code != "resource_missing":
            raise
        raise Problem(f"Stripe has no dispute {dispute_id}.") from None
    if (pointer := find_sale(wiring, id_of(dispute.payment_intent))) is None:
        raise Problem(f"Dispute {dispute_id} is on a charge that no auction made.")
    return dispute, sales.sale_at(Snapshot(wiring.store), pointer)


def _pointer(wiring: Wiring, text: str) -> SalePointer | None:
    number = re.sub(r"-CN-\d+\Z", "", text, flags=re.IGNORECASE)
    invoice_id = wiring.store.get(keys.invoice_number(number)) or text
    return wiring.store.get(keys.sale_pointer(invoice_id))
