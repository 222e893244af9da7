"""What a chargeback does to the slot: a marker, a reclaim, or the house ad at once."""

from dataclasses import replace

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain import audit
from spotlight.domain.audit import AuditDetails
from spotlight.domain.calendar import utc_now
from spotlight.domain.dispute import DeactivationRecord
from spotlight.domain.execution import Execution
from spotlight.domain.names import dispute_saga_id
from spotlight.domain.sale import Sale, SalePointer
from spotlight.domain.slot import Deactivation, Marker, Slot, SpotlightRow, decide_deactivation
from spotlight.services import sagas, sales
from spotlight.wiring import Wiring


def deactivate(
    wiring: Wiring, pointer: SalePointer, dispute_id: str, amount_cents: int | None
) -> Deactivation:
    auction_key, slot_key = keys.auction(pointer.auction_id), keys.slot(pointer.auction_id)
    record_key = keys.deactivation(pointer.auction_id, dispute_id)

    def decide(tx: Transaction) -> Deactivation:
        # The day is not known yet, but an ad that must come down at once is today's.
        today_key = keys.spotlight_row(utc_now().date())
        tx.prefetch(auction_key, slot_key, record_key, today_key, sales.key_of(pointer))
        # As it is now: a bidder who has just been passed over has no slot to reclaim.
        sale = sales.sale_at(tx, pointer)
        row = tx.get(keys.spotlight_row(sale.day))
        record, slot, now = tx.get(record_key), tx.get(slot_key) or Slot(), utc_now()
        effect = decide_deactivation(
            record.effect if record else None,
            slot,
            row,
            sale,
            bidder_count=tx.require(auction_key).bidder_count,
            now=now,
        )
        if record is None:
            tx.put(record_key, DeactivationRecord(dispute_id, effect, now))
            _carry_out(wiring, tx, sale, slot, audit.ChargedBack(dispute_id, effect, amount_cents))
        return effect

    return atomically(wiring.store, decide)


def _carry_out(
    wiring: Wiring, tx: Transaction, sale: Sale, slot: Slot, chargeback: audit.ChargedBack
) -> None:
    dispute_id, effect = chargeback.dispute_id, chargeback.effect

    def record(details: AuditDetails) -> None:
        saga_id = dispute_saga_id(dispute_id)
        wiring.audit_log.record_sale(tx, sale, details, dispute_id, saga_id=saga_id)

    record(chargeback)
    if effect is Deactivation.MID_SERVE:
        tx.put(keys.spotlight_row(sale.day), SpotlightRow(sale.day, sale.auction_id))
        record(audit.Pulled.for_chargeback(dispute_id))
    elif effect is Deactivation.RESPAWN:
        tx.put(keys.slot(sale.auction_id), replace(slot, marker=Marker(sale.user_id)))
        reclaim = Execution.of_reclaim(sale.auction_id, dispute_id)
        sagas.add(wiring, tx, reclaim, first_rank=sale.rank + 1)
    elif effect is Deactivation.SLOT_CLOSED:
        tx.put(keys.slot(sale.auction_id), replace(slot, marker=Marker()))
