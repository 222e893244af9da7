"""Comparing what Stripe lists with what we have recorded, in case no event told us of it."""

from collections.abc import Sequence

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import atomically
from spotlight.domain.calendar import slot_start, utc_now
from spotlight.domain.cases import CaseDetails, CaseKind, case_id
from spotlight.domain.identity import ReplacementIdentity, identity_in
from spotlight.domain.jobs import Job, JobKind
from spotlight.domain.sale import Sale, SalePointer, SaleStatus
from spotlight.domain.stripe_events import StripeEvent
from spotlight.services import sagas, sales
from spotlight.services.stripe_events import is_recorded, pointers_for, route_to_sale
from spotlight.wiring import Wiring

_CLOSED = ("paid", "void")


def unseen_disputes(wiring: Wiring, dispute_ids: Sequence[str]) -> list[str]:
    reader = Snapshot(wiring.store)
    reader.prefetch(*map(keys.dispute_seen, dispute_ids))
    return [each for each in dispute_ids if reader.get(keys.dispute_seen(each)) is None]


def compare_page(wiring: Wiring, listed: Sequence[StripeEvent]) -> None:
    """Whatever is not recorded sets in motion what its event would have."""
    issued = [each for each in listed if each.sale_clues and each.stripe_id("status") != "draft"]
    reader = pointers_for(wiring, issued)
    for each in issued:
        pointer = reader.get(keys.sale_pointer(each.sale_clues[0]))
        if each.family == "invoice":
            _compare_invoice(wiring, reader, each, pointer)
        elif pointer and not is_recorded(reader, each, pointer):
            route_to_sale(wiring, reader, each)


def _compare_invoice(
    wiring: Wiring, reader: Snapshot, listed: StripeEvent, pointer: SalePointer | None
) -> None:
    identity, status = identity_in(listed.metadata), listed.stripe_id("status")
    if isinstance(identity, ReplacementIdentity) and identity.environment == wiring.settings.env:
        original_id = listed.stripe_id("metadata", "replaces")
        is_known = pointer or (original_id and reader.get(keys.sale_pointer(original_id)))
        stray = "it says that it replaces an invoice of ours, and we have no such invoice"
        _sync_case(wiring, listed.id, None, None if is_known or status == "void" else stray)
    if pointer is None:
        route_to_sale(wiring, reader, listed)
    elif pointer.invoice_id == listed.id:
        sale = reader.require(sales.key_of(pointer))
        if sale.invoice_id == listed.id:
            _compare_with_sale(wiring, reader, sale, status)
        elif status not in _CLOSED:
            _ensure(wiring, Job(JobKind.RELATED_INVOICE, listed.id, sale.auction_id, utc_now()))


def _compare_with_sale(wiring: Wiring, reader: Snapshot, sale: Sale, status: str | None) -> None:
    invoice_id = sale.require_invoice_id()
    if not sale.is_closed:
        if status in _CLOSED:
            # Its saga records it, or else the job that ends every sale.
            sagas.wake(wiring, sale.auction_id, sale.user_id)
            due_at = sale.payment_deadline or slot_start(sale.day)
            _ensure(wiring, sales.closing_job(sale, due_at))
        return
    if _contradiction(sale, status) and (invoice := wiring.invoices.read(invoice_id)):
        status = invoice.status  # The page is older than our reading of the sale.
    _sync_case(wiring, invoice_id, sale.auction_id, _contradiction(sale, status))
    is_to_repay = sale.status is SaleStatus.PASSED_OVER and status == "paid"
    if is_to_repay and reader.get(keys.settlement(sale.auction_id, invoice_id)) is None:
        _ensure(wiring, Job.to_settle(sale, utc_now()))


def _contradiction(sale: Sale, status: str | None) -> str | None:
    if sale.status is SaleStatus.WON:
        return None if status == "paid" else f"it is {status}, and yet its bidder has won"
    return None if status in _CLOSED else "it can still be paid, and yet its bidder was passed over"


def _sync_case(wiring: Wiring, invoice_id: str, auction_id: str | None, found: str | None) -> None:
    kind, subject = CaseKind.CHANGED_IN_STRIPE, f"{invoice_id}/compared"
    if found and (invoice := wiring.invoices.read(invoice_id)):
        details = CaseDetails(
            kind,
            subject,
            auction_id,
            invoice.total_cents,
            invoice.currency,
            detail=found,
            invoice_id=invoice_id,
            invoice_number=invoice.number,
        )
        atomically(wiring.store, lambda tx: wiring.cases.open(tx, details))
    else:
        atomically(wiring.store, lambda tx: wiring.cases.resolve(tx, case_id(kind, subject)))


def _ensure(wiring: Wiring, job: Job) -> None:
    atomically(wiring.store, lambda tx: wiring.jobs.schedule_once(tx, job))
