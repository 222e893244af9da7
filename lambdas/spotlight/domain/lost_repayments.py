"""What an invoice's balance still tells of repayments whose records are lost."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.dispute import Dispute
from spotlight.domain.idempotency import IN_DOUBT_FOR
from spotlight.domain.payments import CreditNote
from spotlight.domain.settling import repayments_due


def unrecorded_repayments(
    balance: InvoiceBalance, refunded_at: Mapping[str, datetime]
) -> Iterator[tuple[CreditNote, int]]:
    """Each of our out-of-band notes that only a repayment can explain, and that repayment's cents.

    We also write one for a refund that Stripe will not link, so `refunded_at` has those refunds.
    """
    notes = sorted(balance.notes, key=lambda each: each.created_at)
    disputes = tuple(map(_held_for_longer, balance.disputes))
    for count, note in enumerate(notes, 1):
        if not (note.write_key and note.out_of_band_cents):
            continue
        refunded_cents = sum(
            refund.amount_cents
            for refund in balance.refunds
            if refund.id in refunded_at and refunded_at[refund.id] <= note.created_at
        )
        as_if_others = replace(
            balance,
            notes=tuple(replace(each, write_key=None) for each in notes[:count]),
            disputes=disputes,
            recorded_cents=balance.recorded_cents + refunded_cents,
        )
        if (repaid_cents := as_if_others.repaid_cents - refunded_cents) > balance.repaid_cents:
            yield note, repaid_cents - balance.recorded_cents
            balance = replace(balance, recorded_cents=repaid_cents)


def _held_for_longer(dispute: Dispute) -> Dispute:
    """Our note can follow its chargeback within one of Stripe's whole seconds, or cross its win."""
    moved = tuple(
        replace(
            each,
            created_at=(each.created_at or dispute.created_at)
            + (-timedelta(seconds=1) if each.amount_cents < 0 else IN_DOUBT_FOR),
        )
        for each in dispute.balance_transactions
    )
    return replace(dispute, balance_transactions=moved)


def doubtful_cents(balance: InvoiceBalance, *, was_due_before: bool) -> int:
    """The part of what we owe that a `refund_owed` case may have handed to a person."""
    chargebacks = [each for each in balance.disputes if each.is_chargeback]
    if not repayments_due(balance):
        return balance.owed_cents
    if not (chargebacks or was_due_before):
        return 0
    # What the bank has given back could be refunded from the moment at which it was owed.
    won_cents = sum(max(0, each.amount_cents - each.held_cents) for each in chargebacks)
    sent_cents = sum(each.amount_cents for each in balance.refunds if each.write_key)
    return max(0, balance.owed_cents - max(0, won_cents - sent_cents))
