"""A Stripe invoice, with its payments and early notes, as a saga sees it."""

import stripe

from spotlight.adapters.stripe.api import from_unix, id_of
from spotlight.adapters.stripe.credit_notes import is_write_off, notes_of
from spotlight.adapters.stripe.drafts import identity_of, is_left_to_us
from spotlight.adapters.stripe.payments import default_source_of, intent_of, payments_of
from spotlight.domain.invoice import Invoice
from spotlight.domain.names import WRITE_KEY

EXPAND = [
    "customer.default_source",
    "customer.invoice_settings.default_payment_method",
    "payments.data.payment.payment_intent",
]


def to_invoice(client: stripe.StripeClient, invoice: stripe.Invoice) -> Invoice:
    """Asks Stripe for more only where somebody else has had a hand in the invoice."""
    payments = payments_of(client, invoice, with_intents=True)
    intents = [intent for each in payments if (intent := intent_of(each))]
    statuses = [getattr(intent, "status", None) for intent in intents]
    listed = notes_of(client, invoice.id) if invoice.pre_payment_credit_notes_amount else []
    notes = [note for note in listed if note.status == "issued" and note.pre_payment_amount]
    issued_at = invoice.status_transitions.finalized_at
    return Invoice(
        id=invoice.id,
        status=str(invoice.status),
        number=invoice.number,
        identity=identity_of(invoice),
        currency=invoice.currency,
        line_cents=tuple(line.amount for line in invoice.lines.data),
        line_texts=tuple(line.description for line in invoice.lines.data),
        net_cents=invoice.total_excluding_tax or 0,
        total_cents=invoice.total,
        due_cents=invoice.amount_due,
        remaining_cents=invoice.amount_remaining,
        starting_balance_cents=invoice.starting_balance,
        is_taxed=invoice.automatic_tax.enabled,
        lacks_tax_location=invoice.automatic_tax.status == "requires_location_inputs",
        is_left_to_us=is_left_to_us(invoice),
        credited_cents=sum(note.total for note in notes if not hasattr(note.metadata, WRITE_KEY)),
        is_written_off=any(map(is_write_off, notes)),
        payment_intent_ids=tuple(filter(None, map(id_of, intents))),
        unpaid_attached_intent_ids=tuple(
            id_
            for each in payments
            if each.status == "open" and not each.is_default and (id_ := id_of(intent_of(each)))
        ),
        payment_status=next(iter(statuses), None),
        is_payment_in_flight="processing" in statuses,
        default_source=default_source_of(invoice.customer),
        payment_link=invoice.hosted_invoice_url,
        issued_at=from_unix(issued_at) if issued_at else None,
        revises=id_of(invoice.from_invoice.invoice) if invoice.from_invoice else None,
        latest_revision_id=id_of(invoice.latest_revision),
    )
