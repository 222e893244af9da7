"""How the disputes stand. Nothing here writes."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.domain import audit
from spotlight.domain.calendar import DAY, slot_end, utc_now
from spotlight.domain.contesting import (
    NOTHING_TO_CONTEST,
    AdRun,
    DisputedSale,
    objection_to_answering,
    returned_apart_from,
)
from spotlight.domain.dispute import CLOSED_STATUSES, Dispute, DisputeSeen
from spotlight.domain.downtime import uptime
from spotlight.domain.errors import SagaError, TryAgain, require
from spotlight.domain.jobs import Job, JobKind
from spotlight.domain.sale import Sale, SalePointer
from spotlight.domain.slot import DeliveryStatus, Slot, delivery_status
from spotlight.services import downtime, sales
from spotlight.services.balances import read_balance
from spotlight.services.payment_owners import find_sale
from spotlight.wiring import Wiring

_PUNCTUAL = timedelta(minutes=1)


class Deadline(NamedTuple):
    due_by: datetime
    dispute_id: str


def read_open(wiring: Wiring) -> list[DisputedSale]:
    """Fresh from Stripe. Those that await an answer come first, by their deadlines."""
    undecided = _undecided(wiring, wiring.jobs.pending())
    disputes = [wiring.disputes.read(each.dispute_id) for each in undecided]
    disputes.sort(key=lambda d: (not d.awaits_answer, d.due_by or d.created_at, d.id))
    return [read_disputed_sale(wiring, each) for each in disputes if not each.is_closed]


def read_deadlines(wiring: Wiring, jobs: Iterable[Job]) -> list[Deadline]:
    """Those still to come, earliest first. From our own records, so also while Stripe is down."""
    found = []
    for seen in _undecided(wiring, jobs):
        if seen.awaits_answer and not _is_known_to_be_pointless(wiring, seen):
            with suppress(TryAgain):
                # Release 0.1.0 stored no deadline. The dispute's daily job adds it.
                due_by = seen.due_by or wiring.disputes.read(seen.dispute_id).due_by
                if due_by and due_by > utc_now():
                    found.append(Deadline(due_by, seen.dispute_id))
    return sorted(found)


def read_disputed_sale(wiring: Wiring, dispute: Dispute) -> DisputedSale:
    pointer, sale = sale_behind(wiring, dispute)
    ad_run = read_ad_run(wiring, sale)
    objection = objection_to_answering(dispute, wiring.settings.stripe_mode, utc_now())
    if objection is None and _has_nothing_to_contest(wiring, dispute.id, sale, ad_run):
        objection = NOTHING_TO_CONTEST
    return DisputedSale(dispute, pointer, ad_run, objection)


def sale_behind(wiring: Wiring, dispute: Dispute) -> tuple[SalePointer, Sale]:
    """The invoice's own pointer, which has its number, and the sale."""
    paid_for = require(find_sale(wiring, dispute.payment_intent_id), f"sale for {dispute.id}")
    reader = Snapshot(wiring.store)
    pointer = reader.get(keys.sale_pointer(paid_for.invoice_id)) or paid_for
    return pointer, sales.sale_at(reader, pointer)


def read_ad_run(wiring: Wiring, sale: Sale) -> AdRun:
    slot = wiring.store.get(keys.slot(sale.auction_id)) or Slot()
    delivery, end = delivery_status(slot, sale), slot_end(sale.day)
    if delivery is not DeliveryStatus.SHOWN:
        is_to_come = delivery is DeliveryStatus.UNDECIDED and utc_now() < end
        return AdRun.NOT_YET if is_to_come else AdRun.NEVER
    shown_at = require(slot.activations[sale.saga_id].shown_at, "time at which the ad went live")
    periods = uptime(sale.day, downtime.downtime_of(wiring, sale, shown_at))
    if not periods:
        return AdRun.NEVER  # It was activated just before midnight, and pulled just as early.
    if utc_now() < end == periods[-1][1]:
        return AdRun.LIVE_NOW
    served = sum((until - since for since, until in periods), timedelta())
    return AdRun.WHOLE_DAY if served >= DAY - _PUNCTUAL else AdRun.IN_PART


def _has_nothing_to_contest(wiring: Wiring, dispute_id: str, sale: Sale, ad_run: AdRun) -> bool:
    return ad_run is AdRun.NEVER and not returned_apart_from(dispute_id, read_balance(wiring, sale))


def _is_known_to_be_pointless(wiring: Wiring, seen: DisputeSeen) -> bool:
    """Stripe is asked only about an ad that never ran. In doubt, the deadline counts."""
    auction_id, dispute_id = require(seen.auction_id, "auction"), seen.dispute_id
    for change in wiring.audit_log.events(auction_id, audit.DisputeChanged, f"{dispute_id}/"):
        if change.user_id and change.invoice_id:
            pointer = SalePointer(auction_id, change.user_id, change.invoice_id)
            with suppress(SagaError):
                sale = sales.sale_at(Snapshot(wiring.store), pointer)
                return _has_nothing_to_contest(wiring, dispute_id, sale, read_ad_run(wiring, sale))
            break
    return False


def _undecided(wiring: Wiring, jobs: Iterable[Job]) -> list[DisputeSeen]:
    """A dispute that can still change has a job that watches it, so no history is read."""
    wanted = [keys.dispute_seen(job.subject) for job in jobs if job.kind is JobKind.WATCH_DISPUTE]
    reader = Snapshot(wiring.store)
    reader.prefetch(*wanted)
    seen = filter(None, map(reader.get, dict.fromkeys(wanted)))
    return [each for each in seen if each.auction_id and each.status not in CLOSED_STATUSES]
