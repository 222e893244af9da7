"""The DisputeSaga's work in one go, for when no execution can be left to do it."""

from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import atomically
from spotlight.domain.calendar import utc_now
from spotlight.domain.execution import Execution
from spotlight.domain.jobs import Job
from spotlight.domain.sale import SalePointer
from spotlight.domain.slot import Deactivation
from spotlight.services import deactivation, disputes, sagas, sales, strikes
from spotlight.wiring import Wiring


def carry_out(wiring: Wiring, dispute_id: str) -> SalePointer | None:
    """Note, DEACTIVATE and strike, as the ASL orders them. Returns the sale if it was charged back.

    Settling is left to a job, so that this works while money is paused.
    """
    dispute, pointer = disputes.sync(wiring, dispute_id)
    if pointer is None or not dispute.is_chargeback:
        return None
    try:
        balance = disputes.credit_chargeback(wiring, pointer, dispute_id)
        unnoted_cents = balance.unnoted_cents if balance else 0
    except Exception:
        # As in the ASL, whatever keeps the note from us must not keep the ad up.
        wiring.logger.exception("no credit note", dispute_id=dispute_id)
        unnoted_cents = dispute.amount_cents
    if unnoted_cents:
        disputes.report_missing_note(wiring, pointer, unnoted_cents)
    sale = sales.sale_at(Snapshot(wiring.store), pointer)
    effect = deactivation.deactivate(wiring, pointer, dispute_id, dispute.amount_cents)
    strikes.strike(wiring, sale, dispute_id)
    atomically(wiring.store, lambda tx: wiring.jobs.run_now(tx, Job.to_settle(sale, utc_now())))
    if effect is Deactivation.RESPAWN:
        sagas.start(wiring, Execution.of_reclaim(sale.auction_id, dispute_id))
    return pointer
