"""Giving what release 0.1.0 stored the records that later releases keep with it.

It only adds, so it is safe beside running sagas. Each sweep does a part until all is done.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

from spotlight.adapters.dynamodb import keys, user_index
from spotlight.adapters.dynamodb.items import indexed
from spotlight.adapters.dynamodb.keys import Key
from spotlight.adapters.dynamodb.transaction import Transaction, atomically, put_record
from spotlight.domain import audit
from spotlight.domain.auction import Auction
from spotlight.domain.audit import AuditEventType
from spotlight.domain.calendar import DAY
from spotlight.domain.environment import EnvironmentBinding
from spotlight.domain.jobs import JobKind
from spotlight.services import disputes, sales, strikes
from spotlight.services.invoice_records import point_to
from spotlight.wiring import Wiring

_DONE = date.max
# All but the ledger's index. That takes a scan, which no function may make.
_SWEEP_IS_DONE = _DONE - DAY
# An index usually shows a write within a fraction of a second.
_INDEX_LAG_SECONDS = 2


def migrate(wiring: Wiring, has_time: Callable[[], bool]) -> None:
    store = wiring.store
    if (until := store.get(keys.migrated_until())) in (_SWEEP_IS_DONE, _DONE):
        return
    auction_ids = store.list(keys.auction_of_day())
    for auction in map(store.require, map(keys.auction, auction_ids)):
        if until and auction.day <= until:
            continue
        if not has_time():
            return
        for sale in store.list(keys.sale(auction.auction_id)):
            atomically(store, partial(_migrate_sale, wiring, auction, sale.user_id))
        put_record(store, keys.migrated_until(), auction.day)
    for job in wiring.jobs.pending():
        if job.kind is JobKind.WATCH_DISPUTE:
            atomically(store, partial(_migrate_dispute, wiring, job.subject))
    put_record(store, keys.migrated_until(), _SWEEP_IS_DONE if auction_ids else _DONE)


def migrate_for_a_data_request(wiring: Wiring) -> None:
    """Does all that is left. In a ledger that release 0.1.0 has used, the first call scans it."""
    store = wiring.store
    migrate(wiring, lambda: True)
    if store.get(keys.migrated_until()) == _DONE:
        return
    if left_out := list(user_index.items_left_out(store)):
        for item in left_out:
            atomically(store, partial(_index, Key(object, "", item["pk"]["S"], item["sk"]["S"])))
        time.sleep(_INDEX_LAG_SECONDS)
    put_record(store, keys.migrated_until(), _DONE)


def _index(key: Key[Any], tx: Transaction) -> None:
    """The item itself is written back, so that it keeps its expiry."""
    if tx.get(key) and (item := tx.reads[key]):
        tx.writes[key] = indexed(item)


def _migrate_dispute(wiring: Wiring, dispute_id: str, tx: Transaction) -> None:
    """An open dispute may not change again before its deadline, which the release did not keep."""
    seen = tx.get(key := keys.dispute_seen(dispute_id))
    if seen and seen.auction_id and seen.due_by is None:
        dispute = wiring.disputes.read(dispute_id)
        tx.put(key, replace(seen, due_by=dispute.due_by))
        disputes.prepare_for_deadline(wiring, tx, dispute, seen.auction_id)


def _migrate_sale(wiring: Wiring, auction: Auction, user_id: str, tx: Transaction) -> None:
    sale = tx.require(keys.sale(auction.auction_id, user_id))
    if sale.is_taxed is None:
        tx.put(keys.user_sale(user_id, sale.day, sale.auction_id), sale.auction_id)
    # An invoice that a later release recorded has its total in the sale.
    if sale.total_cents is not None or not sale.invoice_id:
        return
    event = tx.get(keys.audit_event(sale.auction_id, f"{AuditEventType.INVOICED}/{user_id}"))
    if not (event and isinstance(invoiced := event.details, audit.Invoiced)):
        return
    tx.put(sales.key_of(sale), replace(sale, total_cents=invoiced.amount_cents))
    point_to(tx, sale, sale.invoice_id, number=invoiced.number, total_cents=invoiced.amount_cents)
    for each in wiring.audit_log.events(sale.auction_id, audit.Reissued):
        if each.invoice_id == sale.invoice_id:
            point_to(
                tx,
                sale,
                each.subject,
                number=each.details.number,
                total_cents=each.details.amount_cents,
            )
    if strike := tx.get(keys.strike(user_id, sale.invoice_id)):
        strikes.store_strike(tx, replace(strike, customer_id=sale.bid.stripe_customer_id))
    binding = tx.get(keys.environment())
    if binding is None or binding.invoice_id is None:
        mode = wiring.settings.stripe_mode
        tx.put(keys.environment(), EnvironmentBinding(auction.currency, mode, sale.invoice_id))
