"""What a day's public row will show: the winner's ad, or the house ad."""

from dataclasses import replace
from datetime import datetime

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain import audit
from spotlight.domain.calendar import HOUR, slot_end, slot_start, utc_now
from spotlight.domain.reasons import Explanation, ReasonCode
from spotlight.domain.sale import Sale
from spotlight.domain.slot import (
    Activated,
    Activation,
    DeliveryStatus,
    Slot,
    SpotlightRow,
    decide_activation,
)
from spotlight.services import downtime, sales
from spotlight.services.balances import delivery_of, settlement_of
from spotlight.wiring import Wiring


def activate(wiring: Wiring, sale: Sale) -> Activation:
    asset_gone = wiring.creatives.is_gone(sale.bid.creative.asset_key)
    return decide_slot(wiring, sale, asset_gone=asset_gone)


def decide_delivery(wiring: Wiring, sale: Sale, reader: Snapshot) -> DeliveryStatus:
    """Whether the ad ran. Once its slot is over, this decides for a saga that never got there."""
    status = delivery_of(reader, sale)
    if status is DeliveryStatus.UNDECIDED and utc_now() >= slot_end(sale.day):
        # The stored decision shuts out an ACTIVATE that is still under way.
        return DeliveryStatus.SHOWN if decide_slot(wiring, sale).shown_at else DeliveryStatus.NEVER
    return status


def decide_slot(wiring: Wiring, sale: Sale, *, asset_gone: bool = False) -> Activation:
    wiring.pause.check_ads_may_go_up()
    slot_key, revocation_key = keys.slot(sale.auction_id), keys.revocation(sale.bid.creative.id)
    settlement_key = keys.settlement(sale.auction_id, sale.require_invoice_id())

    def decide(tx: Transaction) -> Activation:
        tx.prefetch(slot_key, revocation_key, settlement_key, keys.spotlight_row(sale.day))
        slot, revoked = tx.get(slot_key) or Slot(), tx.get(revocation_key) is not None
        refunded = settlement_of(tx, sale).is_fully_repaid
        decided = decide_activation(
            slot, sale, revoked=revoked, asset_gone=asset_gone, refunded=refunded, now=utc_now()
        )
        if sale.saga_id in slot.activations:
            return decided
        tx.put(slot_key, replace(slot, activations={**slot.activations, sale.saga_id: decided}))
        if decided.shown_at:
            go_live(wiring, tx, sale, decided.shown_at)
        else:
            is_superseded = decided.outcome is Activated.SUPERSEDED
            kind = audit.Superseded if is_superseded else audit.ActivateFailed
            wiring.audit_log.record_sale(tx, sale, kind(decided.reason))
        return decided

    return atomically(wiring.store, decide)


def show_house_ad(wiring: Wiring, auction_id: str, saga_id: str, reason: Explanation) -> None:
    if reason.code is ReasonCode.RECLAIMED:
        return
    day = wiring.store.require(keys.auction(auction_id)).day

    def decide(tx: Transaction) -> None:
        tx.prefetch(keys.slot(auction_id), keys.spotlight_row(day))
        if (tx.get(keys.slot(auction_id)) or Slot()).cancelled_at:
            return  # The day may belong to another auction by now.
        # Any row that is there is either a paid ad, which must stay, or the house ad already.
        if tx.get(keys.spotlight_row(day)) is None:
            tx.put(keys.spotlight_row(day), SpotlightRow(day, auction_id))
            wiring.audit_log.record(
                tx,
                auction_id,
                saga_id,
                audit.HouseAd(reason.text, reason.code),
                saga_id=saga_id,
                day=day,
            )

    atomically(wiring.store, decide)


def go_live(wiring: Wiring, tx: Transaction, sale: Sale, shown_at: datetime) -> None:
    row = SpotlightRow(sale.day, sale.auction_id, sale.bid.creative, sale.invoice_id)
    tx.put(keys.spotlight_row(sale.day), row)
    sales.cancel_closing_job(wiring, tx, sale)
    wiring.audit_log.record_sale(tx, sale, audit.Live(sale.bid.creative.id))
    if shown_at > slot_start(sale.day) + HOUR:
        downtime.report(wiring, tx, sale)
