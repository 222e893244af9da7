"""Recording what has become of a sale. Any run may report what it saw, in any order."""

from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import datetime

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.adapters.stripe.api import if_key_is_spent
from spotlight.domain import audit
from spotlight.domain.calendar import slot_end, slot_start, utc_now
from spotlight.domain.cases import CaseKind, case_id
from spotlight.domain.errors import TryAgain
from spotlight.domain.invoice import Invoice
from spotlight.domain.jobs import Job, JobKind
from spotlight.domain.reasons import Explanation
from spotlight.domain.sale import Progress, Sale, SalePointer, SaleStatus, WonSlot
from spotlight.domain.slot import Slot
from spotlight.services import archiving, environment
from spotlight.services.bidders import bid_at
from spotlight.services.invoice_records import (
    file_closed_invoice,
    file_invoice,
    point_to,
    report_if_link_was_not_sent,
    resolve_draft_case,
    resolve_payment_cases,
)
from spotlight.wiring import Wiring


def key_of(sale: Sale | SalePointer) -> keys.Key[Sale]:
    return keys.sale(sale.auction_id, sale.user_id)


def closing_job(sale: Sale, due_at: datetime) -> Job:
    """The sweep's duty to end this sale, should its saga not."""
    return Job(JobKind.CLOSE_SALE, sale.user_id, sale.auction_id, due_at)


def cancel_closing_job(wiring: Wiring, tx: Transaction, sale: Sale) -> None:
    """With the job goes its case, in case the sweep had been failing at it."""
    job_id = closing_job(sale, utc_now()).id
    tx.delete(keys.job(job_id))
    wiring.cases.resolve(tx, case_id(CaseKind.SAGA_FAILED, job_id))


def awaiting_their_day(wiring: Wiring, creative_id: str) -> list[Sale]:
    """A sale has a job to close it until its ad goes live, so the jobs lead to all of them."""
    closing = (job for job in wiring.jobs.pending() if job.kind is JobKind.CLOSE_SALE)
    found = (wiring.store.require(keys.sale(job.auction_id, job.subject)) for job in closing)
    return [sale for sale in found if sale.bid.creative.id == creative_id]


def sale_at(reader: Snapshot, pointer: SalePointer) -> Sale:
    return reader.require(key_of(pointer)).on_invoice(pointer.invoice_id)


def new_keys_on_failure(wiring: Wiring, sale: Sale) -> AbstractContextManager[None]:
    """For writes that the invoice's own state keeps from happening twice."""

    def renew(tx: Transaction) -> None:
        stored = tx.require(key_of(sale))
        if stored.key_generation == sale.key_generation:
            tx.put(key_of(sale), replace(stored, key_generation=sale.key_generation + 1))

    return if_key_is_spent(lambda _: atomically(wiring.store, renew))


def claim(wiring: Wiring, tx: Transaction, auction_id: str, turn: Progress) -> Sale:
    """The caller has found, in `tx`, that this bidder has no sale yet."""
    auction = tx.require(keys.auction(auction_id))
    sale = Sale(
        auction_id,
        turn.saga_id,
        auction.day,
        turn.rank,
        bid_at(tx, auction_id, turn.rank),
        currency=auction.currency,
        is_taxed=wiring.settings.tax,
    )
    tx.put(key_of(sale), sale)
    tx.put(keys.user_sale(sale.user_id, sale.day, sale.auction_id), sale.auction_id)
    wiring.jobs.schedule(tx, closing_job(sale, slot_start(sale.day)))
    return sale


def attach_invoice(wiring: Wiring, sale: Sale, invoice_id: str | None) -> Sale:
    """Only the draft stored here is ever finalized, however many a race may have made."""

    def decide(tx: Transaction) -> Sale:
        stored = tx.require(key_of(sale))
        if stored.invoice_id == invoice_id:
            return stored
        is_free = stored.status is SaleStatus.CLAIMED and invoice_id not in stored.other_invoice_ids
        if stored.invoice_id != sale.invoice_id or not is_free:
            raise TryAgain(f"the invoice of {sale.user_id} is not the one that we read")
        # The old key would only replay the making of a draft that is deleted now.
        generation = stored.key_generation + (invoice_id is None)
        attached = replace(stored, invoice_id=invoice_id, key_generation=generation)
        tx.put(key_of(sale), attached)
        point_to(tx, attached, invoice_id)
        return attached

    return atomically(wiring.store, decide)


