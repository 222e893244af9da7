"""What a Stripe event sets in motion, whether the webhook or the sweep brings it.

A saga event is only a wake-up call, so its order and its repeats do not matter.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain.advertiser import SavedCard, Verification, with_card
from spotlight.domain.audit import AuditEventType
from spotlight.domain.calendar import utc_now
from spotlight.domain.cases import CaseKind, case_id
from spotlight.domain.execution import Execution
from spotlight.domain.idempotency import IN_DOUBT_FOR
from spotlight.domain.identity import ReplacementIdentity, identity_in
from spotlight.domain.jobs import Job, JobKind
from spotlight.domain.names import NO_AUCTION
from spotlight.domain.sale import SalePointer
from spotlight.domain.stripe_events import StripeEvent
from spotlight.services import sagas
from spotlight.wiring import Wiring

Start = Callable[[Execution], None]


def route(wiring: Wiring, event: StripeEvent, start: Start) -> None:
    if execution := event.dispute_execution:
        start(execution)
    elif _advertiser_key(event):
        atomically(wiring.store, lambda tx: _keep_for_advertiser(tx, event))
    else:
        route_to_sale(wiring, Snapshot(wiring.store), event)


def route_page(wiring: Wiring, events: Sequence[StripeEvent], start: Start) -> None:
    """Up to 100 events. Most may be other products', so they share their reads."""
    for event in events:
        if execution := event.dispute_execution:
            start(execution)
    reader = pointers_for(wiring, events)
    for event in events:
        route_to_sale(wiring, reader, event)

    def keep(tx: Transaction) -> None:
        tx.prefetch(*filter(None, map(_advertiser_key, events)))
        for event in events:
            _keep_for_advertiser(tx, event)

    atomically(wiring.store, keep)


def pointers_for(wiring: Wiring, events: Sequence[StripeEvent]) -> Snapshot:
    reader = Snapshot(wiring.store)
    reader.prefetch(*(keys.sale_pointer(id_) for event in events for id_ in event.sale_clues))
    return reader


def route_to_sale(wiring: Wiring, reader: Snapshot, event: StripeEvent) -> None:
    if not (event.sale_clues and (object_id := event.stripe_id("id"))):
        return
    match event.family, _pointer(reader, event.sale_clues[0]):
        case "invoice", None:
            _look_into(wiring, reader, event, object_id)
        case "invoice" | "payment_intent", SalePointer() as pointer:
            if event.type != "invoice.finalized":
                sagas.wake(wiring, pointer.auction_id, pointer.user_id)
        case "invoice_payment", SalePointer() as pointer:
            if not _pointer(reader, event.stripe_id("payment", "payment_intent")):
                _run_now(wiring, Job.to_settle(pointer, utc_now()))
        case "refund" | "credit_note", SalePointer() as pointer:
            if not (event.is_our_new_note and is_recorded(reader, event, pointer)):
                _run_now(wiring, Job.to_settle(pointer, utc_now()))
        case "radar.early_fraud_warning", SalePointer() as pointer:
            subject = f"{object_id}/{pointer.invoice_id}"
            _run_now(wiring, Job(JobKind.FRAUD_WARNING, subject, pointer.auction_id, utc_now()))


def is_recorded(reader: Snapshot, event: StripeEvent, pointer: SalePointer) -> bool:
    """Whether we have dealt with the event's object as it shows there."""
    object_id = event.stripe_id("id") or ""
    match event.family:
        case "radar.early_fraud_warning":
            return reader.get(keys.case(case_id(CaseKind.FRAUD_WARNING, object_id))) is not None
        case "refund":
            has_failed = event.stripe_id("status") in ("failed", "canceled")
            kind = AuditEventType.REFUND_FAILED if has_failed else AuditEventType.REFUNDED
        case "credit_note":
            kind = AuditEventType.CREDIT_NOTE
        case _:
            return False
    settlement = reader.get(keys.settlement(pointer.auction_id, pointer.invoice_id))
    return settlement is not None and f"{kind}/{object_id}" in settlement.recorded_ids


def _pointer(reader: Snapshot, stripe_id: str | None) -> SalePointer | None:
    return reader.get(keys.sale_pointer(stripe_id)) if stripe_id else None


def _look_into(wiring: Wiring, reader: Snapshot, event: StripeEvent, invoice_id: str) -> None:
    """An invoice that we have no record of may still be made from one of ours."""
    identity, now = identity_in(event.metadata), utc_now()
    is_ours = identity is not None and identity.environment == wiring.settings.env
    if is_ours and isinstance(identity, ReplacementIdentity):
        if original := _pointer(reader, event.stripe_id("metadata", "replaces")):
            # Not at once: the command that issues it is probably still at work.
            # From the event's time, so that reading it again does not put the job off.
            due_at = datetime.fromtimestamp(event.created, UTC) + IN_DOUBT_FOR
            job = Job(JobKind.REISSUE, original.user_id, original.auction_id, due_at)
            atomically(wiring.store, lambda tx: wiring.jobs.schedule(tx, job))
    elif is_ours or _pointer(reader, event.stripe_id("from_invoice", "invoice")):
        _run_now(wiring, Job(JobKind.RELATED_INVOICE, invoice_id, NO_AUCTION, now))


def _run_now(wiring: Wiring, job: Job) -> None:
    atomically(wiring.store, lambda tx: wiring.jobs.run_now(tx, job))


def _advertiser_key(event: StripeEvent) -> keys.Key[Any] | None:
    """Where the verification or the saved card that it reports is kept."""
    if event.family == "identity.verification_session":
        advertiser = (
            event.stripe_id("metadata", "user_id")
            or event.stripe_id("client_reference_id")
            or event.stripe_id("related_customer")
        )
        return keys.verification(advertiser) if advertiser else None
    customer_id = event.stripe_id("customer") if event.type == "setup_intent.succeeded" else None
    # A customer with an id of somebody's own choosing cannot bid, nor may the webhook write there.
    return keys.saved_cards(customer_id) if customer_id and customer_id.startswith("cus_") else None


def _keep_for_advertiser(tx: Transaction, event: StripeEvent) -> None:
    if not (event.stripe_id("id") and (key := _advertiser_key(event))):
        return
    if event.family == "setup_intent":
        if card_id := event.stripe_id("payment_method"):
            tx.put(key, with_card(tx.get(key) or (), SavedCard(event.created, card_id)))
    elif status := event.stripe_id("status"):
        reported, known = Verification(event.created, status), tx.get(key)
        if known is None or reported.recency > known.recency:
            tx.put(key, reported)
