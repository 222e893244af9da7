"""The stored jobs. A job is written in the transaction of the decision that calls for it."""

import uuid
from collections.abc import Callable
from dataclasses import replace

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot, Store
from spotlight.adapters.dynamodb.transaction import Transaction
from spotlight.domain.calendar import utc_now
from spotlight.domain.jobs import Job, JobKind
from spotlight.domain.names import NO_AUCTION


class JobQueue:
    def __init__(self, store: Store, trigger_sweep: Callable[[str], None]) -> None:
        self._store = store
        self._trigger_sweep = trigger_sweep

    def schedule(self, tx: Transaction, job: Job) -> None:
        """Leaves it to the first sweep after `job.due_at`."""
        tx.put(keys.job(job.id), replace(job, receipt_handle=uuid.uuid4().hex))

    def schedule_once(self, tx: Transaction, job: Job) -> None:
        if tx.get(keys.job(job.id)) is None:
            self.schedule(tx, job)

    def enqueue(
        self, tx: Transaction, kind: JobKind, subject: str, auction_id: str, amount_cents: int = 0
    ) -> None:
        self.run_now(tx, Job(kind, subject, auction_id, utc_now(), amount_cents=amount_cents))

    def run_now(self, tx: Transaction, job: Job) -> None:
        """Triggers a sweep of its auction's jobs as soon as `tx` commits."""
        if job.must_not_overlap and (stored := tx.get(keys.job(job.id))):
            # A sweep may have claimed that one, and be sending it. This one waits its claim out.
            job = replace(job, due_at=max(job.due_at, stored.due_at))
        self.schedule(tx, job)
        # The jobs of no auction have nothing to do with each other, and can be many.
        scope = job.id if job.auction_id == NO_AUCTION else job.auction_id
        tx.after_commit[scope] = lambda: self._trigger_sweep(scope)

    def trigger(self, auction_id: str) -> None:
        """Has a sweep run those of its jobs that are due."""
        self._trigger_sweep(auction_id)

    def is_current(self, reader: Snapshot, job: Job) -> bool:
        """False once it is done, or has been asked for again."""
        stored = reader.get(keys.job(job.id))
        return stored is not None and stored.receipt_handle == job.receipt_handle

    def release(self, tx: Transaction, job: Job) -> None:
        """Leaves a job that must wait to the next sweep."""
        if self.is_current(tx, job):
            self.schedule(tx, replace(job, due_at=utc_now(), failing_since=None))

    def pending(self, scope: str = "") -> list[Job]:
        """`scope` is an auction's id or a job's. Without one, all."""
        return self._store.list(keys.job(f"{scope}/" if scope and "/" not in scope else scope))
