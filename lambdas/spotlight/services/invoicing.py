"""A bidder gets one invoice, for exactly their bid."""

from typing import NamedTuple

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.keys import Key
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.adapters.stripe.api import Rejected
from spotlight.domain import reasons
from spotlight.domain.errors import TryAgain
from spotlight.domain.invoice import Invoice
from spotlight.domain.outcomes import FinalizeOutcome
from spotlight.domain.reasons import Explanation, ReasonCode
from spotlight.domain.sale import Progress, Sale, SaleStatus
from spotlight.services import drafting, sales
from spotlight.services.bidders import reason_to_skip, reason_to_stop
from spotlight.wiring import Wiring


class Finalization(NamedTuple):
    outcome: FinalizeOutcome
    reason: Explanation | None = None
    invoice_id: str | None = None


def invoice_bidder(
    wiring: Wiring, sale_key: Key[Sale], auction_id: str, saga_id: str, rank: int
) -> Finalization:
    claimed_before = wiring.store.get(sale_key)
    sale = claimed_before or _claim(wiring, sale_key, auction_id, Progress(saga_id, rank))
    if sale is None or sale.status is SaleStatus.PASSED_OVER:
        return Finalization(FinalizeOutcome.PASSED_OVER, reasons.MOVED_ON)
    if sale.status is SaleStatus.WON:
        return Finalization(FinalizeOutcome.PAID, invoice_id=sale.invoice_id)
    sale, invoice = current_invoice(wiring, sale)
    if invoice is None or invoice.status == "draft":
        reason = reason_to_stop(Snapshot(wiring.store), sale.auction_id, sale.saga_id, sale.day)
        # A retry can come hours after NEXT_BIDDER looked at this bidder.
        if claimed_before:
            reason = reason or reason_to_skip(wiring, sale.bid)
        if reason:
            return Finalization(FinalizeOutcome.REFUSED, reason)
        try:
            sale, invoice = drafting.issue(wiring, sale, invoice)
        except Rejected as rejection:
            if not wiring.invoices.is_bidders_fault(wiring.store.require(sale_key), rejection):
                raise TryAgain(str(rejection)) from None
            text = f"cannot be invoiced ({rejection.code or 'no code'})"
            return Finalization(
                FinalizeOutcome.REFUSED, Explanation(ReasonCode.CANNOT_BE_INVOICED, text)
            )
    sales.record_invoice(wiring, sale, invoice)
    if reason := invoice.reason_not_to_win(sale):
        return Finalization(FinalizeOutcome.REFUSED, reason, invoice.id)
    outcome = FinalizeOutcome.PAID if invoice.status == "paid" else FinalizeOutcome.FINALIZED
    return Finalization(outcome, invoice_id=invoice.id)


def _claim(wiring: Wiring, sale_key: Key[Sale], auction_id: str, turn: Progress) -> Sale | None:
    """None if the saga has moved past this turn."""
    progress_key, rank = keys.progress(auction_id, turn.saga_id), turn.rank

    def decide(tx: Transaction) -> Sale | None:
        if claimed := tx.get(sale_key):
            return claimed
        tx.prefetch(progress_key, keys.auction(auction_id), keys.bid_page(auction_id, rank))
        if tx.require(progress_key) != turn:
            return None
        return sales.claim(wiring, tx, auction_id, turn)

    return atomically(wiring.store, decide)


def current_invoice(wiring: Wiring, sale: Sale) -> tuple[Sale, Invoice | None]:
    """The sale's invoice as it is now, and the sale brought in line with it."""
    invoice = wiring.invoices.read(sale.invoice_id) if sale.invoice_id else None
    if invoice is None:
        if sale.status is not SaleStatus.CLAIMED and sale.invoice_id:
            raise TryAgain(f"Stripe has no invoice {sale.invoice_id}, although it was issued")
        if sale.invoice_id:
            sale = sales.attach_invoice(wiring, sale, None)
        if invoice := wiring.invoices.find(sale):
            sale = sales.attach_invoice(wiring, sale, invoice.id)
    revision_id = invoice.latest_revision_id if invoice and not sale.is_closed else None
    if invoice and revision_id and (revision := wiring.invoices.read(revision_id)):
        sale = sales.record_revision(wiring, sale, invoice, revision)
        if sale.invoice_id == revision.id:
            is_revised_too = revision.latest_revision_id is not None
            return current_invoice(wiring, sale) if is_revised_too else (sale, revision)
    return sale, invoice
