"""Telling the advertiser: the payment link, and each document once it is archived."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.adapters.stripe.customers import recipient_of
from spotlight.domain import audit
from spotlight.domain.calendar import timestamp, utc_now
from spotlight.domain.cases import CaseKind, case_id
from spotlight.domain.documents import DocumentKind, Issued, document_id
from spotlight.domain.errors import TryAgain
from spotlight.domain.jobs import Job, JobKind
from spotlight.domain.mail import MailFacts, compose
from spotlight.domain.mail_texts import MailKind
from spotlight.domain.sale import Sale, SaleStatus
from spotlight.services import archiving, payments, sales
from spotlight.services.balances import settlement_of
from spotlight.wiring import Wiring

# A link that goes out later than this moves the end of its payment window.
_PROMPTLY = timedelta(minutes=1)


class OperatorOrder(NamedTuple):
    by: str
    reason: str


def send_link(wiring: Wiring, invoice_id: str, again: OperatorOrder | None = None) -> bool:
    """False if there is nothing to pay any more. The link is read from Stripe, and never stored."""
    reader = Snapshot(wiring.store)
    sale = sales.sale_at(reader, reader.require(keys.sale_pointer(invoice_id)))
    subject, deadline = f"payment_link.{invoice_id}", sale.payment_deadline
    if sale.is_closed or deadline is None:
        return False
    was_sent = wiring.audit_log.has(reader, sale.auction_id, audit.Mailed, subject)
    if was_sent and not again:
        return True
    invoice = wiring.invoices.read(invoice_id)
    if not (invoice and invoice.is_payable and invoice.payment_link):
        return False
    if deadline <= utc_now():
        if again or invoice.is_payment_in_flight:
            return False
        # The job must still be there when the bidder is passed over, or they would be blamed.
        raise TryAgain("the payment window is closing")
    if not wiring.settings.sends_mail:
        if again:
            payments.publish_link(
                wiring, sale, invoice, deadline, f"{subject}/{timestamp(utc_now())}"
            )
        return True
    # The window starts when the link is out, so that a fault of ours costs the bidder no time.
    is_first = not (was_sent or _has_had_a_link(wiring, sale))
    if (
        is_first
        and (fresh := payments.deadline_from(wiring, sale, utc_now())) > deadline + _PROMPTLY
    ):
        deadline = fresh
    number = invoice.number or invoice.id
    facts = MailFacts(sale.day, number, invoice.remaining_cents, invoice.currency)
    _send(
        wiring, sale, "payment_link", replace(facts, link=invoice.payment_link, deadline=deadline)
    )

    def record(tx: Transaction) -> None:
        payments.extend_window(wiring, tx, sale, deadline)
        _record(wiring, tx, sale, subject, audit.Mailed("payment link", number), again)

    atomically(wiring.store, record)
    return True


def _has_had_a_link(wiring: Wiring, sale: Sale) -> bool:
    """For an earlier version of their invoice."""
    mails = wiring.audit_log.events(sale.auction_id, audit.Mailed, "payment_link.")
    return any(each.user_id == sale.user_id for each in mails)


def deliver(
    wiring: Wiring,
    auction_id: str,
    document: str,
    again: OperatorOrder | None = None,
    job: Job | None = None,
) -> str | None:
    """Publishes `document_issued` and sends the mail, each once. Returns the document's number.

    None if it is not due yet. Whatever makes it due asks for this again.
    """
    reader = Snapshot(wiring.store)
    if (receipt := reader.get(keys.archived(auction_id, document))) is None:
        return None
    issued = receipt.document
    if (pointer := reader.get(keys.sale_pointer(issued.invoice_id))) is None:
        return None  # A replacement that was voided before it was paid.
    sale = sales.sale_at(reader, pointer)
    if (kind := _kind_of(wiring, sale, issued)) is None:
        return None
    hashes = archiving.files_of(wiring, reader, sale, receipt)
    # What made it due may have asked for it again, and both runs would send it. The later one does.
    if job and not wiring.jobs.is_current(Snapshot(wiring.store), job):
        return None
    if hashes is None:
        if job:
            atomically(wiring.store, lambda tx: wiring.jobs.release(tx, job))
        return None
    _announce(wiring, sale, document, kind, issued, tuple(hashes))
    was_sent = wiring.audit_log.has(reader, auction_id, audit.Mailed, document)
    if wiring.settings.sends_mail and (again or not was_sent):
        original = reader.require(keys.sale_pointer(pointer.invoice_id))
        corrected = original if kind == "replacement_invoice" else pointer
        facts = MailFacts(sale.day, issued.number, issued.total_cents, issued.currency)
        facts = replace(facts, invoice_number=corrected.invoice_number or corrected.invoice_id)
        files = {
            f"{issued.file_name}.{key.rpartition('.')[2]}": wiring.archive_client.read(key, sha256)
            for key, sha256 in hashes.items()
        }
        _send(wiring, sale, kind, facts, files)
        mailed = audit.Mailed(kind.removeprefix("other_").replace("_", " "), issued.number)
        atomically(wiring.store, lambda tx: _record(wiring, tx, sale, document, mailed, again))
    return issued.number


def documents_of(wiring: Wiring, sale: Sale) -> list[str]:
    """The ids of the archived invoices and notes that go with the sale's invoice, oldest first."""
    settlement = settlement_of(Snapshot(wiring.store), sale)
    invoice_ids = {sale.invoice_id, *settlement.replacement_ids}
    issued = (receipt.document for receipt in wiring.store.list(keys.archived(sale.auction_id)))
    return [
        document_id(each.kind, each.stripe_id)
        for each in sorted(issued, key=lambda each: (each.issued_at, each.number))
        if each.invoice_id in invoice_ids
        and each.kind in (DocumentKind.INVOICE, DocumentKind.CREDIT_NOTE)
    ]


