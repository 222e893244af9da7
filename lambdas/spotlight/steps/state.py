"""What an execution carries from state to state: ids and small results, for people to read.

Running executions outlive deploys: add optional fields, and never change or remove one.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import Generic, NamedTuple, TypedDict, TypeVar, Unpack

import msgspec

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.keys import Key
from spotlight.domain.errors import require
from spotlight.domain.reasons import Explanation, ReasonCode
from spotlight.domain.sale import Sale, SalePointer

OutcomeT = TypeVar("OutcomeT", bound=StrEnum)


class SagaState(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    format: int
    saga_id: str
    # Tasks finished in this execution. It tells one visit to a state from the next.
    turn: int = 0
    outcome: str | None = None
    reason: str | None = None
    reason_code: ReasonCode | None = None
    user_id: str | None = None
    invoice_id: str | None = None
    amount_cents: int | None = None

    @property
    def explanation(self) -> Explanation:
        """Why the task before this one ended as it did."""
        return Explanation(
            self.reason_code or ReasonCode.OTHER, self.reason or "no reason was given"
        )

    def _after(
        self, outcome: OutcomeT, reason: Explanation | str | None, changes: Mapping[str, object]
    ) -> "TaskResult[OutcomeT]":
        code, text = reason if isinstance(reason, Explanation) else (None, reason)
        state = msgspec.structs.replace(
            self,
            turn=self.turn + 1,
            outcome=outcome.value,
            reason=text,
            reason_code=code,
            **changes,
        )
        return TaskResult(outcome, state)


class TaskResult(NamedTuple, Generic[OutcomeT]):
    outcome: OutcomeT
    state: SagaState


class _AuctionChanges(TypedDict, total=False):
    rank: int | None
    user_id: str | None
    invoice_id: str | None
    amount_cents: int | None
    wait_seconds: int | None
    slot_starts_at: str
    respawned: bool


class AuctionState(SagaState, frozen=True, kw_only=True):
    auction_id: str
    # Set in a reclaim.
    dispute_id: str | None = None
    rank: int | None = None
    wait_seconds: int | None = None
    slot_starts_at: str | None = None
    respawned: bool | None = None

    @property
    def sale_key(self) -> Key[Sale]:
        return keys.sale(self.auction_id, require(self.user_id, "user_id in the state"))

    def then(
        self,
        outcome: OutcomeT,
        reason: Explanation | str | None = None,
        **changes: Unpack[_AuctionChanges],
    ) -> TaskResult[OutcomeT]:
        return self._after(outcome, reason, {"wait_seconds": None, **changes})


class _DisputeChanges(TypedDict, total=False):
    auction_id: str
    user_id: str
    invoice_id: str
    amount_cents: int
    dispute_version: str | None
    unnoted_cents: int
    reclaim_saga_id: str | None


class DisputeState(SagaState, frozen=True, kw_only=True):
    dispute_id: str
    # Set by READ_DISPUTE, with the user and the invoice, if the charge is ours.
    auction_id: str | None = None
    dispute_version: str | None = None
    # What Stripe refused a note for. It can be less than the dispute's amount.
    unnoted_cents: int | None = None
    reclaim_saga_id: str | None = None

    @property
    def sale_pointer(self) -> SalePointer:
        return SalePointer(
            require(self.auction_id, "auction_id in the state"),
            require(self.user_id, "user_id in the state"),
            require(self.invoice_id, "invoice_id in the state"),
        )

    def then(
        self,
        outcome: OutcomeT,
        reason: Explanation | str | None = None,
        **changes: Unpack[_DisputeChanges],
    ) -> TaskResult[OutcomeT]:
        return self._after(outcome, reason, changes)
