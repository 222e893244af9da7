"""What we know of the times in which a paid ad was not up, and the case that prices them."""

from datetime import date, datetime

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import Transaction
from spotlight.domain import audit
from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.calendar import HOUR, slot_end, slot_start, timestamp
from spotlight.domain.cases import Case, CaseDetails, CaseKind
from spotlight.domain.downtime import Downtime, worth_cents
from spotlight.domain.errors import require
from spotlight.domain.sale import Sale
from spotlight.domain.slot import Deactivation, Slot
from spotlight.services.balances import settlement_of
from spotlight.wiring import Wiring


def shown_sale(reader: Snapshot, day: date) -> tuple[Sale, datetime] | None:
    """The sale whose ad went live on this day, and when."""
    if (auction_id := reader.get(keys.auction_of_day(day))) is None:
        return None
    for saga_id, activation in (reader.get(keys.slot(auction_id)) or Slot()).activations.items():
        if activation.shown_at and (won := reader.get(keys.won_slot(auction_id, saga_id))):
            sale = reader.require(keys.sale(auction_id, won.user_id))
            # A damaged sale must not be taken for proof that the right ad is the wrong one.
            return (sale, activation.shown_at) if sale.invoice_id == won.invoice_id else None
    return None


def downtime_of(wiring: Wiring, sale: Sale, shown_at: datetime) -> list[Downtime]:
    """A late start, a pull, and any outage that the sweep has recorded."""
    start, end, log = slot_start(sale.day), slot_end(sale.day), wiring.audit_log
    found = [Downtime(start, shown_at, f"it went live at {shown_at:%H:%M} UTC")]
    found += (pulled_at(pull.at, sale.day, pull.details.reason) for pull in pulls_of(wiring, sale))
    for outage in log.events(sale.auction_id, audit.AdMissed, f"{sale.invoice_id}/"):
        since, until = outage.details.since, outage.details.until
        found.append(Downtime(since, until, _outage_in_words(outage.details)))
    return [each for each in found if each.since < min(each.until, end)]


def pulls_of(wiring: Wiring, sale: Sale) -> list[audit.AuditEvent[audit.Pulled]]:
    pulls = wiring.audit_log.events(sale.auction_id, audit.Pulled)
    return [pull for pull in pulls if pull.invoice_id == sale.invoice_id]


def pulled_at(at: datetime, day: date, reason: str) -> Downtime:
    how = "revoked" if reason == "revoked" else "taken down for a chargeback"
    return Downtime(at, slot_end(day), f"it was {how} at {at:%H:%M} UTC")


def chargebacks_in_slot(wiring: Wiring, sale: Sale) -> list[audit.ChargedBack]:
    return [
        event.details
        for event in wiring.audit_log.events(sale.auction_id, audit.ChargedBack)
        if event.invoice_id == sale.invoice_id
        and event.details.effect is not Deactivation.POST_SERVE
    ]


def record_outage(
    wiring: Wiring, tx: Transaction, sale: Sale, outage: audit.AdMissed, *new: Downtime
) -> None:
    """Recording one with the same start again extends it."""
    wiring.audit_log.record_sale(tx, sale, outage, f"{sale.invoice_id}/{timestamp(outage.since)}")
    # After a chargeback there is nothing to refund. Settling reports it if the money comes back.
    if not chargebacks_in_slot(wiring, sale):
        missed = Downtime(outage.since, outage.until, _outage_in_words(outage))
        report(wiring, tx, sale, missed, *new)


def report(wiring: Wiring, tx: Transaction, sale: Sale, *new: Downtime) -> None:
    """Opens `short_served` for all the time missed. `new` is what `tx` has not committed yet."""
    slot = tx.get(keys.slot(sale.auction_id)) or Slot()
    shown_at = require(slot.activations[sale.saga_id].shown_at, "time at which the ad went live")
    late = shown_at > slot_start(sale.day) + HOUR
    stored = downtime_of(wiring, sale, shown_at if late else slot_start(sale.day))
    missed = list({each.since: each for each in (*stored, *new)}.values())
    invoice_id, gross_cents = sale.require_invoice_id(), _billed_cents(wiring, sale)
    details = CaseDetails(
        CaseKind.SHORT_SERVED,
        invoice_id,
        sale.auction_id,
        worth_cents(sale.day, missed, gross_cents),
        detail=", and ".join(each.reason for each in sorted(missed))[:600],
        invoice_id=invoice_id,
    )
    if missed:
        wiring.cases.open(tx, details)


def _billed_cents(wiring: Wiring, sale: Sale) -> int:
    """A note that returned no money was taken off the invoice before it was paid."""
    events = wiring.audit_log.events(sale.auction_id, audit.Credited)
    voided = settlement_of(Snapshot(wiring.store), sale).voided_note_ids
    own = (each for each in events if each.invoice_id == sale.invoice_id)
    notes = (each.details for each in own if each.subject not in voided)
    unpaid = (n for n in notes if not (n.out_of_band_cents or n.refunded_cents or n.credit_cents))
    total_cents = sale.total_cents or sale.bid.amount_cents
    return max(0, total_cents - sum(each.amount_cents for each in unpaid))


def _outage_in_words(outage: audit.AdMissed) -> str:
    return f"{outage.reason} from {outage.since:%H:%M} to {outage.until:%H:%M} UTC"


def left_to_refund(wiring: Wiring, sale: Sale, balance: InvoiceBalance, case: Case) -> int:
    """What `short_served` names, less all that has gone back or is going since it first opened."""
    log, auction_id = wiring.audit_log, sale.auction_id
    openings = log.events(auction_id, audit.CaseOpened, f"{case.id}#")
    since = min((each.at for each in openings), default=case.opened_at)

    def before(kind: type[audit.Refunded | audit.RefundFailed | audit.Repaid]) -> int:
        own = (e for e in log.events(auction_id, kind) if e.invoice_id == sale.invoice_id)
        return sum(each.details.amount_cents for each in own if each.at < since)

    earlier_cents = max(0, before(audit.Refunded) - before(audit.RefundFailed)) + before(
        audit.Repaid
    )
    given_cents = max(0, balance.returned_cents + balance.not_ours_cents - earlier_cents)
    return max(0, case.details.amount_cents - given_cents)
