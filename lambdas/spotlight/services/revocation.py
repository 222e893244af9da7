"""Revoking a creative."""

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain import audit
from spotlight.domain.calendar import DAY, utc_now
from spotlight.domain.errors import require
from spotlight.domain.jobs import JobKind
from spotlight.domain.names import NO_AUCTION
from spotlight.domain.slot import Revocation, SpotlightRow
from spotlight.services import downtime, sales
from spotlight.wiring import Wiring


def revoke(wiring: Wiring, creative_id: str, by: str, reason: str) -> Revocation:
    """For good, also ahead of any bid. A repeat returns the first revocation."""
    revocation_key = keys.revocation(creative_id)

    def decide(tx: Transaction) -> Revocation:
        now = utc_now()
        # Tomorrow's too: at midnight its ad can go live between this read and the commit.
        row_keys = [keys.spotlight_row(now.date() + days * DAY) for days in (0, 1)]
        tx.prefetch(revocation_key, *row_keys)
        if known := tx.get(revocation_key):
            return known
        revocation = Revocation(creative_id, now, by, reason)
        tx.put(revocation_key, revocation)
        wiring.audit_log.record(tx, NO_AUCTION, creative_id, audit.Revoked(creative_id, by, reason))
        # Its bidder may be in their payment window, which ends with this.
        wiring.jobs.enqueue(tx, JobKind.WAKE_SAGAS, creative_id, NO_AUCTION)
        for row in map(tx.get, row_keys):
            if row and row.creative and row.creative.id == creative_id:
                _pull(wiring, tx, row, revocation)
        return revocation

    return atomically(wiring.store, decide)


def _pull(wiring: Wiring, tx: Transaction, row: SpotlightRow, revocation: Revocation) -> None:
    pointer = wiring.store.require(keys.sale_pointer(require(row.invoice_id, "invoice")))
    sale = wiring.store.require(sales.key_of(pointer))
    tx.put(keys.spotlight_row(row.day), SpotlightRow(row.day, row.auction_id))
    # One time for both, so that pricing the missed time again gives the same cents.
    at = revocation.revoked_at
    wiring.audit_log.record_sale(tx, sale, audit.Pulled.for_revocation(revocation.by), at=at)
    downtime.report(wiring, tx, sale, downtime.pulled_at(at, row.day, "revoked"))
