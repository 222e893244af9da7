"""What an attempt leaves of a job: it is done, put off, or becomes a case. None is dropped."""

from dataclasses import replace
from datetime import timedelta

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain import audit
from spotlight.domain.calendar import DAY, HOUR, slot_end, utc_now
from spotlight.domain.cases import CaseDetails, CaseKind
from spotlight.domain.errors import ArchiveImpossible, MailRejected, RestartsExhausted
from spotlight.domain.execution import MAX_RESTARTS
from spotlight.domain.jobs import Job, JobKind
from spotlight.domain.names import NO_AUCTION
from spotlight.wiring import Wiring

_CLAIM = timedelta(minutes=2)
_TO_THE_OPERATOR = (JobKind.NOTIFY, JobKind.NOTICE)


def claim(wiring: Wiring, listed: Job) -> Job | None:
    """Hides the job for a while, so that two sweeps do not send one notification twice."""

    def decide(tx: Transaction) -> Job | None:
        stored, now = tx.get(keys.job(listed.id)), utc_now()
        if stored is None or stored.due_at > now:
            return None
        claimed = replace(stored, due_at=now + _CLAIM)
        tx.put(keys.job(claimed.id), claimed)
        return claimed

    return atomically(wiring.store, decide)


def finish(wiring: Wiring, job: Job, left: Job | None) -> None:
    def decide(tx: Transaction) -> bool:
        # Whatever is stored now: a newer request may have replaced the job that had been failing.
        wiring.cases.resolve(tx, _case_for(job).id)
        stored = tx.get(keys.job(job.id))
        if job.must_not_overlap and stored and stored.receipt_handle != job.receipt_handle:
            # That request has been waiting for this run to end.
            tx.put(keys.job(job.id), replace(stored, due_at=utc_now()))
            return True
        _leave(tx, job, left)
        return False

    if atomically(wiring.store, decide):
        wiring.jobs.trigger(job.auction_id)


def fail(wiring: Wiring, job: Job, error: Exception) -> Job | None:
    def decide(tx: Transaction) -> Job | None:
        now = utc_now()
        left: Job | None
        left = failed = job.failed(now)
        stored = tx.get(keys.job(job.id))
        if stored is None or stored.receipt_handle != job.receipt_handle:
            return stored
        is_final = isinstance(error, ArchiveImpossible | MailRejected | RestartsExhausted)
        # A case about a notification could not be notified either. An alarm watches those.
        if (is_final or failed.is_overdue(now)) and job.kind not in _TO_THE_OPERATOR:
            case = wiring.cases.open(tx, _describe(tx, job, error))
            if is_final:
                pause = HOUR if job.kind is JobKind.MAIL_LINK else DAY
                left = (
                    replace(failed, due_at=now + pause)
                    if case.is_open or _can_still_help(tx, job)
                    else None
                )
        _leave(tx, job, left)
        return left

    return atomically(wiring.store, decide)


def renew(wiring: Wiring, job_id: str, by: str, reason: str) -> Job | None:
    """Makes it due now, with fresh restarts. `failing_since` stays, so a failure shows at once."""

    def decide(tx: Transaction) -> Job | None:
        if (job := tx.get(keys.job(job_id))) is None:
            return None
        now, execution = utc_now(), job.execution
        if execution:
            execution = replace(execution, max_restarts=execution.restarts + MAX_RESTARTS)
        wiring.jobs.schedule(tx, replace(job, due_at=now, execution=execution))
        wiring.audit_log.record(
            tx,
            job.auction_id,
            f"{job_id}/{now:%FT%T}",
            audit.Restarted(job_id, by, reason),
            saga_id=execution.saga_id if execution else None,
        )
        return tx.require(keys.job(job_id))

    return atomically(wiring.store, decide)


def _can_still_help(reader: Snapshot, job: Job) -> bool:
    """Until its slot is over an AuctionSaga can be restarted, whatever became of its case."""
    auction = reader.get(keys.auction(job.auction_id)) if job.execution else None
    return auction is not None and utc_now() < slot_end(auction.day)


def _leave(tx: Transaction, job: Job, left: Job | None) -> None:
    stored = tx.get(keys.job(job.id))
    if stored is None or stored.receipt_handle != job.receipt_handle:
        return
    if left:
        tx.put(keys.job(job.id), left)
    else:
        tx.delete(keys.job(job.id))


def _case_for(job: Job) -> CaseDetails:
    auction_id = None if job.auction_id == NO_AUCTION else job.auction_id
    kind, subject = {
        JobKind.ARCHIVE: (CaseKind.ARCHIVE_FAILED, job.subject),
        JobKind.DELIVER: (CaseKind.UNDELIVERABLE, job.subject),
        JobKind.MAIL_LINK: (CaseKind.UNDELIVERABLE, f"payment_link.{job.subject}"),
    }.get(job.kind, (CaseKind.SAGA_FAILED, job.id))
    return CaseDetails(kind, subject, auction_id, job.amount_cents)


def _describe(reader: Snapshot, job: Job, error: Exception) -> CaseDetails:
    details = replace(_case_for(job), detail=str(error)[:300].rstrip("."))
    if job.kind is JobKind.MAIL_LINK:
        sale = reader.require(keys.sale_pointer(job.subject))
        return replace(details, invoice_id=job.subject, amount_cents=sale.invoice_total_cents or 0)
    if job.kind is JobKind.DELIVER and (
        filed := reader.get(keys.archived(job.auction_id, job.subject))
    ):
        document = filed.document
        return replace(details, invoice_id=document.invoice_id, amount_cents=document.total_cents)
    return details
