"""Stripe's credit notes: as a correction, and to close an invoice that cannot be voided."""

from contextlib import suppress
from typing import Any

import stripe

from spotlight.adapters.stripe.api import PAGE_SIZE, Rejected, StripeApi, from_unix, id_of
from spotlight.domain.errors import require
from spotlight.domain.invoice import Invoice
from spotlight.domain.names import WRITE_KEY
from spotlight.domain.payments import CreditNote
from spotlight.domain.settling import RecordReturn, RepayByNote

_WRITES_OFF = "writes_off"


def create_note(
    api: StripeApi, invoice_id: str, correction: RecordReturn | RepayByNote, write_key: str
) -> stripe.CreditNote:
    note = _note_request(invoice_id, correction)
    note["metadata"] = {WRITE_KEY: write_key}
    if api.settings.mail_from:
        note["email_type"] = "none"  # The advertiser gets it from us.
    return _create(api, note, write_key)


def write_off(api: StripeApi, invoice: Invoice, write_key: str) -> None:
    """Safe to repeat under any key: Stripe refuses it once less than this is left to pay."""
    note: stripe.params.CreditNoteCreateParams = {
        "invoice": invoice.id,
        "amount": invoice.remaining_cents,
        "email_type": "none",
        "memo": "This invoice is closed. There is nothing left to pay.",
        "metadata": {WRITE_KEY: write_key, _WRITES_OFF: "the rest"},
    }
    _create(api, note, write_key)


def notes_of(client: stripe.StripeClient, invoice_id: str) -> list[stripe.CreditNote]:
    """Void ones too."""
    listed = client.v1.credit_notes.list({"invoice": invoice_id, "limit": PAGE_SIZE})
    return list(listed.auto_paging_iter())


def is_write_off(note: stripe.CreditNote) -> bool:
    return hasattr(note.metadata, _WRITES_OFF)


def to_credit_note(note: stripe.CreditNote) -> CreditNote:
    links = [(id_of(getattr(each, "refund", None)), each.amount_refunded) for each in note.refunds]
    # A link without a refund is to one of a payment that was made outside Stripe.
    outside_cents = (note.out_of_band_amount or 0) + sum(cents for id_, cents in links if not id_)
    refunded = {refund_id: cents for refund_id, cents in links if refund_id}
    return CreditNote(
        id=note.id,
        invoice_id=require(id_of(note.invoice), f"invoice for {note.id}"),
        total_cents=note.total,
        out_of_band_cents=outside_cents,
        credit_cents=note.post_payment_amount - outside_cents - sum(refunded.values()),
        refunded_cents=refunded,
        write_key=getattr(note.metadata, WRITE_KEY, None),
        number=note.number,
        created_at=from_unix(note.created),
    )


def _create(
    api: StripeApi, note: "stripe.params.CreditNoteCreateParams", write_key: str
) -> stripe.CreditNote:
    try:
        with api.writing() as client:
            return client.v1.credit_notes.create(note, api.idempotency_options(write_key))
    except Rejected:
        # Stripe Tax may insist on lines. They come second, since they cannot make every amount.
        if (line := _taxed_line_for(api, note["invoice"], note.pop("amount"))) is None:
            raise
    note["lines"] = [line]
    with api.writing() as client:
        return client.v1.credit_notes.create(note, api.idempotency_options(f"{write_key}:by-line"))


def _taxed_line_for(api: StripeApi, invoice_id: str, gross_cents: int) -> Any:
    """The part of the invoice's line that Stripe says makes this much with tax, if there is one."""
    with api.reading() as client:
        invoice = client.v1.invoices.retrieve(invoice_id)
        if not (invoice.automatic_tax.enabled and invoice.lines.data and invoice.total):
            return None
        share = gross_cents * (invoice.total_excluding_tax or 0) // invoice.total
        for net_cents in (cents for cents in (share, share + 1, share - 1) if cents > 0):
            line: Any = {
                "type": "invoice_line_item",
                "invoice_line_item": invoice.lines.data[0].id,
                "amount": net_cents,
            }
            with suppress(stripe.InvalidRequestError):  # More than is left of the line.
                preview = client.v1.credit_notes.preview({"invoice": invoice_id, "lines": [line]})
                if preview.total == gross_cents:
                    return line
    return None


def _note_request(
    invoice_id: str, correction: RecordReturn | RepayByNote
) -> "stripe.params.CreditNoteCreateParams":
    note: stripe.params.CreditNoteCreateParams
    if isinstance(correction, RepayByNote):
        cents = correction.refund_cents + correction.credit_cents
        memo = "Refunded as a goodwill." if correction.is_goodwill else "The ad did not run."
        note = {"invoice": invoice_id, "amount": cents, "memo": memo}
        if correction.refund_cents:
            note["refund_amount"] = correction.refund_cents
        if correction.credit_cents:
            note["credit_amount"] = correction.credit_cents
        return note
    note = {"invoice": correction.invoice_id, "amount": correction.cents}
    if correction.refund_id:
        note["refunds"] = [{"refund": correction.refund_id, "amount_refunded": correction.cents}]
        note["memo"] = "Invoice correction: this amount was refunded."
    else:
        note["out_of_band_amount"] = correction.cents
        note["email_type"] = "none"
        note["memo"] = "Invoice correction: this amount went back by chargeback or bank transfer."
    return note
