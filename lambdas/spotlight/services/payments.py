"""Whether a bidder has paid, and the payment window in which they still can."""

import math
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain import audit, reasons
from spotlight.domain.audit import AuditEvent
from spotlight.domain.calendar import payment_deadline, slot_end, timestamp, utc_now
from spotlight.domain.errors import require
from spotlight.domain.invoice import Invoice
from spotlight.domain.jobs import JobKind
from spotlight.domain.outcomes import PaymentOutcome
from spotlight.domain.reasons import Explanation
from spotlight.domain.sale import Sale
from spotlight.domain.slot import Slot
from spotlight.services import charging, invoicing, sales, voiding
from spotlight.services.bidders import reason_to_stop
from spotlight.wiring import Wiring

# The saga voids at the deadline; the sweep steps in only if it has not.
_SWEEP_GRACE = timedelta(minutes=5)
_POLL = timedelta(minutes=15)


class PaymentProgress(NamedTuple):
    outcome: PaymentOutcome
    invoice_id: str
    reason: Explanation | str | None = None
    wait_seconds: int | None = None


def collect(wiring: Wiring, sale: Sale) -> PaymentProgress:
    sale, invoice = _read(wiring, sale)
    if sale.payment_deadline:
        return _progress(wiring, sale, invoice)
    if ended := _ending(wiring, sale, invoice):
        return ended
    if not invoice.is_payment_under_way:
        reader = Snapshot(wiring.store)
        if reason := reason_to_stop(reader, sale.auction_id, sale.saga_id, sale.day):
            return PaymentProgress(PaymentOutcome.UNPAID, invoice.id, reason)
        invoice, decline = charging.charge(wiring, sale, invoice)
        if decline:
            return PaymentProgress(PaymentOutcome.UNPAID, invoice.id, decline)
    if invoice.is_payable:
        sale = _open_window(wiring, sale, invoice, deadline_from(wiring, sale, utc_now()))
    return _progress(wiring, sale, invoice)


def wait_for(wiring: Wiring, sale: Sale, task_token: str) -> None:
    """The token first, then the facts: whatever ends the wait is seen here or finds the token."""
    token_key = keys.task_token(sale.auction_id, sale.user_id)
    atomically(wiring.store, lambda tx: tx.put(token_key, task_token, slot_end(sale.day)))
    sale, invoice = _read(wiring, sale)
    if _ending(wiring, sale, invoice) or _lacks_link(sale, invoice):
        wiring.step_functions.wake(task_token)


def check(wiring: Wiring, sale: Sale) -> PaymentProgress:
    sale, invoice = _read(wiring, sale)
    if invoice.is_payable and invoice.is_payment_in_flight:
        voiding.report_if_stuck(wiring, sale, invoice)
    return _progress(wiring, sale, invoice)


def _read(wiring: Wiring, sale: Sale) -> tuple[Sale, Invoice]:
    sale, invoice = invoicing.current_invoice(wiring, sale)
    return sale, require(invoice, f"invoice for {sale.user_id} in Stripe")


def _ending(wiring: Wiring, sale: Sale, invoice: Invoice) -> PaymentProgress | None:
    """None for as long as this bidder can still win by paying."""
    reason = invoice.reason_not_to_win(sale)
    if invoice.is_written_off and sale.payment_deadline and utc_now() < sale.payment_deadline:
        # Another run is ending the window early, and has not recorded why yet.
        reason = _obstacle(wiring, sale) or reasons.CHARGED_BACK
    if invoice.status == "paid" and not reason:
        return PaymentProgress(PaymentOutcome.PAID, invoice.id)
    reason = reason or _obstacle(wiring, sale)
    return PaymentProgress(PaymentOutcome.UNPAID, invoice.id, reason) if reason else None


def _obstacle(wiring: Wiring, sale: Sale) -> Explanation | None:
    reader, revocation = Snapshot(wiring.store), keys.revocation(sale.bid.creative.id)
    reader.prefetch(revocation, keys.slot(sale.auction_id))
    if (reader.get(keys.slot(sale.auction_id)) or Slot()).cancelled_at:
        return reasons.CANCELLED
    return reasons.CREATIVE_REVOKED if reader.get(revocation) else None


