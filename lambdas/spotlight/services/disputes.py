"""Keeping our record of a dispute in line with Stripe, and correcting the books for it."""

from dataclasses import replace
from datetime import datetime

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain import audit, reasons
from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.calendar import DAY, slot_start, utc_now
from spotlight.domain.cases import Case, CaseDetails, CaseKind, case_id
from spotlight.domain.dispute import Dispute, DisputeSeen
from spotlight.domain.errors import TryAgain
from spotlight.domain.jobs import Job, JobKind
from spotlight.domain.names import NO_AUCTION, dispute_saga_id
from spotlight.domain.notices import REMINDER_LEAD
from spotlight.domain.sale import SalePointer
from spotlight.domain.slot import DeliveryStatus
from spotlight.services import sagas, sales, settling, voiding
from spotlight.services.balances import delivery_of
from spotlight.services.payment_owners import Owner, claim_payment
from spotlight.wiring import Wiring

_DISPUTE_CASES = (CaseKind.UNKNOWN_CHARGE, CaseKind.INQUIRY)


def sync(wiring: Wiring, dispute_id: str) -> tuple[Dispute, SalePointer | None]:
    """Records the dispute as it is now. Without a pointer its charge is not ours."""

    def decide(tx: Transaction) -> tuple[Dispute, SalePointer | None]:
        # Stripe is read inside the transaction, so an older reading cannot overwrite a newer.
        cases = (keys.case(case_id(kind, dispute_id)) for kind in _DISPUTE_CASES)
        tx.prefetch(keys.dispute_seen(dispute_id), *cases)
        seen = tx.get(keys.dispute_seen(dispute_id))
        dispute = wiring.disputes.read(dispute_id)
        owner = claim_payment(wiring, dispute.payment_intent_id)
        pointer = owner if isinstance(owner, SalePointer) else None
        auction_id = pointer.auction_id if pointer else None
        if seen is None or seen.is_behind(dispute) or seen.auction_id != auction_id:
            now_seen = DisputeSeen(dispute_id, dispute.state, auction_id, dispute.due_by)
            tx.put(keys.dispute_seen(dispute_id), now_seen)
            if owner is not Owner.ANOTHER_ENVIRONMENT:
                _record(wiring, tx, dispute, pointer)
        return dispute, pointer

    return atomically(wiring.store, decide)


def credit_chargeback(
    wiring: Wiring, pointer: SalePointer, dispute_id: str
) -> InvoiceBalance | None:
    """None if this dispute has been through DEACTIVATE, and so through here, before."""
    auction_id = pointer.auction_id
    decided_key = keys.deactivation(auction_id, dispute_id)
    settlement_key = keys.settlement(auction_id, pointer.invoice_id)
    reader = Snapshot(wiring.store)
    reader.prefetch(decided_key, sales.key_of(pointer), settlement_key, keys.slot(auction_id))
    if reader.get(decided_key):
        return None
    sale = sales.sale_at(reader, pointer)
    balance = settling.issue_notes(wiring, sale, reader)
    if balance.is_part_paid:
        # Whoever charges a part payment back must not win by paying the rest.
        voiding.void_unless_paid(wiring, sale, reasons.CHARGED_BACK)
        sagas.wake(wiring, sale.auction_id, sale.user_id)
        reader = Snapshot(wiring.store)
        balance = settling.issue_notes(wiring, sales.sale_at(reader, pointer), reader)
    if not balance.is_paid:
        raise TryAgain(f"Stripe does not show invoice {balance.invoice_id} as paid yet")
    return balance


def report_missing_note(wiring: Wiring, pointer: SalePointer, cents: int) -> Case:
    """The next settling corrects the amount or closes the case."""
    kind = CaseKind.CREDIT_NOTE_REFUSED
    details = CaseDetails(
        kind, pointer.invoice_id, pointer.auction_id, cents, invoice_id=pointer.invoice_id
    )
    return atomically(wiring.store, lambda tx: wiring.cases.open(tx, details))


