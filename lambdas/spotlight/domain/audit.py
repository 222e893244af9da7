"""The audit log's events: each type, and the details that it carries.

Types and field names are stored and published, so add optional fields and never rename one.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum, auto
from typing import ClassVar, Generic, Literal, TypeVar, cast

from spotlight.domain.reasons import ReasonCode
from spotlight.domain.sale import Sale
from spotlight.domain.slot import Deactivation

# Stands where a person's name would, in what a restore has worked out.
RESTORE = "restore"


class AuditEventType(StrEnum):
    HANDED_OVER = auto()
    SUBMITTED = auto()
    SKIPPED = auto()
    INVOICED = auto()
    PAYMENT_LINK = auto()
    AWAITING_PAYMENT = auto()
    DECLINED = auto()
    WON = auto()
    LIVE = auto()
    SUPERSEDED = auto()
    ACTIVATE_FAILED = auto()
    HOUSE_AD = auto()
    REVOKED = auto()
    AD_MISSED = auto()
    INVOICE_FOUND = auto()
    PULLED = auto()
    DISPUTE = auto()
    CHARGED_BACK = auto()
    CONTESTED = auto()
    DISPUTE_ACCEPTED = auto()
    STRUCK = auto()
    STRIKE_LIFTED = auto()
    CREDIT_NOTE = auto()
    REFUNDED = auto()
    REFUND_FAILED = auto()
    REPAID = auto()
    REFUND_ORDERED = auto()
    REISSUED = auto()
    SETTLE_ORDERED = auto()
    ARCHIVED = auto()
    CASE_OPENED = auto()
    CASE_CLOSED = auto()
    RESTARTED = auto()
    MONEY_PAUSED = auto()
    MONEY_RESUMED = auto()
    RESTORED = auto()
    CANCELLED = auto()
    DISPUTE_CLOSED = auto()
    DOCUMENT_ISSUED = auto()
    MAILED = auto()
    ERASED = auto()
    NOTICE_SENT = auto()
    UNKNOWN = auto()


class NoticeKind(StrEnum):
    CHARGEBACK = auto()
    DISPUTE_DEADLINE = auto()
    HOUSE_AD = auto()

    def about(self, dispute_or_auction_id: str) -> str:
        """The subject of the notice's job, and of its event."""
        return f"{self}/{dispute_or_auction_id}"


class AuditDetails:
    type: ClassVar[AuditEventType]


D = TypeVar("D", bound=AuditDetails)
D_co = TypeVar("D_co", bound=AuditDetails, covariant=True)


@dataclass(frozen=True)
class AuditEvent(Generic[D_co]):
    """An event of one type happens once to its `subject`, so a replay repeats its id."""

    auction_id: str
    subject: str
    at: datetime
    details: D_co
    saga_id: str | None = None
    day: date | None = None
    user_id: str | None = None
    invoice_id: str | None = None

    @staticmethod
    def of_sale(sale: Sale, details: D, at: datetime) -> "AuditEvent[D]":
        about = sale.saga_id, sale.day, sale.user_id, sale.invoice_id
        return AuditEvent(sale.auction_id, sale.user_id, at, details, *about)

    @property
    def type(self) -> AuditEventType:
        return self.details.type

    @property
    def name(self) -> str:
        return f"{self.type}/{self.subject}"

    @property
    def id(self) -> str:
        return f"{self.auction_id}/{self.name}"


@dataclass
class HandedOver(AuditDetails):
    type = AuditEventType.HANDED_OVER
    bids: int
    bidders: int


@dataclass
class Submitted(AuditDetails):
    type = AuditEventType.SUBMITTED
    by: str
    reason: str


@dataclass
class Skipped(AuditDetails):
    type = AuditEventType.SKIPPED
    reason: str
    reason_code: ReasonCode = ReasonCode.OTHER
    rank: int | None = None


@dataclass
class Invoiced(AuditDetails):
    type = AuditEventType.INVOICED
    number: str | None
    amount_cents: int


