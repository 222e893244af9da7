"""A job: something that must still happen, stored with the decision that calls for it."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum

from spotlight.domain.audit import NoticeKind
from spotlight.domain.calendar import HOUR
from spotlight.domain.execution import Execution
from spotlight.domain.names import NO_AUCTION, execution_name
from spotlight.domain.sale import Sale, SalePointer


class JobKind(StrEnum):
    """In the order in which a sweep takes them: the urgent before the slow."""

    WATCH_EXECUTION = "run"
    CLOSE_SALE = "close_sale"
    CLOSE_AUCTION = "close_auction"
    WAKE_SAGAS = "wake_sagas"
    RELATED_INVOICE = "related_invoice"
    WATCH_DISPUTE = "watch_dispute"
    STOP_SMART_DISPUTES = "stop_smart_disputes"
    REISSUE = "reissue"
    SETTLE = "settle"
    FRAUD_WARNING = "fraud_warning"
    MAIL_LINK = "mail_link"
    NOTIFY = "notify"
    NOTICE = "notice"
    PUBLISH = "publish"
    ARCHIVE = "archive"
    DELIVER = "deliver"


@dataclass(frozen=True)
class Job:
    kind: JobKind
    subject: str
    auction_id: str
    due_at: datetime
    # New for each request, so that finishing an earlier one cannot swallow a later one.
    receipt_handle: str = ""
    amount_cents: int = 0
    execution: Execution | None = None
    failing_since: datetime | None = None

    @classmethod
    def to_watch(cls, execution: Execution, now: datetime) -> "Job":
        first_name = execution_name(execution.saga_id, execution.trigger)
        auction_id = execution.auction_id or NO_AUCTION
        return cls(JobKind.WATCH_EXECUTION, first_name, auction_id, now, execution=execution)

    @classmethod
    def to_settle(cls, sale: Sale | SalePointer, due_at: datetime) -> "Job":
        return cls(JobKind.SETTLE, f"{sale.user_id}/{sale.invoice_id}", sale.auction_id, due_at)

    @property
    def id(self) -> str:
        return f"{self.auction_id}/{self.kind}/{self.subject}"

    @property
    def must_not_overlap(self) -> bool:
        """Several events ask for the one notice of a house ad, and two runs would both send it."""
        return self.kind is JobKind.NOTICE and self.subject.startswith(NoticeKind.HOUSE_AD)

    def again_at(self, due_at: datetime | None) -> "Job | None":
        return replace(self, due_at=due_at) if due_at else None

    def failed(self, now: datetime) -> "Job":
        """Waits as long again as it has been failing, an hour at most. A link cannot wait."""
        since = self.failing_since or now
        pause = timedelta() if self.kind is JobKind.MAIL_LINK else min(now - since, HOUR)
        return replace(self, failing_since=since, due_at=now + pause)

    def is_overdue(self, now: datetime) -> bool:
        patience = HOUR if self.kind in (JobKind.ARCHIVE, JobKind.MAIL_LINK) else timedelta(hours=6)
        return self.failing_since is not None and now - self.failing_since >= patience