def record_invoice(wiring: Wiring, sale: Sale, invoice: Invoice) -> None:
    def decide(tx: Transaction) -> None:
        tx.prefetch(key_of(sale), keys.environment())
        stored = tx.require(key_of(sale))
        if stored.status is not SaleStatus.CLAIMED:
            return
        invoiced = replace(stored, status=SaleStatus.INVOICED, total_cents=invoice.total_cents)
        tx.put(key_of(sale), invoiced)
        environment.bind_account(wiring, tx, invoice)
        file_invoice(wiring, tx, stored, invoice)
        resolve_draft_case(wiring, tx, stored)
        wiring.audit_log.record_sale(
            tx, stored, audit.Invoiced(invoice.number, invoice.total_cents)
        )

    if sale.status is SaleStatus.CLAIMED:
        atomically(wiring.store, decide)


def record_revision(wiring: Wiring, sale: Sale, voided: Invoice, revision: Invoice) -> Sale:
    """The revision becomes the sale's invoice, unless the sale has moved on."""

    def decide(tx: Transaction) -> Sale:
        stored = tx.require(key_of(sale))
        is_taken = revision.id in stored.other_invoice_ids
        if stored.is_closed or stored.invoice_id != voided.id or is_taken:
            return stored
        revised = replace(
            stored,
            invoice_id=revision.id,
            total_cents=revision.total_cents,
            other_invoice_ids=(*stored.other_invoice_ids, voided.id),
        )
        tx.put(key_of(sale), revised)
        file_closed_invoice(wiring, tx, revised, voided)
        file_invoice(wiring, tx, revised, revision)
        invoiced = audit.Invoiced(revision.number, revision.total_cents)
        wiring.audit_log.record_sale(tx, revised, invoiced, f"{sale.user_id}/{revision.id}")
        return revised

    record_invoice(wiring, sale, voided)
    return atomically(wiring.store, decide)


def record_win(wiring: Wiring, sale: Sale) -> None:
    """Only after reading an invoice that wins."""

    def decide(tx: Transaction) -> None:
        revocation_key = keys.revocation(sale.bid.creative.id)
        tx.prefetch(key_of(sale), keys.slot(sale.auction_id), revocation_key)
        stored = tx.require(key_of(sale))
        if stored.is_closed:
            return
        settlement = tx.get(keys.settlement(stored.auction_id, stored.require_invoice_id()))
        if (tx.get(keys.slot(sale.auction_id)) or Slot()).cancelled_at:
            wiring.jobs.run_now(tx, Job.to_settle(stored, utc_now()))
        elif settlement:
            # Money went back while the invoice was still open, when it could get no note.
            wiring.jobs.schedule(tx, Job.to_settle(stored, utc_now()))
        if settlement or tx.get(revocation_key):
            # Either came while there was no winner to withdraw, so it told nobody of a lost day.
            subject = audit.NoticeKind.HOUSE_AD.about(sale.auction_id)
            wiring.jobs.enqueue(tx, JobKind.NOTICE, subject, sale.auction_id)
        cents = stored.bid.amount_cents
        won = WonSlot(stored.saga_id, stored.user_id, stored.require_invoice_id(), cents, utc_now())
        tx.put(key_of(sale), replace(stored, status=SaleStatus.WON))
        tx.put(keys.won_slot(stored.auction_id, stored.saga_id), won)
        resolve_payment_cases(wiring, tx, won.invoice_id)
        wiring.jobs.schedule(tx, closing_job(stored, slot_end(stored.day)))
        wiring.audit_log.record_sale(tx, stored, audit.Won(cents))
        archiving.ask_for_e_invoice(wiring, tx, stored)

    atomically(wiring.store, decide)


def pass_over(wiring: Wiring, sale: Sale, closed: Invoice | None, reason: Explanation) -> None:
    """Only after reading that the invoice can no longer be paid, or finding that there is none."""

    def decide(tx: Transaction) -> None:
        stored = tx.require(key_of(sale))
        if stored.is_closed:
            return
        if stored.invoice_id != (closed.id if closed else None):
            raise TryAgain("another run has just drafted this bidder's invoice")
        tx.put(key_of(sale), replace(stored, status=SaleStatus.PASSED_OVER))
        tx.put(keys.progress(sale.auction_id, sale.saga_id), Progress(sale.saga_id, sale.rank + 1))
        cancel_closing_job(wiring, tx, sale)
        if closed:
            file_closed_invoice(wiring, tx, stored, closed)
        resolve_draft_case(wiring, tx, stored)
        why = report_if_link_was_not_sent(wiring, tx, stored, reason)
        wiring.audit_log.record_sale(tx, stored, audit.Declined(why.text, why.code))

    atomically(wiring.store, decide)