@dataclass
class PaymentLink(AuditDetails):
    """Published and never stored, because the link is a credential."""

    type = AuditEventType.PAYMENT_LINK
    amount_cents: int
    deadline: str
    url: str | None


@dataclass
class AwaitingPayment(AuditDetails):
    type = AuditEventType.AWAITING_PAYMENT
    reason: str | None
    deadline: str


@dataclass
class Declined(AuditDetails):
    type = AuditEventType.DECLINED
    reason: str
    reason_code: ReasonCode = ReasonCode.OTHER


@dataclass
class Won(AuditDetails):
    type = AuditEventType.WON
    amount_cents: int


@dataclass
class Live(AuditDetails):
    type = AuditEventType.LIVE
    creative_id: str


@dataclass
class Superseded(AuditDetails):
    type = AuditEventType.SUPERSEDED
    reason: str


@dataclass
class ActivateFailed(AuditDetails):
    type = AuditEventType.ACTIVATE_FAILED
    reason: str


@dataclass
class HouseAd(AuditDetails):
    type = AuditEventType.HOUSE_AD
    reason: str | None
    reason_code: ReasonCode = ReasonCode.OTHER


@dataclass
class Revoked(AuditDetails):
    type = AuditEventType.REVOKED
    creative_id: str
    by: str
    reason: str


@dataclass
class Pulled(AuditDetails):
    type = AuditEventType.PULLED
    reason: str
    dispute_id: str | None = None
    by: str | None = None
    reason_code: ReasonCode = ReasonCode.OTHER

    @classmethod
    def for_chargeback(cls, dispute_id: str) -> "Pulled":
        return cls("chargeback", dispute_id, reason_code=ReasonCode.CHARGED_BACK)

    @classmethod
    def for_revocation(cls, by: str) -> "Pulled":
        return cls("revoked", by=by, reason_code=ReasonCode.CREATIVE_REVOKED)


@dataclass
class AdMissed(AuditDetails):
    """Visitors got the house ad for a while, although the paid one should have been up."""

    type = AuditEventType.AD_MISSED
    since: datetime
    until: datetime
    reason: str


@dataclass
class InvoiceFound(AuditDetails):
    """Somebody made a copy or a revision of the sale's invoice, and it cannot win."""

    type = AuditEventType.INVOICE_FOUND
    number: str | None
    amount_cents: int


@dataclass
class DisputeChanged(AuditDetails):
    type = AuditEventType.DISPUTE
    dispute_id: str
    status: str
    amount_cents: int
    held_cents: int


@dataclass
class ChargedBack(AuditDetails):
    type = AuditEventType.CHARGED_BACK
    dispute_id: str
    effect: Deactivation
    amount_cents: int | None


@dataclass
class Contested(AuditDetails):
    type = AuditEventType.CONTESTED
    dispute_id: str
    by: str
    reason: str


@dataclass
class DisputeAccepted(AuditDetails):
    """An operator's order. Stripe's answer to it is a `dispute` event."""

    type = AuditEventType.DISPUTE_ACCEPTED
    dispute_id: str
    by: str
    reason: str


@dataclass
class Struck(AuditDetails):
    type = AuditEventType.STRUCK
    dispute_id: str
    barred: bool = False


@dataclass
class StrikeLifted(AuditDetails):
    type = AuditEventType.STRIKE_LIFTED
    by: str
    reason: str
    barred: bool = False


@dataclass
class Credited(AuditDetails):
    type = AuditEventType.CREDIT_NOTE
    number: str
    amount_cents: int
    out_of_band_cents: int
    refunded_cents: int
    credit_cents: int


@dataclass
class Refunded(AuditDetails):
    type = AuditEventType.REFUNDED
    amount_cents: int
    to: str


@dataclass
class RefundFailed(AuditDetails):
    type = AuditEventType.REFUND_FAILED
    amount_cents: int
    to: str


@dataclass
class RefundOrdered(AuditDetails):
    """A goodwill refund. `max_kept_cents` is what is left to us after it."""

    type = AuditEventType.REFUND_ORDERED
    amount_cents: int
    max_kept_cents: int
    is_for_missed_time: bool
    by: str
    reason: str


