"""An operator's decision on a case."""

from collections.abc import Callable
from dataclasses import replace

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain.calendar import utc_now
from spotlight.domain.cases import Case, CaseDetails, CaseKind
from spotlight.domain.errors import Conflict
from spotlight.domain.jobs import Job
from spotlight.domain.settling import Settlement
from spotlight.services import sales, settling
from spotlight.services.settlement_lease import leased
from spotlight.wiring import Wiring


def close_case(wiring: Wiring, seen: Case, by: str, reason: str) -> None:
    """`seen` is the case as the operator saw it: another amount is another decision."""

    def dismiss(tx: Transaction) -> None:
        stored = tx.require(keys.case(seen.id))
        if stored.dismissed_by:
            return  # A commit whose reply was lost runs again, and finds its own work.
        is_as_seen = (stored.details.amount_cents, stored.times_opened) == (
            seen.details.amount_cents,
            seen.times_opened,
        )
        if not (is_as_seen and stored.is_open):
            raise Conflict(seen.id, "it has just changed, so nothing was done; look at it again")
        wiring.cases.dismiss(tx, seen.id, by, reason)

    if seen.details.kind is CaseKind.REFUND_OWED:
        _take_over(wiring, seen.details, dismiss)
    else:
        atomically(wiring.store, dismiss)


def _take_over(wiring: Wiring, owed: CaseDetails, dismiss: Callable[[Transaction], None]) -> None:
    """From here on the amount is the operator's to send, and settling leaves it alone."""
    store = wiring.store
    sale = sales.sale_at(Snapshot(store), store.require(keys.sale_pointer(owed.subject)))
    with leased(store, sale) as lease:
        if store.require(keys.case(owed.id)).dismissed_by:
            return  # Somebody has just taken it over, and it must not count twice.
        now, balance = utc_now(), settling.decide_and_read(wiring, lease, sale)
        settling.check_no_refund_in_doubt(lease, balance, now)
        if balance.not_ours_cents < owed.amount_cents:
            atomically(store, lambda tx: wiring.jobs.run_now(tx, Job.to_settle(sale, now)))
            raise Conflict(owed.id, "money has gone back since, so send nothing; look at it again")
        cents = min(balance.taken_over_cents + owed.amount_cents, balance.not_ours_cents)
        takeover = balance.takeover_of(cents)

        def record(tx: Transaction, settlement: Settlement) -> Settlement:
            dismiss(tx)
            wiring.jobs.schedule(tx, Job.to_settle(sale, now))
            return replace(settlement, takeover=takeover)

        lease.change(record)
