"""Restoring the tables: the copies are merged in, and what they lack is rebuilt.

Every write only adds to what is known, so a restore can be cut short anywhere and repeated.
"""

from collections.abc import Collection, Mapping
from datetime import datetime

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.backups import has_partition
from spotlight.adapters.dynamodb.store import Store
from spotlight.adapters.dynamodb.transaction import atomically
from spotlight.domain import audit
from spotlight.domain.calendar import utc_now
from spotlight.domain.names import NO_AUCTION
from spotlight.services import erasure, job_attempts, money_pause, sweep_cursor
from spotlight.services.restore import auctions, copying, invoices, rows, trail
from spotlight.services.restore.run import Findings, RestoreReport, RestoreRun
from spotlight.wiring import Wiring

__all__ = ["Findings", "RestoreReport", "can_overwrite", "has_auction", "restore"]


def can_overwrite(wiring: Wiring, copies: Mapping[str, str], pk: str) -> bool:
    stores = Store(wiring.store.client, copies), wiring.store
    return any(has_partition(store, table, pk) for store in stores for table in store.tables)


def has_auction(wiring: Wiring, copies: Mapping[str, str], auction_id: str) -> bool:
    key, stores = keys.auction(auction_id), (Store(wiring.store.client, copies), wiring.store)
    return any(store.read(key) for store in stores if key.table in store.tables)


def restore(
    wiring: Wiring,
    as_of: datetime,
    by: str,
    copies: Mapping[str, str],
    overwrite: Collection[str] = (),
    give_up: Collection[str] = (),
) -> RestoreReport:
    """`copies` names the copy of `ledger`, of `daily`, or of both. Money must be paused."""
    paused, begun = money_pause.begin_restore(wiring, as_of, copies)
    saved = Store(wiring.store.client, copies)
    run = RestoreRun(wiring, by, begun.as_of, paused.since, saved, overwrite)
    rows.take_down_forbidden_ad(run)
    copying.replace_unreadable(run)
    if run.report.unreadable.count:
        return run.report
    copying.merge_copies(run)
    trail.replay_trail(run)
    run.report.missing |= auctions.recover_auctions(run)
    _renew_executions(run)
    sweep_cursor.start(wiring)
    erasure.repeat_since(wiring, begun.as_of)
    _conclude(run, give_up)
    money_pause.end_restore(wiring, begun, is_complete=run.report.is_complete)
    return run.report


def _renew_executions(run: RestoreRun) -> None:
    """Those that have used up their restarts on the damage."""
    for job in run.wiring.jobs.pending():
        if job.execution and job.failing_since and job.failing_since >= run.as_of:
            job_attempts.renew(run.wiring, job.id, run.by, "the tables are restored")


def _conclude(run: RestoreRun, give_up: Collection[str]) -> None:
    """Each invoice of an auction that is given up, now or earlier, is left with a case."""
    log, missing = run.wiring.audit_log, run.report.missing
    earlier = [id_ for e in log.events(NO_AUCTION, audit.Restored) for id_ in e.details.given_up]
    given_up = tuple(sorted(missing.keys() & {*give_up, *earlier}))
    for auction_id in given_up:
        for invoice_id in missing.pop(auction_id):
            invoices.adopt(run, invoice_id)
        run.report.remarks.add(f"{auction_id} is given up. A case names each invoice that stands.")
    done, subject = audit.Restored(run.by, run.as_of.isoformat(), given_up), utc_now().isoformat()
    atomically(run.wiring.store, lambda tx: log.record(tx, NO_AUCTION, subject, done))