def sync_fraud_warning(wiring: Wiring, warning_id: str, invoice_id: str) -> datetime | None:
    """Opens or resolves its case. While that is open, returns when to look again."""

    def decide(tx: Transaction) -> datetime | None:
        cents, now = wiring.disputes.actionable_fraud_warning(warning_id), utc_now()
        sale = sales.sale_at(tx, tx.require(keys.sale_pointer(invoice_id)))
        # A refund is good advice only until the ad runs.
        is_to_come = delivery_of(tx, sale) is DeliveryStatus.UNDECIDED
        deadline = slot_start(sale.day) if is_to_come and now < slot_start(sale.day) else None
        details = CaseDetails(
            CaseKind.FRAUD_WARNING,
            warning_id,
            sale.auction_id,
            cents or 0,
            detail=invoice_id,
            invoice_id=invoice_id,
            deadline=deadline,
        )
        if not wiring.cases.sync(tx, details, present=cents is not None):
            return None
        return min(now + DAY, deadline or now + DAY)

    return atomically(wiring.store, decide)


def _record(wiring: Wiring, tx: Transaction, dispute: Dispute, pointer: SalePointer | None) -> None:
    auction_id = pointer.auction_id if pointer else None

    def sync_case(kind: CaseKind, *, present: bool) -> bool:
        details = CaseDetails(kind, dispute.id, auction_id, dispute.amount_cents, dispute.currency)
        invoice_id = pointer.invoice_id if pointer else None
        deadline = dispute.due_by if dispute.awaits_answer else None
        details = replace(details, detail=dispute.status, invoice_id=invoice_id, deadline=deadline)
        return wiring.cases.sync(tx, details, present=present)

    is_reported = sync_case(
        CaseKind.UNKNOWN_CHARGE, present=pointer is None and not dispute.is_over
    )
    sync_case(CaseKind.INQUIRY, present=pointer is not None and dispute.is_open_inquiry)
    now, trail = utc_now(), auction_id or NO_AUCTION
    if (pointer or is_reported) and (look_at := dispute.next_look(now)):
        wiring.jobs.schedule(tx, Job(JobKind.WATCH_DISPUTE, dispute.id, trail, look_at))
    if pointer:
        prepare_for_deadline(wiring, tx, dispute, pointer.auction_id)
    closing = f"{dispute.id}/{dispute.status}"
    if (
        pointer
        and dispute.is_closed
        and not wiring.audit_log.has(tx, trail, audit.DisputeClosed, closing)
    ):
        closed = audit.DisputeClosed(dispute.id, dispute.status, dispute.amount_cents)
        sale, saga_id = sales.sale_at(tx, pointer), dispute_saga_id(dispute.id)
        wiring.audit_log.record_sale(tx, sale, closed, closing, saga_id=saga_id)
    wiring.audit_log.record(
        tx,
        trail,
        f"{dispute.id}/{dispute.state}/{now:%FT%T}",
        audit.DisputeChanged(dispute.id, dispute.status, dispute.amount_cents, dispute.held_cents),
        saga_id=dispute_saga_id(dispute.id),
        user_id=pointer.user_id if pointer else None,
        invoice_id=pointer.invoice_id if pointer else None,
    )


def prepare_for_deadline(
    wiring: Wiring, tx: Transaction, dispute: Dispute, auction_id: str
) -> None:
    """Reads nothing and triggers no sweep, because the ad may still be up."""
    if not (dispute.is_chargeback and dispute.awaits_answer and dispute.due_by):
        return
    reminder = audit.NoticeKind.DISPUTE_DEADLINE.about(dispute.id)
    wiring.jobs.schedule(
        tx, Job(JobKind.NOTICE, reminder, auction_id, dispute.due_by - REMINDER_LEAD)
    )
    if dispute.may_be_answered_for_us:
        wiring.jobs.schedule(
            tx, Job(JobKind.STOP_SMART_DISPUTES, dispute.id, auction_id, utc_now())
        )