@dataclass
class Repaid(AuditDetails):
    type = AuditEventType.REPAID
    amount_cents: int
    reference: str
    by: str
    reason: str

    @property
    def is_inferred(self) -> bool:
        """A restore read it from our credit note, so the bank's reference is not known."""
        return self.by == RESTORE


@dataclass
class Reissued(AuditDetails):
    type = AuditEventType.REISSUED
    number: str | None
    amount_cents: int
    by: str
    reason: str


@dataclass
class SettleOrdered(AuditDetails):
    type = AuditEventType.SETTLE_ORDERED
    by: str
    reason: str


@dataclass
class Archived(AuditDetails):
    type = AuditEventType.ARCHIVED
    key: str


@dataclass
class CaseOpened(AuditDetails):
    type = AuditEventType.CASE_OPENED
    case_id: str
    amount_cents: int
    by: str | None = None
    reason: str | None = None


@dataclass
class CaseClosed(AuditDetails):
    type = AuditEventType.CASE_CLOSED
    case_id: str
    amount_cents: int
    by: str | None
    reason: str | None


@dataclass
class Restarted(AuditDetails):
    type = AuditEventType.RESTARTED
    work_id: str
    by: str
    reason: str


@dataclass
class PausedMoney(AuditDetails):
    type = AuditEventType.MONEY_PAUSED
    by: str
    reason: str


@dataclass
class ResumedMoney(AuditDetails):
    type = AuditEventType.MONEY_RESUMED
    by: str
    reason: str


@dataclass
class Restored(AuditDetails):
    type = AuditEventType.RESTORED
    by: str
    as_of: str
    given_up: tuple[str, ...] = ()


@dataclass
class Cancelled(AuditDetails):
    type = AuditEventType.CANCELLED
    by: str
    reason: str


@dataclass
class DisputeClosed(AuditDetails):
    """`status` is Stripe's. A dispute that is lost can still be won later."""

    type = AuditEventType.DISPUTE_CLOSED
    dispute_id: str
    status: str
    amount_cents: int


@dataclass
class DocumentIssued(AuditDetails):
    """The advertiser is due this document, and it is in the archive under `archive_keys`."""

    type = AuditEventType.DOCUMENT_ISSUED
    document: Literal["invoice", "replacement_invoice", "credit_note"]
    number: str
    amount_cents: int
    archive_keys: tuple[str, ...]


@dataclass
class Mailed(AuditDetails):
    """Without the address, which stays with Stripe. `by` is set if an operator had it sent."""

    type = AuditEventType.MAILED
    content: str
    number: str | None
    by: str | None = None
    reason: str | None = None


@dataclass
class Erased(AuditDetails):
    """Kept so that a restore, which brings the data back, can erase it again."""

    type = AuditEventType.ERASED
    by: str
    reason: str


@dataclass
class NoticeSent(AuditDetails):
    type = AuditEventType.NOTICE_SENT
    notice: NoticeKind
    title: str


@dataclass
class Unknown(AuditDetails):
    """Written by a later release than the one that reads it."""

    type = AuditEventType.UNKNOWN
    name: str


DETAILS = {details.type: details for details in AuditDetails.__subclasses__()}
# What the rest of the platform hears about.
PUBLISHED: tuple[type[AuditDetails], ...] = (
    Skipped,
    Declined,
    Won,
    Live,
    HouseAd,
    Cancelled,
    ChargedBack,
    Pulled,
    DisputeClosed,
    Refunded,
    Struck,
    StrikeLifted,
    DocumentIssued,
)
# An operator can do these to an invoice of any age, so the books find them by month.
FILED_BY_MONTH = (Repaid, Reissued)


def of_kind(events: Iterable[AuditEvent[AuditDetails]], kind: type[D]) -> list[AuditEvent[D]]:
    return [cast(AuditEvent[D], event) for event in events if isinstance(event.details, kind)]
