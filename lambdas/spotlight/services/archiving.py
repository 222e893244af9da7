"""Having a document archived, keeping its receipt, and asking for its e-invoice."""

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain import audit
from spotlight.domain.calendar import utc_now
from spotlight.domain.cases import CaseDetails, CaseKind, case_id
from spotlight.domain.documents import (
    ArchiveReceipt,
    DocumentKind,
    Issued,
    document_id,
    e_invoice_id,
    split_document_id,
)
from spotlight.domain.errors import InvoiceIncomplete, require
from spotlight.domain.jobs import Job, JobKind
from spotlight.domain.sale import Sale, SaleStatus
from spotlight.wiring import Wiring


def archive(wiring: Wiring, job: Job) -> None:
    kind, stripe_id = split_document_id(job.subject)
    try:
        # A note can be voided before its invoice wins, and its e-invoice would then be untrue.
        if not (kind is DocumentKind.CREDIT_NOTE_XML and wiring.balances.is_note_void(stripe_id)):
            _keep_receipt(wiring, job, wiring.archive_client.archive(job.subject))
    except InvoiceIncomplete as incomplete:
        _report(wiring, job, incomplete)
    if kind is DocumentKind.INVOICE_XML:
        _ask_for_earlier_notes(wiring, job.auction_id, stripe_id)
    if kind.is_e_invoice:
        wiring.jobs.trigger(job.auction_id)  # The PDF's mail has been waiting.


def ask_for_e_invoice(wiring: Wiring, tx: Transaction, sale: Sale) -> None:
    """With the win. Until then the invoice may be voided, and would show VAT for no service."""
    if _gets_e_invoices(wiring, sale):
        xml_id = document_id(DocumentKind.INVOICE_XML, sale.require_invoice_id())
        wiring.jobs.enqueue(tx, JobKind.ARCHIVE, xml_id, sale.auction_id, sale.total_cents or 0)


def ask_for_missing(wiring: Wiring, job: Job, tx: Transaction) -> None:
    """For a correction whose receipts may have been lost: its PDF, or else its e-invoice."""
    if (pdf := tx.get(keys.archived(job.auction_id, job.subject))) is None:
        wiring.jobs.schedule_once(tx, job)
        return
    xml_id = require(e_invoice_id(pdf.document.kind, pdf.document.stripe_id), "PDF")
    if tx.get(keys.archived(job.auction_id, xml_id)) is None:
        _ask_for_correction(wiring, tx, pdf.document)


def files_of(
    wiring: Wiring, reader: Snapshot, sale: Sale, pdf: ArchiveReceipt
) -> dict[str, str] | None:
    """The hashes of the PDF and of any e-invoice, by key. None while one may still come."""
    xml_id = require(e_invoice_id(pdf.document.kind, pdf.document.stripe_id), "PDF")
    # In the order in which each leads to the next, so that none is missed between two reads.
    is_coming = _gets_e_invoices(wiring, sale) and not sale.is_closed
    for id_ in (document_id(DocumentKind.INVOICE_XML, sale.require_invoice_id()), xml_id):
        job = Job(JobKind.ARCHIVE, id_, sale.auction_id, utc_now())
        is_coming |= reader.get(keys.job(job.id)) is not None
    if xml := reader.get(keys.archived(sale.auction_id, xml_id)):
        return pdf.files | xml.files
    if is_coming and not reader.get(keys.case(case_id(CaseKind.INVOICE_INCOMPLETE, xml_id))):
        return None
    return pdf.files


def _gets_e_invoices(wiring: Wiring, sale: Sale) -> bool:
    return wiring.settings.writes_e_invoices and sale.is_taxed is not False


def _keep_receipt(wiring: Wiring, job: Job, receipt: ArchiveReceipt) -> None:
    key = keys.archived(job.auction_id, job.subject)

    def decide(tx: Transaction) -> None:
        if tx.get(key) is None:
            tx.put(key, receipt)
            wiring.audit_log.record(tx, job.auction_id, job.subject, audit.Archived(receipt.key))
            _ask_for_correction(wiring, tx, receipt.document)

    atomically(wiring.store, decide)


def _ask_for_correction(wiring: Wiring, tx: Transaction, document: Issued) -> None:
    """For a credit note or a replacement, if it corrects an invoice that has won.

    Here rather than where they are issued, so that no disputed ad waits for these reads.
    """
    xml_id = e_invoice_id(document.kind, document.stripe_id)
    if not (xml_id and wiring.settings.writes_e_invoices):
        return
    pointer = tx.get(keys.sale_pointer(document.invoice_id))
    if pointer is None or pointer.invoice_id == document.stripe_id:
        return
    sale = tx.require(keys.sale(pointer.auction_id, pointer.user_id))
    has_won = (sale.status, sale.invoice_id) == (SaleStatus.WON, pointer.invoice_id)
    if has_won and _gets_e_invoices(wiring, sale):
        wiring.jobs.enqueue(tx, JobKind.ARCHIVE, xml_id, sale.auction_id, document.total_cents)


def _ask_for_earlier_notes(wiring: Wiring, auction_id: str, invoice_id: str) -> None:
    """Those that were archived while the invoice was open, when it had not won yet."""
    notes = wiring.store.list(keys.archived(auction_id, document_id(DocumentKind.CREDIT_NOTE, "")))

    def decide(tx: Transaction) -> None:
        for note in (each.document for each in notes if each.document.invoice_id == invoice_id):
            xml_id = document_id(DocumentKind.CREDIT_NOTE_XML, note.stripe_id)
            if tx.get(keys.archived(auction_id, xml_id)) is None:
                _ask_for_correction(wiring, tx, note)

    atomically(wiring.store, decide)


def _report(wiring: Wiring, job: Job, incomplete: InvoiceIncomplete) -> None:
    """The job ends: Stripe froze the customer's details at finalization, so no retry can help."""
    details = CaseDetails(
        CaseKind.INVOICE_INCOMPLETE,
        job.subject,
        job.auction_id,
        job.amount_cents,
        detail=str(incomplete),
        invoice_id=_invoice_of(wiring, job),
    )
    atomically(wiring.store, lambda tx: wiring.cases.open(tx, details))


def _invoice_of(wiring: Wiring, job: Job) -> str:
    kind, stripe_id = split_document_id(job.subject)
    if kind is DocumentKind.INVOICE_XML:
        return stripe_id
    pdf = keys.archived(job.auction_id, document_id(DocumentKind.CREDIT_NOTE, stripe_id))
    return wiring.store.require(pdf).document.invoice_id
