"""A dispute as Stripe reports it, and what we have decided about it."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from spotlight.domain.calendar import DAY
from spotlight.domain.slot import Deactivation

_SETTLED_STATUSES = ("won", "warning_closed", "prevented")
CLOSED_STATUSES = (*_SETTLED_STATUSES, "lost")
_AWAITS_ANSWER = "needs_response"
_LATE_WIN_WINDOW = timedelta(days=365)


@dataclass(frozen=True)
class BalanceTransaction:
    """In the settlement currency. Negative is withdrawn."""

    amount_cents: int
    currency: str
    exchange_rate: float | None = None
    created_at: datetime | None = None
    # Stripe's own correction for exchange rates, in which the cardholder's money did not move.
    is_adjustment: bool = False


@dataclass(frozen=True)
class Dispute:
    id: str
    status: str
    amount_cents: int
    currency: str
    created_at: datetime
    is_charge_refundable: bool
    balance_transactions: tuple[BalanceTransaction, ...] = ()
    payment_intent_id: str | None = None
    # None if the bank takes no answer.
    due_by: datetime | None = None
    reason: str = "general"
    is_compliance_case: bool = False
    # Stripe's Smart Disputes is on for it, and answers the bank unless somebody else does.
    may_be_answered_for_us: bool = False

    @property
    def awaits_answer(self) -> bool:
        return self.status.endswith(_AWAITS_ANSWER)

    @property
    def is_chargeback(self) -> bool:
        """Judged by the money, not the status, so that a status new to us is safe."""
        return any(transaction.amount_cents < 0 for transaction in self.balance_transactions)

    @property
    def held_cents(self) -> int:
        """What the bank holds now, in the invoice's currency."""
        if not self.is_chargeback:
            return 0
        moved = self.balance_transactions
        if any(each.currency != self.currency for each in moved):
            return self._held_abroad_cents()
        if self.status == "won" and sum(each.amount_cents for each in moved) >= 0:
            return 0  # Stripe may have netted an earlier adjustment off what it returned.
        return max(0, -sum(each.amount_cents for each in moved if not each.is_adjustment))

    def as_of(self, at: datetime) -> "Dispute":
        """With only the money that had moved by then."""
        moved = tuple(
            each for each in self.balance_transactions if (each.created_at or self.created_at) <= at
        )
        has_moved_since = len(moved) < len(self.balance_transactions)
        status = "under_review" if has_moved_since else self.status
        return replace(self, status=status, balance_transactions=moved)

    def _held_abroad_cents(self) -> int:
        # Rates move between withdrawal and return, so the ends are taken from the dispute itself.
        if self.status == "won" and any(m.amount_cents > 0 for m in self.balance_transactions):
            return 0
        later = list(self.balance_transactions)
        later.remove(next(m for m in later if m.amount_cents < 0))
        # An entry with no rate is an exchange adjustment: the cardholder's money did not move.
        rated = ((m.amount_cents, m.exchange_rate) for m in later if not m.is_adjustment)
        returned = sum(round(cents / rate) for cents, rate in rated if rate)
        return max(0, self.amount_cents - returned)

    @property
    def is_over(self) -> bool:
        """Ended with the money on our side."""
        return self.status in _SETTLED_STATUSES and self.held_cents == 0

    @property
    def is_closed(self) -> bool:
        return self.status in CLOSED_STATUSES

    @property
    def is_open_inquiry(self) -> bool:
        return not self.is_chargeback and not self.is_over and self.status != "lost"

    @property
    def state(self) -> str:
        """Differs whenever a new execution of the saga could do something new."""
        return f"{self.status}/{len(self.balance_transactions)}/{self.is_charge_refundable}"

    @property
    def version(self) -> str:
        """Differs whenever settling its invoice could come out differently for it."""
        return f"{self.id}/{self.state}/{self.due_by.timestamp() if self.due_by else 0:.0f}"

    def next_look(self, now: datetime) -> datetime | None:
        """When to read it again, since Stripe does not promise an event for every change."""
        is_lost = self.status in ("lost", "prevented")
        if self.is_over or (is_lost and now >= self.created_at + _LATE_WIN_WINDOW):
            return None
        return now + DAY


@dataclass(frozen=True)
class DisputeSeen:
    """The last state that an execution has read. Without an auction the charge is not ours."""

    dispute_id: str
    state: str
    auction_id: str | None
    due_by: datetime | None = None

    @property
    def status(self) -> str:
        return self.state.partition("/")[0]

    @property
    def awaits_answer(self) -> bool:
        return self.status.endswith(_AWAITS_ANSWER)

    def is_behind(self, dispute: Dispute) -> bool:
        """A deadline counts only while it matters, since release 0.1.0 stored none."""
        has_new_deadline = dispute.awaits_answer and self.due_by != dispute.due_by
        return self.state != dispute.state or has_new_deadline


@dataclass(frozen=True)
class DeactivationRecord:
    dispute_id: str
    effect: Deactivation
    decided_at: datetime
