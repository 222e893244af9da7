"""Rebuilding sales from Stripe's invoices, so that nobody is invoiced a second time."""

import re
from dataclasses import replace
from functools import partial

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain import audit
from spotlight.domain.auction import SealedBid
from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.calendar import utc_now
from spotlight.domain.cases import CaseKind, case_id
from spotlight.domain.documents import DocumentKind, document_id
from spotlight.domain.identity import SaleIdentity
from spotlight.domain.invoice import Invoice
from spotlight.domain.jobs import Job, JobKind
from spotlight.domain.names import STRIPE_ID_PATTERN, reclaim_saga_id
from spotlight.domain.sale import Progress, Sale, SaleStatus, WonSlot
from spotlight.services import archiving, invoicing, related_invoices, sagas, sales
from spotlight.services.invoice_records import file_closed_invoice, file_invoice
from spotlight.services.restore.rules import advance
from spotlight.services.restore.run import RestoreRun


def bid_of(reader: Snapshot, auction_id: str, user_id: str) -> SealedBid | None:
    """The sale may not be back yet, and the ranking expires."""
    if sale := reader.get(keys.sale(auction_id, user_id)):
        return sale.bid
    ranked = _find_bid(reader, auction_id, user_id)
    return ranked[1] if ranked else None


def _find_bid(reader: Snapshot, auction_id: str, user_id: str) -> tuple[int, SealedBid] | None:
    """With its rank."""
    auction = reader.get(keys.auction(auction_id))
    for first in range(1, auction.bidder_count + 1 if auction else 0, keys.BIDS_PER_PAGE):
        for rank, bid in enumerate(reader.get(keys.bid_page(auction_id, first)) or (), first):
            if bid.user_id == user_id:
                return rank, bid
    return None


def claim_again(run: RestoreRun, identity: SaleIdentity) -> None:
    """Makes a lost sale again from its bid."""
    auction_id, saga_id = identity.auction_id, identity.saga_instance_id
    reclaim = re.escape(reclaim_saga_id(auction_id, "")) + STRIPE_ID_PATTERN

    def decide(tx: Transaction) -> None:
        if tx.get(keys.sale(auction_id, identity.user_id)):
            return
        if ranked := _find_bid(tx, auction_id, identity.user_id):
            sale = sales.claim(run.wiring, tx, auction_id, turn := Progress(saga_id, ranked[0]))
            # The tax setting may have changed since.
            tx.put(sales.key_of(sale), replace(sale, is_taxed=None))
            advance(tx, keys.progress(auction_id, saga_id), turn)
            run.note_loss(tx, auction_id)

    if saga_id == auction_id or re.fullmatch(reclaim, saga_id):
        atomically(run.wiring.store, decide)


def recover_sale(run: RestoreRun, sale: Sale) -> Sale:
    """Brings it as far as its invoice has come."""
    wiring, key = run.wiring, sales.key_of(sale)
    invoice = None
    if sale.invoice_id or not sale.is_closed:
        sale, invoice = invoicing.current_invoice(wiring, sale)
    if invoice and invoice.status != "draft":
        sale = atomically(wiring.store, lambda tx: _as_recorded(run, tx, sale, invoice))
        sales.record_invoice(wiring, sale, invoice)
        reason = invoice.reason_not_to_win(sale)
        if reason and not invoice.is_payable:
            sales.pass_over(wiring, sale, invoice, reason)
        elif invoice.status == "paid":
            sales.record_win(wiring, sale)
        _file(run, sale, invoice)

    def catch_up(tx: Transaction) -> Sale:
        stored = tx.require(key)
        rank = stored.rank + (stored.status is SaleStatus.PASSED_OVER)
        advance(tx, keys.progress(sale.auction_id, sale.saga_id), Progress(sale.saga_id, rank))
        return stored

    sale = atomically(wiring.store, catch_up)
    if sale.is_closed:
        sagas.wake(wiring, sale.auction_id, sale.user_id)
    return sale