def _kind_of(wiring: Wiring, sale: Sale, issued: Issued) -> MailKind | None:
    if issued.kind is DocumentKind.CREDIT_NOTE:
        return "credit_note"
    if issued.stripe_id != sale.invoice_id:
        return "replacement_invoice"
    if sale.status is SaleStatus.WON:
        return "invoice"
    # An invoice that did not win is sent only so that its credit note makes sense.
    is_closed = sale.status is SaleStatus.PASSED_OVER
    notes = wiring.audit_log.events(sale.auction_id, audit.Credited) if is_closed else []
    return "other_invoice" if any(note.invoice_id == sale.invoice_id for note in notes) else None


def _announce(
    wiring: Wiring,
    sale: Sale,
    document: str,
    kind: MailKind,
    issued: Issued,
    files: tuple[str, ...],
) -> None:
    name: Any = kind.removeprefix("other_")
    event = audit.DocumentIssued(name, issued.number, issued.total_cents, files)

    def decide(tx: Transaction) -> None:
        if wiring.audit_log.has(tx, sale.auction_id, audit.DocumentIssued, document):
            return
        wiring.audit_log.record_sale(tx, sale, event, document)
        if kind == "credit_note" and sale.status is SaleStatus.PASSED_OVER:
            invoice = document_id(DocumentKind.INVOICE, sale.require_invoice_id())
            wiring.jobs.enqueue(tx, JobKind.DELIVER, invoice, sale.auction_id)

    atomically(wiring.store, decide)


def _send(
    wiring: Wiring, sale: Sale, kind: MailKind, facts: MailFacts, files: Mapping[str, bytes] = {}
) -> None:
    recipient = recipient_of(wiring.stripe, sale.bid.stripe_customer_id)
    mail = compose(kind, facts, recipient, wiring.mailer.sender_name)
    wiring.mailer.send(replace(mail, attachments=files))


def _record(
    wiring: Wiring,
    tx: Transaction,
    sale: Sale,
    subject: str,
    mailed: audit.Mailed,
    again: OperatorOrder | None,
) -> None:
    """The first mail has the bare subject, which tells its job that it is done."""
    if again:
        mailed = replace(mailed, by=again.by, reason=again.reason)
    is_first = not wiring.audit_log.has(tx, sale.auction_id, audit.Mailed, subject)
    if is_first or again:
        wiring.cases.resolve(tx, case_id(CaseKind.UNDELIVERABLE, subject))
        subject = subject if is_first else f"{subject}/{timestamp(utc_now())}"
        wiring.audit_log.record_sale(tx, sale, mailed, subject)
