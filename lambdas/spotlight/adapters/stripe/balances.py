"""An invoice's money in Stripe: reading all of it, and correcting it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

import stripe

from spotlight.adapters.stripe.api import PAGE_SIZE, StripeApi, id_of
from spotlight.adapters.stripe.credit_notes import create_note, notes_of, to_credit_note
from spotlight.adapters.stripe.disputes import to_dispute
from spotlight.adapters.stripe.payments import intent_of, payments_of
from spotlight.domain.amounts import money
from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.dispute import Dispute
from spotlight.domain.errors import TryAgain, require
from spotlight.domain.names import WRITE_KEY
from spotlight.domain.payments import CreditNote, Payment, Refund
from spotlight.domain.settling import PendingWrite, RepayByRefund, Settlement
from spotlight.domain.slot import DeliveryStatus


class StripeBalances:
    def __init__(self, api: StripeApi) -> None:
        self._api = api

    def read(
        self,
        invoice_id: str,
        settlement: Settlement,
        delivery: DeliveryStatus,
        *,
        with_void_notes: bool = True,
    ) -> InvoiceBalance:
        with self._api.reading() as client:
            invoice, *replacements = invoices = [
                client.v1.invoices.retrieve(id_, {"expand": ["payments"]})
                for id_ in (invoice_id, *settlement.replacement_ids)
            ]
            payments, *paid_twice = [payments_of(client, each) for each in invoices]
            as_paid = to_balance(invoice, payments, delivery)
            by_card = [*as_paid.payments, *(p for each in paid_twice for p in _collected(each))]
            returns = [_disputes_and_refunds(client, payment) for payment in by_card]
            disputes = tuple(each for own, _ in returns for each in own)
            refunds = tuple(each for _, own in returns for each in own)
            # A refund may have come with a note since the invoice was read.
            to_list = invoices if with_void_notes or refunds else filter(_has_notes, invoices)
            notes = [note for each in to_list for note in notes_of(client, each.id)]
        balance = replace(
            as_paid,
            payments=tuple(by_card),
            refunds=refunds,
            notes=tuple(to_credit_note(note) for note in notes if note.status == "issued"),
            void_notes=tuple(to_credit_note(note) for note in notes if note.status != "issued"),
            disputes=disputes,
            replacement_cents={i.id: i.total for i in replacements if i.status in ("open", "paid")},
            recorded_cents=settlement.repaid_cents,
            takeover=settlement.takeover,
            max_kept_cents=settlement.max_kept_cents,
            anomalies=tuple(self._anomalies(invoice, payments)),
        )
        noted = {refund_id for note in balance.notes for refund_id in note.refunded_cents}
        if not (balance.anomalies or noted <= {refund.id for refund in refunds}):
            raise TryAgain(f"invoice {invoice_id} was refunded while we read it")
        return balance

    def is_note_void(self, note_id: str) -> bool:
        with self._api.reading() as client:
            return client.v1.credit_notes.retrieve(note_id).status == "void"

    def send(self, balance: InvoiceBalance, write: PendingWrite) -> CreditNote | Refund:
        """The same write always makes the same requests, as an idempotency key demands."""
        correction = write.correction
        if not isinstance(correction, RepayByRefund):
            return to_credit_note(create_note(self._api, balance.invoice_id, correction, write.key))
        refund: stripe.params.RefundCreateParams = {
            "payment_intent": require(correction.payment_intent_id, "payment to refund"),
            "amount": correction.cents,
            "metadata": {WRITE_KEY: write.key},
        }
        once = self._api.idempotency_options(write.key)
        with self._api.writing() as client:
            return to_refund(client.v1.refunds.create(refund, once))

    def _anomalies(
        self, invoice: stripe.Invoice, payments: list[stripe.InvoicePayment]
    ) -> Iterator[str]:
        paid = [each for each in payments if each.status == "paid"]
        collected_cents = sum(each.amount_paid or 0 for each in paid)
        if (over_cents := max(invoice.amount_overpaid, collected_cents - invoice.amount_due)) > 0:
            yield f"it was overpaid by {money(over_cents, invoice.currency)}"
        if paid and invoice.status == "void":
            yield "it is void, and yet it has been paid"
        if paid and invoice.currency != self._api.settings.currency:
            yield f"it was paid in {invoice.currency.upper()}"
        for kind in {each.payment.type for each in paid} - {"payment_intent", "payment_record"}:
            yield f"it has a payment of the type {kind}, whose refunds we cannot read"


def to_balance(
    invoice: stripe.Invoice, payments: list[stripe.InvoicePayment], delivery: DeliveryStatus
) -> InvoiceBalance:
    """How the invoice was paid, before anything went back."""
    by_card, is_paid = _collected(payments), invoice.status == "paid"
    # What is due is the total, less notes issued before payment, less the balance applied.
    # Stripe adds whatever is paid beyond that to the customer's balance.
    billed_cents = invoice.total - invoice.pre_payment_credit_notes_amount
    uncollected_cents = invoice.amount_due - sum(each.amount_cents for each in by_card)
    return InvoiceBalance(
        invoice_id=invoice.id,
        delivery=delivery,
        total_cents=invoice.total,
        payments=by_card,
        balance_cents=billed_cents - invoice.amount_due + min(0, uncollected_cents),
        off_stripe_cents=max(0, uncollected_cents) if is_paid else 0,
        is_paid=is_paid,
        is_part_paid=invoice.status != "void" and bool(by_card) and invoice.amount_remaining > 0,
    )


def to_refund(refund: stripe.Refund) -> Refund:
    failed = refund.status in ("failed", "canceled")
    write_key = getattr(refund.metadata, WRITE_KEY, None)
    return Refund(refund.id, refund.amount, failed, write_key, id_of(refund.payment_intent))


def _collected(payments: list[stripe.InvoicePayment]) -> tuple[Payment, ...]:
    return tuple(
        Payment(intent_id, require(id_of(each.invoice), "invoice"), cents, each.is_default)
        for each in payments
        if (intent_id := id_of(intent_of(each))) and (cents := each.amount_paid)
    )


def _has_notes(invoice: stripe.Invoice) -> bool:
    return invoice.pre_payment_credit_notes_amount + invoice.post_payment_credit_notes_amount > 0


def _disputes_and_refunds(
    client: stripe.StripeClient, payment: Payment
) -> tuple[list[Dispute], list[Refund]]:
    """A dispute brings its charge's first ten refunds along, which mostly saves a request."""
    wanted: Any = {"payment_intent": payment.payment_intent_id, "limit": PAGE_SIZE}
    listed = client.v1.disputes.list(wanted | {"expand": ["data.charge.refunds"]})
    disputes = list(listed.auto_paging_iter())
    refunds = cast(stripe.Charge, disputes[0].charge).refunds if disputes else None
    if refunds is None or refunds.has_more:
        refunds = client.v1.refunds.list(wanted)
    return [*map(to_dispute, disputes)], [*map(to_refund, refunds.auto_paging_iter())]
