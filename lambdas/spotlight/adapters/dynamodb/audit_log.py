"""The audit log: every decision, by auction, for longer than execution history lasts."""

from dataclasses import replace
from datetime import date, datetime

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.job_queue import JobQueue
from spotlight.adapters.dynamodb.store import Snapshot, Store
from spotlight.adapters.dynamodb.transaction import Transaction
from spotlight.domain.audit import FILED_BY_MONTH, AuditDetails, AuditEvent, D, of_kind
from spotlight.domain.calendar import utc_now
from spotlight.domain.outbox import jobs_after
from spotlight.domain.sale import Sale


class AuditLog:
    """Record in the transaction that makes the decision, so that each event is written once."""

    def __init__(self, store: Store, jobs: JobQueue) -> None:
        self._store = store
        self._jobs = jobs

    def record(
        self,
        tx: Transaction,
        auction_id: str,
        subject: str,
        details: AuditDetails,
        *,
        saga_id: str | None = None,
        day: date | None = None,
        user_id: str | None = None,
        invoice_id: str | None = None,
    ) -> None:
        about = saga_id, day, user_id, invoice_id
        self._append(tx, AuditEvent(auction_id, subject, utc_now(), details, *about))

    def record_sale(
        self,
        tx: Transaction,
        sale: Sale,
        details: AuditDetails,
        subject: str | None = None,
        *,
        saga_id: str | None = None,
        at: datetime | None = None,
    ) -> None:
        """By default the subject is the bidder, the saga is the sale's, and the time is now."""
        event = AuditEvent.of_sale(sale, details, at or utc_now())
        self._append(
            tx, replace(event, subject=subject or event.subject, saga_id=saga_id or event.saga_id)
        )

    def has(self, tx: Snapshot, auction_id: str, kind: type[AuditDetails], subject: str) -> bool:
        return tx.get(keys.audit_event(auction_id, f"{kind.type}/{subject}")) is not None

    def events(
        self, auction_id: str, kind: type[D], subject_prefix: str = ""
    ) -> list[AuditEvent[D]]:
        prefix = keys.audit_event(auction_id, f"{kind.type}/{subject_prefix}")
        return of_kind(self._store.list(prefix), kind)

    def trail(self, auction_id: str) -> list[AuditEvent[AuditDetails]]:
        return sorted(self._store.list(keys.audit_event(auction_id)), key=lambda event: event.at)

    def _append(self, tx: Transaction, event: AuditEvent[AuditDetails]) -> None:
        tx.put(keys.audit_event(event.auction_id, event.name), event)
        if isinstance(event.details, FILED_BY_MONTH):
            tx.put(keys.month_event(f"{event.at:%Y-%m}", event.id), event)
        for kind, subject in jobs_after(event):
            self._jobs.enqueue(tx, kind, subject, event.auction_id)
