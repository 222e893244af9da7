"""Bringing a day's public row in line with the decisions in the ledger.

A repair commits only if the row, the slot and the revocation are still as they were read. ACTIVATE,
DEACTIVATE and a revocation each write one of those, so a repair comes wholly before or after them.
"""

from dataclasses import replace
from datetime import date, datetime
from enum import Enum, auto

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain import audit
from spotlight.domain.calendar import utc_now
from spotlight.domain.cases import CaseDetails, CaseKind, case_id
from spotlight.domain.names import NO_AUCTION
from spotlight.domain.sale import Sale
from spotlight.domain.slot import Deactivation, DeliveryStatus, Revocation, SpotlightRow
from spotlight.services import downtime, sales
from spotlight.services.balances import delivery_of
from spotlight.wiring import Wiring


class _Repair(Enum):
    DONE = auto()
    HALF_DONE = auto()
    LEFT_DOWN = auto()


def repair_row(wiring: Wiring, day: date, wrong_since: datetime) -> bool:
    """False if an ad that should be up is left down. `wrong_since` dates whatever is found."""
    row_key = keys.spotlight_row(day)
    stray_case_id = case_id(CaseKind.CHANGED_IN_STRIPE, row_key.pk)

    def decide(tx: Transaction) -> _Repair:
        tx.prefetch(row_key, keys.auction_of_day(day), keys.case(stray_case_id))
        row, shown = tx.get(row_key), downtime.shown_sale(tx, day)
        if not shown and row and row.creative:
            return _remove_or_report(wiring, tx, replace(row, day=day), row.creative.id)
        wiring.cases.resolve(tx, stray_case_id)
        if not shown:
            return _Repair.DONE
        sale, shown_at = shown
        return _follow_decisions(wiring, tx, sale, row, max(wrong_since, shown_at))

    while (result := atomically(wiring.store, decide)) is _Repair.HALF_DONE:
        pass
    return result is _Repair.DONE


def _follow_decisions(
    wiring: Wiring, tx: Transaction, sale: Sale, row: SpotlightRow | None, wrong_since: datetime
) -> _Repair:
    ad = SpotlightRow(sale.day, sale.auction_id, sale.bid.creative, sale.invoice_id)
    pull, now = _reason_to_pull(wiring, tx, sale), utc_now()
    if row == ad and not pull:
        return _Repair.DONE
    outage = audit.AdMissed(wrong_since, now, "its row was missing or wrong")
    was_missed = row != ad and wrong_since < now
    if row and row.creative:
        _take_down(wiring, tx, ad)
    if pull:
        _record_pull(wiring, tx, sale, pull, outage if was_missed else None)
        return _Repair.DONE
    if row and row.creative:
        # DEACTIVATE writes neither row nor slot while another ad is up, so that one goes first.
        return _Repair.HALF_DONE
    if wiring.pause.current():
        # The ledger may be in the middle of a restore, and not know of a chargeback yet.
        return _Repair.LEFT_DOWN
    wiring.logger.warning("putting the ad back", day=str(sale.day))
    tx.put(keys.spotlight_row(sale.day), ad)
    if was_missed:
        downtime.record_outage(wiring, tx, sale, outage)
    return _Repair.DONE


def _reason_to_pull(wiring: Wiring, tx: Transaction, sale: Sale) -> audit.Pulled | None:
    if revocation := _revocation_of(tx, sale.bid.creative.id):
        return audit.Pulled.for_revocation(revocation.by)
    # Either record is enough, since the other may have been lost.
    dispute_ids = [each.dispute_id for each in downtime.chargebacks_in_slot(wiring, sale)]
    decisions = wiring.store.list(keys.deactivation(sale.auction_id))
    dispute_ids += [d.dispute_id for d in decisions if d.effect is Deactivation.MID_SERVE]
    return audit.Pulled.for_chargeback(dispute_ids[0]) if dispute_ids else None


def _revocation_of(tx: Transaction, creative_id: str) -> Revocation | None:
    """It shares the rows' table, so it can be lost with them. The audit log brings it back."""
    key = keys.revocation(creative_id)
    logged_key = keys.audit_event(NO_AUCTION, f"{audit.Revoked.type}/{creative_id}")
    tx.prefetch(key, logged_key)
    logged = tx.get(logged_key)
    if tx.get(key) is None and logged and isinstance(said := logged.details, audit.Revoked):
        tx.put(key, Revocation(creative_id, logged.at, said.by, said.reason))
    return tx.get(key)


def _record_pull(
    wiring: Wiring, tx: Transaction, sale: Sale, pull: audit.Pulled, outage: audit.AdMissed | None
) -> None:
    """A chargeback or a revocation that found no row to take down has recorded none."""
    if downtime.pulls_of(wiring, sale):
        return
    wiring.audit_log.record_sale(tx, sale, pull, pull.dispute_id)
    rest_of_day = downtime.pulled_at(utc_now(), sale.day, pull.reason)
    if outage:
        downtime.record_outage(wiring, tx, sale, outage, rest_of_day)
    elif not pull.dispute_id:
        downtime.report(wiring, tx, sale, rest_of_day)


def _remove_or_report(
    wiring: Wiring, tx: Transaction, row: SpotlightRow, creative_id: str
) -> _Repair:
    """For an ad that no activation accounts for. It may be the ledger that has lost something."""
    pointer = tx.get(keys.sale_pointer(row.invoice_id)) if row.invoice_id else None
    is_ruled_out = pointer and delivery_of(tx, sales.sale_at(tx, pointer)) is DeliveryStatus.NEVER
    if is_ruled_out or _revocation_of(tx, creative_id):
        _take_down(wiring, tx, row)
        return _Repair.HALF_DONE
    if not wiring.pause.current():
        subject = keys.spotlight_row(row.day).pk
        details = CaseDetails(CaseKind.CHANGED_IN_STRIPE, subject, None, detail=creative_id)
        wiring.cases.open(tx, details)
    return _Repair.DONE


def _take_down(wiring: Wiring, tx: Transaction, row: SpotlightRow) -> None:
    wiring.logger.warning("taking down an ad that must not be up", day=str(row.day))
    tx.put(keys.spotlight_row(row.day), SpotlightRow(row.day, row.auction_id))
