"""The right to change one invoice's money, held by one run at a time."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta

from botocore.exceptions import BotoCoreError, ClientError

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot, Store
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain.calendar import utc_now
from spotlight.domain.errors import InvoiceBusy, TryAgain
from spotlight.domain.sale import Sale
from spotlight.domain.settling import Settlement

# Outlasts a step, so that it lapses only when its holder is dead.
_TERM = timedelta(seconds=90)

Change = Callable[[Transaction, Settlement], Settlement]


class Lease:
    """Every change checks that the lease is still ours, so a holder that stalled can do no harm."""

    def __init__(self, store: Store, sale: Sale, prefetched: Snapshot | None = None) -> None:
        self._store = store
        self._key = keys.settlement(sale.auction_id, sale.require_invoice_id())
        self._busy = f"another run is settling invoice {sale.invoice_id}"
        self._holder = uuid.uuid4().hex
        # The item as it was last read or written. Only its holder changes it, so that saves a read.
        self._known = dict(prefetched.reads) if prefetched else {}
        self._commit(self._take)

    def change(self, change: Change) -> None:
        def decide(tx: Transaction, stored: Settlement) -> Settlement:
            if stored.holder != self._holder:
                raise InvoiceBusy(self._busy)
            return self._renewed(change(tx, stored))

        self._commit(decide)

    def release(self, last_change: Change = lambda _, settlement: settlement) -> None:
        """`last_change` may be lost, as a lease that we cannot give back lapses by itself."""

        def decide(tx: Transaction, stored: Settlement) -> Settlement:
            if stored.holder != self._holder:
                raise InvoiceBusy(self._busy)
            return replace(last_change(tx, stored), holder=None, held_until=None)

        if self.settlement.holder:
            with suppress(BotoCoreError, ClientError, TryAgain, InvoiceBusy):
                self._commit(decide)

    def _take(self, _tx: Transaction, stored: Settlement) -> Settlement:
        if stored.holder != self._holder and stored.held_until and stored.held_until > utc_now():
            raise InvoiceBusy(self._busy)
        return self._renewed(stored)

    def _renewed(self, settlement: Settlement) -> Settlement:
        return replace(settlement, holder=self._holder, held_until=utc_now() + _TERM)

    def _commit(self, change: Change) -> None:
        key = self._key

        def decide(tx: Transaction) -> tuple[Settlement, Transaction]:
            if key in self._known:
                tx.assume(key, self._known.pop(key))
            tx.put(key, changed := change(tx, tx.get(key) or Settlement()))
            return changed, tx

        self.settlement, committed = atomically(self._store, decide)
        self._known = {key: committed.writes[key]}


@contextmanager
def leased(store: Store, sale: Sale, prefetched: Snapshot | None = None) -> Iterator[Lease]:
    lease = Lease(store, sale, prefetched)
    try:
        yield lease
    except Exception:
        lease.release()
        raise
    lease.release()
