"""The jobs that an audit event calls for. They are stored in the event's own transaction."""

from collections.abc import Iterator

from spotlight.domain import audit
from spotlight.domain.audit import PUBLISHED, AuditDetails, AuditEvent, NoticeKind
from spotlight.domain.calendar import slot_start
from spotlight.domain.documents import DocumentKind, document_id, split_document_id
from spotlight.domain.errors import require
from spotlight.domain.jobs import JobKind
from spotlight.domain.slot import Deactivation


def jobs_after(event: AuditEvent[AuditDetails]) -> Iterator[tuple[JobKind, str]]:
    """Each job's kind and subject."""
    if isinstance(event.details, PUBLISHED):
        yield JobKind.PUBLISH, event.name
    if _may_leave_the_day_unsold(event):
        yield JobKind.NOTICE, NoticeKind.HOUSE_AD.about(event.auction_id)
    match event.details:
        case audit.ChargedBack(dispute_id):
            yield JobKind.NOTICE, NoticeKind.CHARGEBACK.about(dispute_id)
        # An invoice goes out once it is both paid and archived, in whichever order that happens.
        case audit.Won():
            invoice_id = require(event.invoice_id, "invoice")
            yield JobKind.DELIVER, document_id(DocumentKind.INVOICE, invoice_id)
        # An e-invoice goes out with its PDF.
        case audit.Archived() if split_document_id(event.subject)[0].ending == "pdf":
            yield JobKind.DELIVER, event.subject


def _may_leave_the_day_unsold(event: AuditEvent[AuditDetails]) -> bool:
    """A winner's saga finds out only at midnight, which is too late to sell the day again."""
    match event.details:
        case audit.HouseAd() | audit.ChargedBack(effect=Deactivation.SLOT_CLOSED):
            return True
        case audit.Refunded() if event.day:
            return event.at < slot_start(event.day)
    return False
