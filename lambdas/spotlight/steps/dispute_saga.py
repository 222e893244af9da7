"""The tasks of statemachines/dispute_saga.asl.json, in its order."""

from collections.abc import Callable
from typing import Any

from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.domain.amounts import money
from spotlight.domain.execution import Execution
from spotlight.domain.outcomes import (
    CreditNoteOutcome,
    CreditNoteRefusedOutcome,
    ReadDisputeOutcome,
    SettleOutcome,
    StartReclaimOutcome,
    StrikeOutcome,
)
from spotlight.domain.sale import Sale
from spotlight.domain.slot import Deactivation
from spotlight.services import deactivation, disputes, sagas, sales, settling, strikes
from spotlight.steps.state import DisputeState, TaskResult
from spotlight.wiring import Wiring


def read_dispute(wiring: Wiring, state: DisputeState) -> TaskResult[ReadDisputeOutcome]:
    dispute, pointer = disputes.sync(wiring, state.dispute_id)
    if pointer is None:
        unknown = ReadDisputeOutcome.UNKNOWN_CHARGE
        return state.then(unknown, dispute.status, amount_cents=dispute.amount_cents)
    return state.then(
        ReadDisputeOutcome.CHARGEBACK if dispute.is_chargeback else ReadDisputeOutcome.INQUIRY,
        dispute.status,
        auction_id=pointer.auction_id,
        user_id=pointer.user_id,
        invoice_id=pointer.invoice_id,
        amount_cents=dispute.amount_cents,
        dispute_version=dispute.version,
    )


def credit_note(wiring: Wiring, state: DisputeState) -> TaskResult[CreditNoteOutcome]:
    balance = disputes.credit_chargeback(wiring, state.sale_pointer, state.dispute_id)
    if balance is None:
        reason = "an earlier run got this far; SETTLE sees to any change"
        return state.then(CreditNoteOutcome.NOTED, reason)
    if cents := balance.unnoted_cents:
        return state.then(CreditNoteOutcome.REFUSED, "Stripe refused the note", unnoted_cents=cents)
    return state.then(CreditNoteOutcome.NOTED)


def credit_note_refused(
    wiring: Wiring, state: DisputeState
) -> TaskResult[CreditNoteRefusedOutcome]:
    cents = state.unnoted_cents or state.amount_cents or 0
    case = disputes.report_missing_note(wiring, state.sale_pointer, cents)
    # Without a version SETTLE is never skipped, and it is what closes this case.
    return state.then(CreditNoteRefusedOutcome.CASE_OPENED, case.id, dispute_version=None)


def deactivate(wiring: Wiring, state: DisputeState) -> TaskResult[Deactivation]:
    pointer = state.sale_pointer
    effect = deactivation.deactivate(wiring, pointer, state.dispute_id, state.amount_cents)
    reclaim = Execution.of_reclaim(pointer.auction_id, state.dispute_id)
    is_respawn = effect is Deactivation.RESPAWN
    return state.then(effect, reclaim_saga_id=reclaim.saga_id if is_respawn else None)


def start_reclaim(wiring: Wiring, state: DisputeState) -> TaskResult[StartReclaimOutcome]:
    sagas.start(wiring, Execution.of_reclaim(state.sale_pointer.auction_id, state.dispute_id))
    return state.then(StartReclaimOutcome.RECLAIM_STARTED)


def strike(wiring: Wiring, state: DisputeState) -> TaskResult[StrikeOutcome]:
    strikes.strike(wiring, _sale(wiring, state), state.dispute_id)
    return state.then(StrikeOutcome.STRUCK)


def settle(wiring: Wiring, state: DisputeState) -> TaskResult[SettleOutcome]:
    sale, version = _sale(wiring, state), state.dispute_version
    if not (balance := settling.settle_after_chargeback(wiring, sale, state.dispute_id, version)):
        return state.then(SettleOutcome.SETTLED, "an earlier run has settled this state")
    kept, booked = (
        money(cents, wiring.settings.currency)
        for cents in (balance.kept_cents, balance.booked_cents)
    )
    return state.then(SettleOutcome.SETTLED, f"kept {kept}, booked {booked}")


def _sale(wiring: Wiring, state: DisputeState) -> Sale:
    return sales.sale_at(Snapshot(wiring.store), state.sale_pointer)


TASKS: dict[str, Callable[[Wiring, DisputeState], TaskResult[Any]]] = {
    "READ_DISPUTE": read_dispute,
    "CREDIT_NOTE": credit_note,
    "CREDIT_NOTE_REFUSED": credit_note_refused,
    "DEACTIVATE": deactivate,
    "START_RECLAIM": start_reclaim,
    "STRIKE": strike,
    "SETTLE": settle,
}
