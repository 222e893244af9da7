"""The rules of settling: from an invoice's facts to the corrections and cases that they call for.

Carry out the first correction, read the facts again, and repeat until none is left.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from spotlight.domain.balance import InvoiceBalance, Takeover
from spotlight.domain.cases import CaseKind
from spotlight.domain.payments import Payment
from spotlight.domain.slot import DeliveryStatus


@dataclass(frozen=True)
class RecordReturn:
    """Rule 2: a note for money that has already gone back, by this refund or else out of band."""

    invoice_id: str
    cents: int
    refund_id: str | None = None


@dataclass(frozen=True)
class RepayByNote:
    """Rule 1: a note that itself sends money to the card and to the customer's balance."""

    refund_cents: int
    credit_cents: int
    is_goodwill: bool = False


@dataclass(frozen=True)
class RepayByRefund:
    """Rule 1, where a note cannot do it. Rule 2 then issues any note that is still due."""

    cents: int
    payment_intent_id: str | None = None


Correction = RecordReturn | RepayByNote | RepayByRefund


def notes_due(balance: InvoiceBalance) -> list[Correction]:
    """Rule 2. Each is an alternative to those before it, should Stripe refuse them."""
    if not balance.is_paid or balance.anomalies:
        return []
    invoice_ids = (balance.invoice_id, *balance.replacement_cents)
    linked = [
        (invoice_id, min(cents, balance.uncredited_cents(invoice_id)), refund_id)
        for invoice_id in invoice_ids
        for refund_id, cents in balance.unlinked_refunds(invoice_id).items()
    ]
    out_of_band = [(id_, balance.creditable_cents(id_), None) for id_ in invoice_ids]
    return [
        RecordReturn(invoice_id, cents, refund_id)
        for invoice_id, max_cents, refund_id in (*linked, *out_of_band)
        if (cents := min(balance.unnoted_cents, max_cents)) > 0
    ]


def repayments_due(balance: InvoiceBalance) -> list[Correction]:
    """Rule 1. Customer credit comes first, because only a note can return it."""
    if not balance.is_paid or balance.anomalies:
        return []
    owed, is_goodwill = balance.owed_cents, balance.delivery is not DeliveryStatus.NEVER
    if is_goodwill and (twice := balance.paid_twice_cents):
        return [*_refunds(balance, balance.payments_of_replacements, min(owed, twice))]
    credit = min(owed, max(0, balance.balance_cents - balance.credit_returned_cents))
    refunds = _refunds(balance, balance.payments, owed - credit)
    creditable = balance.creditable_cents(balance.invoice_id)
    noted_credit = min(credit, creditable)
    # A note cannot say which payment to refund, and its refund could not be told from a person's.
    can_refund_by_note = len(balance.payments) == 1 and balance.takeover is None
    noted_card = (
        min(refunds[0].cents, creditable - noted_credit) if refunds and can_refund_by_note else 0
    )
    by_note = RepayByNote(noted_card, noted_credit, is_goodwill)
    return [by_note, *refunds] if noted_card + noted_credit > 0 else [*refunds]


def _refunds(
    balance: InvoiceBalance, payments: Iterable[Payment], owed_cents: int
) -> list[RepayByRefund]:
    return [
        RepayByRefund(cents, payment.payment_intent_id)
        for payment in payments
        if (cents := min(owed_cents, balance.refundable_cents(payment))) > 0
    ]


def corrections_due(balance: InvoiceBalance) -> list[Correction]:
    return notes_due(balance) + repayments_due(balance)


def cases_due(balance: InvoiceBalance) -> dict[CaseKind, int]:
    """What is left for a person once no correction can be made. Zero means no case."""
    is_shown = balance.delivery is DeliveryStatus.SHOWN
    unbooked = balance.kept_cents - balance.not_ours_cents - balance.booked_cents
    return {
        CaseKind.REFUND_OWED: balance.owed_cents,
        CaseKind.CREDIT_NOTE_REFUSED: balance.unnoted_cents,
        CaseKind.DOUBLE_LOSS: max(0, -balance.kept_cents),
        CaseKind.REINVOICE: max(0, unbooked) if is_shown else 0,
    }


@dataclass(frozen=True)
class PendingWrite:
    """A correction and its idempotency key, stored before Stripe hears of either.

    Exactly one of the three corrections is set.
    """

    key: str
    sent_at: datetime
    record_return: RecordReturn | None = None
    repay_by_note: RepayByNote | None = None
    repay_by_refund: RepayByRefund | None = None
    outcome_unknown: bool = False

    @classmethod
    def of(cls, correction: Correction, key: str, now: datetime) -> "PendingWrite":
        match correction:
            case RecordReturn():
                return cls(key, now, record_return=correction)
            case RepayByNote():
                return cls(key, now, repay_by_note=correction)
            case RepayByRefund():
                return cls(key, now, repay_by_refund=correction)

    @property
    def correction(self) -> Correction:
        correction = self.record_return or self.repay_by_note or self.repay_by_refund
        assert correction is not None
        return correction

    def can_be_repeated(self, balance: InvoiceBalance) -> bool:
        """Under its own key, which is safe at any time unless that only replays a failure."""
        return not self.outcome_unknown and self.correction in corrections_due(balance)


@dataclass(frozen=True)
class Settlement:
    """Our side of one invoice's money, and the lease that lets one run at a time change it."""

    holder: str | None = None
    held_until: datetime | None = None
    pending_write: PendingWrite | None = None
    repaid_cents: int = 0
    replacement_ids: tuple[str, ...] = ()
    recorded_ids: tuple[str, ...] = ()
    takeover: Takeover | None = None
    max_kept_cents: int | None = None
    # For ACTIVATE, which must decide without asking Stripe.
    is_fully_repaid: bool = False
    voided_note_ids: tuple[str, ...] = ()