def _progress(wiring: Wiring, sale: Sale, invoice: Invoice) -> PaymentProgress:
    if ended := _ending(wiring, sale, invoice):
        return ended
    now = utc_now()
    # A sale that a restore has rebuilt has lost its deadline, and its bidder must not pay for that.
    until = sale.payment_deadline or deadline_from(wiring, sale, invoice.issued_at or now)
    if until <= now:
        return PaymentProgress(PaymentOutcome.UNPAID, invoice.id, reasons.NOT_PAID_IN_TIME)
    if _lacks_link(sale, invoice):
        _open_window(wiring, sale, invoice, until)
    if invoice.is_payment_in_flight:
        # No event that we take says that it has failed, or that it is time to report it as stuck.
        until = min(until, now + _POLL)
    waiting_for = "the bank" if invoice.is_payment_in_flight else "3-D Secure"
    seconds = math.ceil((until - now).total_seconds())
    return PaymentProgress(
        PaymentOutcome.WAITING, invoice.id, f"waiting for {waiting_for}", seconds
    )


def _lacks_link(sale: Sale, invoice: Invoice) -> bool:
    """A revision has a link of its own, and none is sent while a payment is in flight."""
    return sale.linked_invoice_id != invoice.id and not invoice.is_payment_in_flight


def _open_window(wiring: Wiring, sale: Sale, invoice: Invoice, deadline: datetime) -> Sale:
    """The clock starts only once the link is out, so that an outage of ours costs no rank."""
    if sends_link := _lacks_link(sale, invoice):
        subject = f"{sale.user_id}/{invoice.id}" if invoice.revises else sale.user_id
        publish_link(wiring, sale, invoice, deadline, subject)

    def decide(tx: Transaction) -> Sale:
        stored = tx.require(sales.key_of(sale))
        if stored.is_closed:
            return stored
        until = stored.payment_deadline or deadline
        linked_id = invoice.id if sends_link else stored.linked_invoice_id
        linked = replace(stored, payment_deadline=until, linked_invoice_id=linked_id)
        tx.put(sales.key_of(sale), linked)
        if linked_id != stored.linked_invoice_id and wiring.settings.sends_mail:
            wiring.jobs.enqueue(tx, JobKind.MAIL_LINK, invoice.id, sale.auction_id)
        if stored.payment_deadline is None:
            wiring.jobs.schedule(tx, sales.closing_job(sale, deadline + _SWEEP_GRACE))
            waiting = audit.AwaitingPayment(invoice.payment_status, timestamp(deadline))
            wiring.audit_log.record_sale(tx, stored, waiting)
        return linked

    return atomically(wiring.store, decide)


def deadline_from(wiring: Wiring, sale: Sale, start: datetime) -> datetime:
    return payment_deadline(sale.day, start, timedelta(hours=wiring.settings.payment_window_hours))


def publish_link(
    wiring: Wiring, sale: Sale, invoice: Invoice, deadline: datetime, subject: str
) -> None:
    """Not through the job queue: the link is a credential, and is stored nowhere."""
    link = audit.PaymentLink(invoice.remaining_cents, timestamp(deadline), invoice.payment_link)
    wiring.event_bus.publish(replace(AuditEvent.of_sale(sale, link, utc_now()), subject=subject))


def extend_window(wiring: Wiring, tx: Transaction, sale: Sale, deadline: datetime) -> None:
    """The saga still wakes at the earlier deadline, finds this one, and waits on."""
    stored = tx.require(sales.key_of(sale))
    if not stored.is_closed and stored.payment_deadline and stored.payment_deadline < deadline:
        tx.put(sales.key_of(sale), replace(stored, payment_deadline=deadline))
        wiring.jobs.schedule(tx, sales.closing_job(sale, deadline + _SWEEP_GRACE))
