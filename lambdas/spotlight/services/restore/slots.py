"""Rebuilding what was decided about a slot, from the executions' outputs and from Stripe."""

from datetime import datetime
from functools import partial

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain import audit, reasons
from spotlight.domain.auction import Auction
from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.calendar import HOUR, slot_end, slot_start, utc_now
from spotlight.domain.dispute import DeactivationRecord, Dispute
from spotlight.domain.execution import Execution
from spotlight.domain.reasons import Explanation, ReasonCode
from spotlight.domain.sale import Sale, SalePointer, SaleStatus
from spotlight.domain.slot import (
    Activated,
    Activation,
    Deactivation,
    DeliveryStatus,
    Marker,
    Revocation,
    Slot,
)
from spotlight.services import cancellation, disputes, downtime
from spotlight.services.restore import invoices, rows
from spotlight.services.restore.rules import advance
from spotlight.services.restore.run import RestoreRun

# As a saga says it, and as a pull does.
REVOKED_REASONS = (reasons.CREATIVE_REVOKED.text, "revoked")
_REASONS = {each.text: each for each in vars(reasons).values() if isinstance(each, Explanation)}


def shown(at: datetime) -> Activation:
    return Activation(Activated.LIVE, "the ad is live", shown_at=at)


def kept_off(outcome: Activated, reason: str) -> Activation:
    return Activation.because(outcome, _REASONS.get(reason, Explanation(ReasonCode.OTHER, reason)))


def keep_activation(tx: Transaction, auction_id: str, saga_id: str, activation: Activation) -> bool:
    """Says whether it was new. Only a showing replaces a stored answer."""
    stored = (tx.get(keys.slot(auction_id)) or Slot()).activations.get(saga_id)
    if stored and (stored.shown_at or not activation.shown_at):
        return False
    advance(tx, keys.slot(auction_id), Slot(activations={saga_id: activation}))
    return True


def keep_deactivation(
    tx: Transaction, auction_id: str, user_id: str, record: DeactivationRecord
) -> None:
    """With the marker that it set."""
    key = keys.deactivation(auction_id, record.dispute_id)
    effect = (tx.get(key) or advance(tx, key, record)).effect
    markers = {Deactivation.RESPAWN: Marker(user_id), Deactivation.SLOT_CLOSED: Marker()}
    if effect in markers:
        advance(tx, keys.slot(auction_id), Slot(markers[effect]))


def keep_revocation_of(tx: Transaction, auction_id: str, user_id: str, at: datetime) -> None:
    """For a bidder who lost their turn or their day to one."""
    bid = invoices.bid_of(tx, auction_id, user_id)
    if bid and tx.get(keys.revocation(bid.creative.id)) is None:
        reason = f"{auction_id} found it revoked"
        rows.keep_revocation(tx, Revocation(bid.creative.id, at, audit.RESTORE, reason))


def recover_activation(run: RestoreRun, sale: Sale) -> None:
    """Without it, settling would take an ad that ran for one that never did, and refund it."""
    store = run.wiring.store
    stored = (store.get(keys.slot(sale.auction_id)) or Slot()).activations.get(sale.saga_id)
    if sale.status is not SaleStatus.WON:
        return
    if stored and (shown_at := stored.shown_at):
        live = audit.Live(sale.bid.creative.id)
        atomically(store, lambda tx: run.record_past(tx, sale, live, sale.user_id, shown_at))
        return
    # Any other stored answer may come from a sweep that went by what was missing.
    if not (found := _in_evidence(run, sale)):
        return
    activation, at = found

    def decide(tx: Transaction) -> None:
        if activation.reason in REVOKED_REASONS:
            keep_revocation_of(tx, sale.auction_id, sale.user_id, at)
        if activation.reason == reasons.CANCELLED.text:
            auction = tx.require(keys.auction(sale.auction_id))
            cancellation.store_cancellation(run.wiring, tx, auction, at)
        if not keep_activation(tx, sale.auction_id, sale.saga_id, activation):
            return
        run.note_loss(tx, sale.auction_id)
        if activation.shown_at:
            run.record_past(tx, sale, audit.Live(sale.bid.creative.id), sale.user_id, at)
            if at > slot_start(sale.day) + HOUR:
                downtime.report(run.wiring, tx, sale)

    atomically(store, decide)


