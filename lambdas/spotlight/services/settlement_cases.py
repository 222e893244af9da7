"""The cases that settling leaves for a person, and when it looks at the invoice again."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.transaction import Transaction
from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.calendar import DAY, slot_end, slot_start, utc_now
from spotlight.domain.cases import Case, CaseDetails, CaseKind, case_id
from spotlight.domain.jobs import Job
from spotlight.domain.sale import Sale
from spotlight.domain.settling import Settlement, cases_due, repayments_due
from spotlight.domain.slot import DeliveryStatus
from spotlight.services import downtime
from spotlight.services.settlement_lease import Lease
from spotlight.wiring import Wiring

_TIME_TO_ACTIVATE = timedelta(minutes=5)


def record_outcome(
    wiring: Wiring, lease: Lease, sale: Sale, balance: InvoiceBalance
) -> datetime | None:
    """Brings the cases in line with the balance, and says when to settle again unasked."""
    if not (balance.is_paid or balance.anomalies):
        return None
    due = _cases(sale, balance)
    look_again_at: datetime | None = None

    def record(tx: Transaction, settlement: Settlement) -> Settlement:
        nonlocal look_again_at
        missed_key = keys.case(case_id(CaseKind.SHORT_SERVED, balance.invoice_id))
        tx.prefetch(missed_key, *(keys.case(details.id) for details in due))
        is_open = {
            details.kind: _sync_case(wiring, tx, details, balance, present=present)
            for details, present in due.items()
        }
        missed = tx.get(missed_key)
        if missed and _is_refunded(wiring, sale, balance, missed):
            if missed.is_open:
                wiring.cases.resolve(tx, missed.id)
        elif _is_pulled_and_paid_for(balance):
            downtime.report(wiring, tx, sale)
        is_refused = is_open[CaseKind.CREDIT_NOTE_REFUSED] or repayments_due(balance)
        if is_refused or is_open[CaseKind.CHANGED_IN_STRIPE]:
            look_again_at = utc_now() + DAY
        elif balance.delivery is DeliveryStatus.UNDECIDED:
            # Whether the ad runs decides what is owed, and what must be booked again.
            decided_at = slot_start(sale.day) + _TIME_TO_ACTIVATE
            look_again_at = decided_at if utc_now() < decided_at else slot_end(sale.day)
        if look_again_at:
            wiring.jobs.schedule_once(tx, Job.to_settle(sale, look_again_at))
        return settlement

    lease.change(record)
    return look_again_at


def _cases(sale: Sale, balance: InvoiceBalance) -> dict[CaseDetails, bool]:
    """Each case that an invoice can have, and whether its cause is there."""
    invoice_id = balance.invoice_id
    case = partial(
        CaseDetails, subject=invoice_id, auction_id=sale.auction_id, invoice_id=invoice_id
    )
    newest = max(balance.disputes, key=lambda dispute: dispute.created_at, default=None)
    deadline = newest.due_by if newest and newest.awaits_answer else None
    is_being_retried = bool(repayments_due(balance))
    due = {
        case(
            kind,
            amount_cents=cents,
            detail=newest.id if newest else "",
            deadline=deadline if kind is CaseKind.DOUBLE_LOSS else None,
            is_being_retried=is_being_retried,
        ): balance.is_paid and cents > 0
        for kind, cents in cases_due(balance).items()
    }
    found = ", and ".join(balance.anomalies)
    changed = case(CaseKind.CHANGED_IN_STRIPE, amount_cents=balance.kept_cents, detail=found)
    return due | {changed: bool(found)}


def _sync_case(
    wiring: Wiring, tx: Transaction, details: CaseDetails, balance: InvoiceBalance, *, present: bool
) -> bool:
    if details.kind is CaseKind.REFUND_OWED and (taken_cents := balance.taken_over_cents):
        before = tx.get(keys.case(details.id))
        if (left_cents := balance.not_ours_cents) < taken_cents:
            # Whoever took it over must hear that less is owed by now.
            details = replace(details, amount_cents=left_cents, taken_over_cents=taken_cents)
            present = True
        elif before and before.dismissed_by:
            if not present:
                return False  # It stays closed in their name while the money is theirs to send.
            wiring.cases.resolve(tx, details.id)  # Further money, even if it is as much again.
    return wiring.cases.sync(tx, details, present=present)


def _is_refunded(wiring: Wiring, sale: Sale, balance: InvoiceBalance, missed: Case) -> bool:
    return balance.returned_cents > 0 and not downtime.left_to_refund(wiring, sale, balance, missed)


def _is_pulled_and_paid_for(balance: InvoiceBalance) -> bool:
    """Whether money has come back for an ad that a chargeback may have cut short."""
    return (
        balance.delivery is DeliveryStatus.SHOWN
        and balance.kept_cents > 0
        and any(d.is_chargeback and d.held_cents < d.amount_cents for d in balance.disputes)
    )
