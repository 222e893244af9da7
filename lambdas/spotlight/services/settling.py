"""The one routine that corrects an invoice's money. `domain.settling` says what is due."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.adapters.stripe.api import OutcomeUnknown, Rejected, if_key_is_spent
from spotlight.domain import audit
from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.calendar import utc_now
from spotlight.domain.cases import CaseKind, case_id
from spotlight.domain.errors import ChargeDisputed, TryAgain
from spotlight.domain.idempotency import IN_DOUBT_FOR, is_in_doubt
from spotlight.domain.jobs import JobKind
from spotlight.domain.payments import CreditNote
from spotlight.domain.sale import Sale
from spotlight.domain.settling import (
    Correction,
    PendingWrite,
    RecordReturn,
    Settlement,
    corrections_due,
    notes_due,
)
from spotlight.domain.slot import DeliveryStatus
from spotlight.services import activation, balances
from spotlight.services.settlement_cases import record_outcome
from spotlight.services.settlement_lease import Lease, leased
from spotlight.services.settlement_records import record_next_returns, record_returns
from spotlight.wiring import Wiring

_MAX_WRITES_PER_RUN = 25
_DISPUTED = ("charge_disputed", "refund_disputed_payment")


@dataclass(frozen=True)
class Settled:
    balance: InvoiceBalance
    look_again_at: datetime | None


def settle(wiring: Wiring, sale: Sale) -> Settled:
    with leased(wiring.store, sale) as lease:
        return settle_under(wiring, lease, sale)


def settle_under(wiring: Wiring, lease: Lease, sale: Sale) -> Settled:
    """For a caller that holds the lease to change something first."""
    read_at, balance = utc_now(), decide_and_read(wiring, lease, sale)
    balance = _finish_last_write(wiring, lease, sale, balance, read_at)
    balance = _correct(wiring, lease, sale, balance, corrections_due)
    record_returns(wiring, lease, sale, balance)
    return Settled(balance, record_outcome(wiring, lease, sale, balance))


def settle_after_chargeback(
    wiring: Wiring, sale: Sale, dispute_id: str, version: str | None
) -> InvoiceBalance | None:
    """None if another execution has settled it with the dispute at this version.

    Stripe sends two events for a chargeback. Any other change has an event of its own.
    """
    reader = Snapshot(wiring.store)
    if version in balances.settlement_of(reader, sale).recorded_ids:
        return None
    with leased(wiring.store, sale, reader) as lease:
        balance = settle_under(wiring, lease, sale).balance
        seen = (each.version for each in balance.disputes if each.id == dispute_id)
        recorded_ids = tuple(dict.fromkeys((*lease.settlement.recorded_ids, *seen)))
        lease.release(lambda _, settlement: replace(settlement, recorded_ids=recorded_ids))
    return balance


def issue_notes(wiring: Wiring, sale: Sale, prefetched: Snapshot) -> InvoiceBalance:
    """Rule 2 alone, in as few calls as can be: the disputed ad is still up. Settle afterwards."""
    with leased(wiring.store, sale, prefetched) as lease:
        read_at, balance = utc_now(), decide_and_read(wiring, lease, sale, prefetched)
        balance = _finish_last_write(wiring, lease, sale, balance, read_at)
        balance = _correct(wiring, lease, sale, balance, notes_due)
        lease.release(partial(record_next_returns, wiring, sale, balance))
    return balance


def decide_and_read(
    wiring: Wiring, lease: Lease, sale: Sale, prefetched: Snapshot | None = None
) -> InvoiceBalance:
    """The balance to act on, once all that follows from it without Stripe is stored.

    A caller that has prefetched the slot is in a hurry, and may not be told of void notes.
    """
    delivery = activation.decide_delivery(wiring, sale, prefetched or Snapshot(wiring.store))
    balance = wiring.balances.read(
        sale.require_invoice_id(), lease.settlement, delivery, with_void_notes=not prefetched
    )
    is_repaid = balance.is_fully_repaid
    if delivery is DeliveryStatus.UNDECIDED and is_repaid != lease.settlement.is_fully_repaid:
        lease.change(partial(_record_full_repayment, wiring, sale, is_repaid=is_repaid))
    if balance.owed_cents and balance.takeover is None:
        # Release 0.1.0 kept no record of a takeover but the closed case.
        case = wiring.store.get(keys.case(case_id(CaseKind.REFUND_OWED, balance.invoice_id)))
        if case and case.dismissed_by:
            takeover = balance.takeover_of(case.details.amount_cents)
            lease.change(lambda _, settlement: replace(settlement, takeover=takeover))
            return replace(balance, takeover=takeover)
    return balance


def _record_full_repayment(
    wiring: Wiring, sale: Sale, tx: Transaction, settlement: Settlement, *, is_repaid: bool
) -> Settlement:
    """The operator hears of the lost day at once, also if a transfer or a note has lost it."""
    if is_repaid:
        subject = audit.NoticeKind.HOUSE_AD.about(sale.auction_id)
        wiring.jobs.enqueue(tx, JobKind.NOTICE, subject, sale.auction_id)
    return replace(settlement, is_fully_repaid=is_repaid)


def check_no_refund_in_doubt(lease: Lease, balance: InvoiceBalance, read_at: datetime) -> None:
    """Before a person takes a repayment on: ours may have left without our knowing."""
    write = lease.settlement.pending_write
    if write is None or write.record_return or balance.has_effect_of(write.key):
        return
    if is_in_doubt(write.sent_at, read_at):
        known_at = write.sent_at + IN_DOUBT_FOR
        raise TryAgain(f"a refund may be on its way to Stripe; try again after {known_at:%R} UTC")


def settle_on_request(wiring: Wiring, sale: Sale, by: str, reason: str) -> Settled:
    order, subject = audit.SettleOrdered(by, reason), utc_now().isoformat()
    atomically(wiring.store, lambda tx: wiring.audit_log.record_sale(tx, sale, order, subject))
    return settle(wiring, sale)


def _correct(
    wiring: Wiring,
    lease: Lease,
    sale: Sale,
    balance: InvoiceBalance,
    due: Callable[[InvoiceBalance], list[Correction]],
) -> InvoiceBalance:
    refused: list[Correction] = []
    for _ in range(_MAX_WRITES_PER_RUN):
        correction = next((each for each in due(balance) if each not in refused), None)
        if correction is None:
            return balance
        write = PendingWrite.of(
            correction, sale.idempotency_key("settle", uuid.uuid4().hex), utc_now()
        )
        balance, accepted = _send(wiring, lease, sale, balance, write)
        if not accepted:
            refused.append(correction)
    raise TryAgain(f"invoice {sale.invoice_id} needs more corrections than one run makes")


def _finish_last_write(
    wiring: Wiring, lease: Lease, sale: Sale, balance: InvoiceBalance, read_at: datetime
) -> InvoiceBalance:
    """The balance, once no earlier write can change it any more."""
    write = lease.settlement.pending_write
    if write is None or balance.has_effect_of(write.key):
        return balance
    if write.can_be_repeated(balance):
        # Its rejection may be a replay, so it does not count against a fresh attempt.
        return _send(wiring, lease, sale, balance, replace(write, sent_at=utc_now()))[0]
    if is_in_doubt(write.sent_at, read_at):
        raise TryAgain(f"a write to invoice {sale.invoice_id} may still land")
    return balance


def _send(
    wiring: Wiring, lease: Lease, sale: Sale, balance: InvoiceBalance, write: PendingWrite
) -> tuple[InvoiceBalance, bool]:
    """The balance afterwards, and whether Stripe accepted the write."""

    def store(outstanding: PendingWrite | None) -> None:
        lease.change(lambda _, settlement: replace(settlement, pending_write=outstanding))

    def recover(error: OutcomeUnknown | Rejected) -> None:
        store(replace(write, outcome_unknown=True) if isinstance(error, OutcomeUnknown) else None)

    store(write)
    try:
        with if_key_is_spent(recover):
            made = wiring.balances.send(balance, write)
    except Rejected as rejection:
        wiring.logger.warning(str(rejection), invoice_id=sale.invoice_id)
        fresh = decide_and_read(wiring, lease, sale)
        if rejection.code in _DISPUTED and fresh.disputes != balance.disputes:
            raise ChargeDisputed(f"the charge of {sale.invoice_id} was just disputed") from None
        return fresh, False
    if isinstance(made, CreditNote) and isinstance(write.correction, RecordReturn):
        # It moved no money, so the note is all that has changed.
        return replace(balance, notes=(*balance.notes, made)), True
    balance = decide_and_read(wiring, lease, sale)
    if not balance.has_effect_of(write.key):
        raise TryAgain(f"Stripe does not list {made.id} yet")
    return balance, True
