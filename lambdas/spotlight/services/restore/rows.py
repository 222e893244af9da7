"""The public rows. The route trusts today's, so an ad goes up only if nothing forbids it."""

from contextlib import suppress
from datetime import date, datetime
from functools import partial

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.backups import DAMAGE, readable
from spotlight.adapters.dynamodb.keys import Key
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain import audit
from spotlight.domain.auction import Auction
from spotlight.domain.calendar import DAY, HOUR, slot_end, utc_now
from spotlight.domain.dispute import Dispute
from spotlight.domain.names import NO_AUCTION
from spotlight.domain.sale import Sale, SaleStatus
from spotlight.domain.settling import Settlement
from spotlight.domain.slot import Deactivation, DeliveryStatus, Revocation, Slot, SpotlightRow
from spotlight.services import downtime
from spotlight.services.balances import read_balance
from spotlight.services.restore.rules import advance
from spotlight.services.restore.run import RestoreRun


def withdrawn_at(chargeback: Dispute) -> datetime:
    withdrawals = (each for each in chargeback.balance_transactions if each.amount_cents < 0)
    return min(each.created_at or chargeback.created_at for each in withdrawals)


def keep_revocation(tx: Transaction, revocation: Revocation) -> None:
    advance(tx, keys.revocation(revocation.creative_id), revocation)
    for key in _current_rows():
        if (row := tx.get(key)) and row.creative and row.creative.id == revocation.creative_id:
            tx.put(key, SpotlightRow(row.day, row.auction_id))


def take_down_forbidden_ad(run: RestoreRun) -> None:
    """Before all else and without the ledger: the damage may have let an ad up, or kept it up."""

    def decide(key: Key[SpotlightRow], tx: Transaction) -> None:
        row = tx.get(key)
        if not (row and row.creative and row.invoice_id):
            return
        if _is_revoked_anywhere(run, row.creative.id) or _is_charged_back(run, row.invoice_id):
            tx.put(key, SpotlightRow(row.day, row.auction_id))

    for key in _current_rows():
        with suppress(*DAMAGE):  # The route serves no unreadable row, and the next step names it.
            atomically(run.wiring.store, partial(decide, key))


def _current_rows() -> list[Key[SpotlightRow]]:
    return [keys.spotlight_row(utc_now().date() + days * DAY) for days in (0, 1)]


def _is_revoked_anywhere(run: RestoreRun, creative_id: str) -> bool:
    event = keys.audit_event(NO_AUCTION, f"{audit.Revoked.type}/{creative_id}")
    return any(
        store.read(key)
        for store in (run.wiring.store, run.copies)
        for key in (keys.revocation(creative_id), event)
        if key.table in store.tables
    )


def _is_charged_back(run: RestoreRun, invoice_id: str) -> bool:
    balance = run.wiring.balances.read(invoice_id, Settlement(), DeliveryStatus.SHOWN)
    return any(dispute.is_chargeback for dispute in balance.disputes)


def has_held_ad(run: RestoreRun, sale: Sale) -> bool:
    found = run.wiring.store.get(keys.spotlight_row(sale.day)), _saved_row(run, sale.day)
    return any(row and row.invoice_id == sale.invoice_id for row in found)


def _saved_row(run: RestoreRun, day: date) -> SpotlightRow | None:
    key = keys.spotlight_row(day)
    return readable(key, run.copies.read(key)) if key.table in run.copies.tables else None


def recover_row(run: RestoreRun, auction: Auction) -> None:
    """From the ledger, which is whole by now, and not from the copy's row."""
    store, auction_id, day = run.wiring.store, auction.auction_id, auction.day
    key, house = keys.spotlight_row(day), SpotlightRow(day, auction_id)
    winners = [each for each in store.list(keys.sale(auction_id)) if each.status is SaleStatus.WON]

    def decide(tx: Transaction) -> None:
        # Read before Stripe is, so that a DEACTIVATE in between has all this decided again.
        row, slot = tx.get(key), tx.get(keys.slot(auction_id)) or Slot()
        shown = {
            sale: decided.shown_at
            for sale in winners
            if (decided := slot.activations.get(sale.saga_id)) and decided.shown_at
        }
        forbidden = [sale for sale, at in shown.items() if _is_pulled(run, tx, sale, at)]
        due = next((sale for sale in shown if sale not in forbidden), None)
        if row and row.invoice_id:
            is_free = any(sale.invoice_id == row.invoice_id for sale in forbidden)
        else:
            # A house row that nothing explains is all that is left of a pull.
            is_free = row != house or bool(forbidden)
        if due and is_free:
            tx.put(key, SpotlightRow(day, auction_id, due.bid.creative, due.invoice_id))
            _record_outage(run, tx, due)
        elif forbidden and is_free and row != house:
            tx.put(key, house)

    atomically(store, decide)


def _is_pulled(run: RestoreRun, tx: Transaction, sale: Sale, shown_at: datetime) -> bool:
    """Whether the ad must not be in its row. A pull that the trail lacks is recorded."""
    end, log = slot_end(sale.day), run.wiring.audit_log
    if any(
        each.invoice_id == sale.invoice_id for each in log.events(sale.auction_id, audit.Pulled)
    ):
        return True
    if revocation := tx.get(keys.revocation(sale.bid.creative.id)):
        if revocation.revoked_at >= end:
            # The route hides it on a past day. The row may stay as history, but is not written.
            return not tx.get(keys.spotlight_row(sale.day))
        at = revocation.revoked_at if revocation.revoked_at > shown_at else min(utc_now(), end)
        run.record_past(tx, sale, audit.Pulled.for_revocation(revocation.by), sale.user_id, at)
        downtime.report(run.wiring, tx, sale, downtime.pulled_at(at, sale.day, "revoked"))
        return True
    decisions = run.wiring.store.list(keys.deactivation(sale.auction_id))
    if end < run.horizon and not decisions:
        return False
    too_late = {each.dispute_id for each in decisions if each.effect is Deactivation.POST_SERVE}
    for dispute in read_balance(run.wiring, sale).disputes:
        if dispute.is_chargeback and dispute.id not in too_late and withdrawn_at(dispute) < end:
            at = max(withdrawn_at(dispute), shown_at)
            run.record_past(tx, sale, audit.Pulled.for_chargeback(dispute.id), dispute.id, at)
            return True
    return False


def _record_outage(run: RestoreRun, tx: Transaction, sale: Sale) -> None:
    """The copy is from just before the damage, so an ad that it holds has been off since then."""
    saved, until = _saved_row(run, sale.day), min(utc_now(), slot_end(sale.day))
    if saved and saved.invoice_id == sale.invoice_id and until - run.as_of > HOUR:
        outage = audit.AdMissed(run.as_of, until, "its row was lost")
        downtime.record_outage(run.wiring, tx, sale, outage)