def _as_recorded(run: RestoreRun, tx: Transaction, sale: Sale, invoice: Invoice) -> Sale:
    """Takes the status from the records that are left, which deciding it again would replace."""
    auction_id, saga_id, user_id = sale.auction_id, sale.saga_id, sale.user_id
    won_key, stored = keys.won_slot(auction_id, saga_id), tx.require(sales.key_of(sale))
    won, progress = tx.get(won_key), tx.get(keys.progress(auction_id, saga_id))
    win = tx.get(keys.audit_event(auction_id, f"{audit.Won.type}/{user_id}"))
    has_moved_on = progress and progress.rank > sale.rank and not invoice.is_payable
    if win or (won and won.user_id == user_id) or stored.status is SaleStatus.WON:
        status, cents = SaleStatus.WON, sale.bid.amount_cents
        if won is None:
            won = WonSlot(saga_id, user_id, invoice.id, cents, win.at if win else utc_now())
            tx.put(won_key, won)
        run.record_past(tx, sale, audit.Won(cents), user_id, won.won_at)
    elif has_moved_on or run.wiring.audit_log.has(tx, auction_id, audit.Declined, user_id):
        status = SaleStatus.PASSED_OVER
    elif run.wiring.audit_log.has(tx, auction_id, audit.Invoiced, user_id):
        status = SaleStatus.INVOICED
    else:
        return stored
    recorded = replace(stored, status=status, total_cents=invoice.total_cents)
    return advance(tx, sales.key_of(sale), recorded)


def adopt(run: RestoreRun, invoice_id: str) -> None:
    """A copy or a revision joins its sale. An invoice that has none gets a case."""
    invoice = run.wiring.invoices.read(invoice_id)
    if invoice and (sale := related_invoices.adopt(run.wiring, invoice)):
        _file(run, sale, invoice)


def _file(run: RestoreRun, sale: Sale, invoice: Invoice) -> None:
    """Whatever is missing of the invoice's pointers, documents and jobs."""
    wiring = run.wiring

    def decide(tx: Transaction) -> None:
        def lacks(kind: DocumentKind) -> bool:
            return not tx.get(keys.archived(sale.auction_id, document_id(kind, invoice.id)))

        stored = tx.require(sales.key_of(sale))
        ids = (invoice.id, *invoice.payment_intent_ids[:1])
        # A pointer from when the invoice was a draft has no number.
        pointers = (tx.get(keys.sale_pointer(each)) for each in ids)
        if lacks(DocumentKind.INVOICE) or not all(p and p.invoice_number for p in pointers):
            file_invoice(wiring, tx, stored, invoice)
        has_won = (stored.status, stored.invoice_id) == (SaleStatus.WON, invoice.id)
        if has_won and lacks(DocumentKind.INVOICE_XML):
            archiving.ask_for_e_invoice(wiring, tx, stored)
        if invoice.status == "void" and lacks(DocumentKind.VOIDING):
            file_closed_invoice(wiring, tx, stored, invoice)
        if invoice.is_payable and invoice.id != stored.invoice_id:
            job = Job(JobKind.RELATED_INVOICE, invoice.id, sale.auction_id, utc_now())
            wiring.jobs.schedule_once(tx, job)
        wiring.cases.resolve(tx, case_id(CaseKind.CHANGED_IN_STRIPE, f"{invoice.id}/unknown"))

    atomically(wiring.store, decide)


def file_corrections(run: RestoreRun, sale: Sale, balance: InvoiceBalance) -> None:
    """Settling asks for each to be archived only once, and may remember that it has."""
    notes = ((note.id, note.total_cents) for note in (*balance.notes, *balance.void_notes))
    kinds = {
        DocumentKind.CREDIT_NOTE: notes,
        DocumentKind.INVOICE: balance.replacement_cents.items(),
    }
    for kind, documents in kinds.items():
        for stripe_id, cents in documents:
            job = Job(JobKind.ARCHIVE, document_id(kind, stripe_id), sale.auction_id, utc_now())
            ask = partial(archiving.ask_for_missing, run.wiring, replace(job, amount_cents=cents))
            atomically(run.wiring.store, ask)
