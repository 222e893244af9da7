"""The jobs that a restore leaves, so that whatever was under way comes to its end."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain.auction import Auction
from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.calendar import slot_end, slot_start, utc_now
from spotlight.domain.execution import MAX_RESTARTS, Execution
from spotlight.domain.jobs import Job, JobKind
from spotlight.domain.sale import Progress, Sale, SaleStatus
from spotlight.domain.slot import Deactivation, DeliveryStatus
from spotlight.services import sales
from spotlight.services.balances import delivery_of, settlement_of
from spotlight.services.restore.rules import advance
from spotlight.services.restore.run import RestoreRun


def leave_invoice_jobs(
    run: RestoreRun, sale: Sale, balance: InvoiceBalance, tx: Transaction
) -> None:
    jobs, now, settlement = run.wiring.jobs, utc_now(), settlement_of(tx, sale)
    is_undecided = balance.delivery is DeliveryStatus.UNDECIDED
    if is_undecided and balance.is_fully_repaid != settlement.is_fully_repaid:
        # ACTIVATE may come before the next settling does.
        updated = replace(settlement, is_fully_repaid=balance.is_fully_repaid)
        tx.put(keys.settlement(sale.auction_id, balance.invoice_id), updated)
    changes = balance.notes, balance.void_notes, balance.refunds, balance.disputes
    if any(changes) or balance.owed_cents or balance.anomalies or balance.payments[1:]:
        jobs.schedule(tx, Job.to_settle(sale, now))
    for dispute in balance.disputes:
        if look_at := dispute.next_look(now):
            jobs.schedule_once(tx, Job(JobKind.WATCH_DISPUTE, dispute.id, sale.auction_id, look_at))


def sagas_of(run: RestoreRun, auction_id: str) -> Iterator[Execution]:
    yield Execution(auction_id, auction_id)
    for record in run.wiring.store.list(keys.deactivation(auction_id)):
        if record.effect is Deactivation.RESPAWN:
            yield Execution.of_reclaim(auction_id, record.dispute_id)


def leave_auction_jobs(run: RestoreRun, auction: Auction) -> None:
    """Each saga that has not ended is watched, and each sale that is undecided gets closed."""
    wiring, auction_id, day = run.wiring, auction.auction_id, auction.day
    all_sales, reader = wiring.store.list(keys.sale(auction_id)), Snapshot(wiring.store)
    sagas = list(sagas_of(run, auction_id)) if utc_now() < slot_end(day) else []
    waiting = {s.saga_id for s in all_sales if delivery_of(reader, s) is DeliveryStatus.UNDECIDED}
    ranks = (s.rank for s in all_sales if s.saga_id == auction_id and s.status is SaleStatus.WON)
    disputed_rank = next(ranks, 0)

    def watch(saga: Execution, tx: Transaction) -> None:
        first = Progress(saga.saga_id, disputed_rank + 1 if saga.dispute_id else 1)
        advance(tx, keys.progress(auction_id, saga.saga_id), first)
        # A job from the copy may be behind the executions, or have used up its restarts.
        renewed = replace(saga, max_restarts=saga.restarts + MAX_RESTARTS)
        wiring.jobs.schedule(tx, Job.to_watch(renewed, utc_now()))

    def close(sale: Sale, tx: Transaction) -> None:
        if not sale.is_closed:
            wiring.jobs.schedule_once(tx, sales.closing_job(sale, slot_start(day)))
        elif delivery_of(tx, sale) is DeliveryStatus.UNDECIDED:
            wiring.jobs.schedule_once(tx, sales.closing_job(sale, slot_end(day)))

    for saga in map(wiring.step_functions.latest, sagas):
        if wiring.step_functions.status(saga) != "SUCCEEDED":
            atomically(wiring.store, partial(watch, saga))
        elif saga.saga_id in waiting:
            # It ended while its sale was lost, so that bidder has had no answer.
            atomically(wiring.store, partial(watch, replace(saga, restarts=saga.restarts + 1)))
    for sale in all_sales:
        atomically(wiring.store, partial(close, sale))
