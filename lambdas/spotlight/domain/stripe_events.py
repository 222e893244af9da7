"""What we take from a Stripe event: ids, in whichever API version it was written."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from spotlight.domain.execution import Execution
from spotlight.domain.names import STRIPE_ID_PATTERN, WRITE_KEY

DISPUTE_EVENT_TYPES = (
    "charge.dispute.created",
    "charge.dispute.updated",
    "charge.dispute.closed",
    "charge.dispute.funds_withdrawn",
    "charge.dispute.funds_reinstated",
)
# The sweep lists these, and Stripe's list takes 20 types at most.
LISTED_EVENT_TYPES = (
    *DISPUTE_EVENT_TYPES,
    "invoice.finalized",
    "invoice.paid",
    "invoice.voided",
    "invoice_payment.paid",
    "refund.created",
    "refund.updated",
    "refund.failed",
    "credit_note.created",
    "credit_note.voided",
    "radar.early_fraud_warning.created",
    "identity.verification_session.processing",
    "identity.verification_session.requires_input",
    "identity.verification_session.verified",
    "identity.verification_session.canceled",
    "setup_intent.succeeded",
)
# The webhook's endpoint subscribes to these. The last two only bring sooner what others bring too.
EVENT_TYPES = (*LISTED_EVENT_TYPES, "payment_intent.succeeded", "radar.early_fraud_warning.updated")
_SALE_CLUES: dict[str, list[tuple[str, ...]]] = {
    "invoice": [("id",), ("from_invoice", "invoice")],
    "payment_intent": [("id",)],
    "invoice_payment": [("invoice",)],
    "refund": [("payment_intent",)],
    "credit_note": [("invoice",)],
    "radar.early_fraud_warning": [("payment_intent",)],
}


@dataclass(frozen=True)
class StripeEvent:
    id: str
    type: str
    created: int
    livemode: bool
    data: Mapping[str, Any]

    @property
    def family(self) -> str:
        """`charge.dispute` for `charge.dispute.created`."""
        return self.type.rpartition(".")[0]

    @property
    def dispute_execution(self) -> Execution | None:
        """The execution that a dispute's event calls for."""
        dispute_id = self.stripe_id("id") if self.family == "charge.dispute" else None
        return Execution.of_dispute(dispute_id, trigger=self.id) if dispute_id else None

    @property
    def sale_clues(self) -> list[str]:
        """The ids in it that could lead to a sale of ours."""
        if (self.stripe_id("billing_reason") or "").startswith("subscription"):
            return []
        ids = (self.stripe_id(*path) for path in _SALE_CLUES.get(self.family, ()))
        return [each for each in ids if each]

    @property
    def is_our_new_note(self) -> bool:
        """Whoever issued it settles the invoice afterwards, so the event brings no news."""
        return self.type == "credit_note.created" and WRITE_KEY in self.metadata

    @property
    def metadata(self) -> Mapping[str, str]:
        found = self._at("metadata")
        pairs = found.items() if isinstance(found, Mapping) else ()
        return {name: value for name, value in pairs if isinstance(value, str)}

    def _at(self, *path: str) -> object:
        value = self.data.get("object")
        for name in path:
            value = value.get(name) if isinstance(value, Mapping) else None
        return value

    def stripe_id(self, *path: str) -> str | None:
        """The id or status at this place in the event's object, if there is one."""
        value = self._at(*path)
        return value if isinstance(value, str) and re.fullmatch(STRIPE_ID_PATTERN, value) else None
