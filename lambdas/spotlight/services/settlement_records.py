"""What settling records: each note, refund and payment, whoever made it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from spotlight.adapters.dynamodb.transaction import Transaction
from spotlight.domain import audit
from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.calendar import utc_now
from spotlight.domain.documents import DocumentKind, document_id
from spotlight.domain.jobs import Job, JobKind
from spotlight.domain.sale import Sale
from spotlight.domain.settling import Settlement
from spotlight.services.invoice_records import point_to
from spotlight.services.settlement_lease import Lease
from spotlight.wiring import Wiring

# Each takes up to two of a transaction's 100 items.
_RETURNS_PER_TRANSACTION = 40


def record_returns(wiring: Wiring, lease: Lease, sale: Sale, balance: InvoiceBalance) -> None:
    """Every note and refund, whoever made it, goes into the trail once."""

    def point_to_payments(tx: Transaction, settlement: Settlement) -> Settlement:
        batch = _unknown_payments(balance, settlement)[:_RETURNS_PER_TRANSACTION]
        point_to(tx, sale, *batch)
        return replace(settlement, recorded_ids=(*settlement.recorded_ids, *batch))

    while _unknown_payments(balance, lease.settlement):
        lease.change(point_to_payments)
    while _unrecorded(balance, lease.settlement):
        lease.change(partial(record_next_returns, wiring, sale, balance))
    if (
        voided := tuple(each.id for each in balance.void_notes)
    ) != lease.settlement.voided_note_ids:
        lease.change(lambda _, settlement: replace(settlement, voided_note_ids=voided))


def record_next_returns(
    wiring: Wiring, sale: Sale, balance: InvoiceBalance, tx: Transaction, settlement: Settlement
) -> Settlement:
    """As many as one transaction holds. No write may be in doubt any more."""
    batch = _unrecorded(balance, settlement)[:_RETURNS_PER_TRANSACTION]
    for stripe_id, details in batch:
        wiring.audit_log.record_sale(tx, sale, details, stripe_id)
        if isinstance(details, audit.Credited):
            # No trigger: on a chargeback, nothing may come between the note and the ad.
            document = document_id(DocumentKind.CREDIT_NOTE, stripe_id)
            job = Job(JobKind.ARCHIVE, document, sale.auction_id, utc_now())
            wiring.jobs.schedule(tx, replace(job, amount_cents=details.amount_cents))
    ids = (each.name for each in batch)
    return replace(settlement, pending_write=None, recorded_ids=(*settlement.recorded_ids, *ids))


def _unrecorded(balance: InvoiceBalance, settlement: Settlement) -> list["_Return"]:
    recorded = set(settlement.recorded_ids)
    return [each for each in _returns(balance) if each.name not in recorded]


def _unknown_payments(balance: InvoiceBalance, settlement: Settlement) -> list[str]:
    """Those that others made. Without a pointer, the events of their refunds would lead nowhere."""
    return [
        payment.payment_intent_id
        for payment in balance.payments
        if not (payment.is_default and payment.invoice_id == balance.invoice_id)
        and payment.payment_intent_id not in settlement.recorded_ids
    ]


class _Return(NamedTuple):
    stripe_id: str
    details: audit.Credited | audit.Refunded | audit.RefundFailed

    @property
    def name(self) -> str:
        return f"{self.details.type}/{self.stripe_id}"


def _returns(balance: InvoiceBalance) -> Iterator[_Return]:
    for note in (*balance.notes, *balance.void_notes):
        parts = note.out_of_band_cents, sum(note.refunded_cents.values()), note.credit_cents
        yield _Return(note.id, audit.Credited(note.number, note.total_cents, *parts))
        if note.credit_cents:
            yield _Return(note.id, audit.Refunded(note.credit_cents, "customer balance"))
    for refund in balance.refunds:
        kind = audit.RefundFailed if refund.failed else audit.Refunded
        yield _Return(refund.id, kind(refund.amount_cents, "card"))