def _in_evidence(run: RestoreRun, sale: Sale) -> tuple[Activation, datetime] | None:
    """Step Functions keeps an output for 90 days. A row that holds the ad proves a showing too."""
    saga, start = Execution(sale.saga_id, sale.auction_id), slot_start(sale.day)
    endings = [
        (output["outcome"], output.get("reason") or "", at)
        for output, at in run.wiring.step_functions.outputs(saga)
        if output.get("user_id") == sale.user_id
    ]
    live_at = next((at for outcome, _, at in endings if outcome == "LIVE"), None)
    if live_at and run.wiring.step_functions.status(saga) == "SUCCEEDED":
        return shown(max(live_at, start)), max(live_at, start)
    if live_at or rows.has_held_ad(run, sale):
        # A restart may only have repeated the decision, so its end is not when the ad went up.
        run.report.remarks.add(f"The ad of {sale.day} ran. When it went up cannot be known.")
        return shown(start), start
    for _, reason, at in endings:
        is_superseded = reason in (reasons.RECLAIMED.text, reasons.SLOT_CLOSED.text)
        outcome = Activated.SUPERSEDED if is_superseded else Activated.ACTIVATE_FAILED
        return kept_off(outcome, reason), at
    return None


def recover_deactivation(
    run: RestoreRun, sale: Sale, balance: InvoiceBalance, dispute: Dispute
) -> None:
    """Where deciding it again would give another answer now. The rest is DEACTIVATE's."""
    store, auction_id = run.wiring.store, sale.auction_id

    def keep(record: DeactivationRecord, tx: Transaction) -> None:
        keep_deactivation(tx, auction_id, sale.user_id, record)
        charged_back = audit.ChargedBack(dispute.id, record.effect, dispute.amount_cents)
        run.record_past(tx, sale, charged_back, dispute.id, record.decided_at)
        if record.effect is Deactivation.MID_SERVE:
            # With the chargeback, whose notice would otherwise say that the ad is running.
            pull = audit.Pulled.for_chargeback(dispute.id)
            run.record_past(tx, sale, pull, dispute.id, record.decided_at)

    if stored := store.get(keys.deactivation(auction_id, dispute.id)):
        atomically(store, partial(keep, stored))
        return
    atomically(store, lambda tx: run.note_loss(tx, auction_id))
    at, row = rows.withdrawn_at(dispute), store.get(keys.spotlight_row(sale.day))
    ran_to_its_end = row and row.invoice_id == sale.invoice_id and utc_now() >= slot_end(sale.day)
    if run.wiring.step_functions.status(Execution.of_reclaim(auction_id, dispute.id)):
        effect = Deactivation.RESPAWN
    elif balance.delivery is DeliveryStatus.SHOWN and at < slot_end(sale.day):
        effect = Deactivation.POST_SERVE if ran_to_its_end else Deactivation.MID_SERVE
    else:
        return
    if balance.unnoted_cents:
        pointer = SalePointer(auction_id, sale.user_id, balance.invoice_id)
        disputes.report_missing_note(run.wiring, pointer, balance.unnoted_cents)
    decided_at = utc_now() if ran_to_its_end else at
    atomically(store, partial(keep, DeactivationRecord(dispute.id, effect, decided_at)))


def keep_one_auction_a_day(run: RestoreRun, auction: Auction, sagas: list[Execution]) -> None:
    """The day may have been sold again while its record was missing. The later sale stands."""
    day_key, auction_id = keys.auction_of_day(auction.day), auction.auction_id

    def decide(tx: Transaction) -> str | None:
        if cancelled_at := (tx.get(keys.slot(auction_id)) or Slot()).cancelled_at:
            cancellation.store_cancellation(run.wiring, tx, auction, cancelled_at)
            return None
        holder = tx.get(keys.auction(advance(tx, day_key, auction_id)))
        if holder is None or holder.auction_id == auction_id or holder.day != auction.day:
            return None
        lost = kept_off(Activated.ACTIVATE_FAILED, "another auction has sold the day")
        is_new = [keep_activation(tx, auction_id, saga.saga_id, lost) for saga in sagas]
        return holder.auction_id if any(is_new) else None

    if other := atomically(run.wiring.store, decide):
        run.report.remarks.add(f"{other} has sold {auction.day} again, so {auction_id} is repaid.")
