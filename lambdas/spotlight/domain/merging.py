"""How a restore joins a live record with a saved one, so that what either knows is kept.

The live one need not be the later: after the damage it may have been made again from nothing.
"""

from dataclasses import replace
from datetime import datetime
from functools import reduce
from typing import TypeVar

from spotlight.domain import audit
from spotlight.domain.advertiser import SavedCard, Strike, Verification, with_card
from spotlight.domain.audit import AuditDetails, AuditEvent
from spotlight.domain.balance import Takeover
from spotlight.domain.cases import Case
from spotlight.domain.cursor import Cursor
from spotlight.domain.dispute import DeactivationRecord
from spotlight.domain.environment import EnvironmentBinding
from spotlight.domain.jobs import Job
from spotlight.domain.replacement import Reissue
from spotlight.domain.sale import Progress, Sale, SalePointer, SaleStatus, WonSlot
from spotlight.domain.settling import Settlement
from spotlight.domain.slot import Activation, Marker, Revocation, Slot, SpotlightRow

T = TypeVar("T")

# A win outranks a pass: the bidder has paid, and their ad may have run.
_STATUSES = (SaleStatus.CLAIMED, SaleStatus.INVOICED, SaleStatus.PASSED_OVER, SaleStatus.WON)


def keep_live(live: T, _saved: T) -> T:
    return live


def progress(live: Progress, saved: Progress) -> Progress:
    return max(live, saved, key=lambda each: each.rank)


def sale(live: Sale, saved: Sale) -> Sale:
    def stage(one: Sale, other: Sale) -> tuple[int, bool, int, bool]:
        revises = other.invoice_id in one.other_invoice_ids
        draft = one.key_generation if one.status is SaleStatus.CLAIMED else 0
        return _STATUSES.index(one.status), revises, draft, one.invoice_id is not None

    ahead, behind = (saved, live) if stage(saved, live) > stage(live, saved) else (live, saved)
    issued = behind.invoice_id if behind.status is not SaleStatus.CLAIMED else None
    others = _union(live.other_invoice_ids, (*saved.other_invoice_ids, *filter(None, [issued])))
    return replace(
        ahead,
        key_generation=max(live.key_generation, saved.key_generation),
        payment_deadline=ahead.payment_deadline or behind.payment_deadline,
        linked_invoice_id=ahead.linked_invoice_id or behind.linked_invoice_id,
        other_invoice_ids=tuple(each for each in others if each != ahead.invoice_id),
    )


def won_slot(live: WonSlot, saved: WonSlot) -> WonSlot:
    return min(live, saved, key=lambda each: each.won_at)


def slot(live: Slot, saved: Slot) -> Slot:
    # Two markers for different users are two chargebacks, and the second closes the slot.
    markers = {each.marker for each in (live, saved) if each.marker}
    marker = Marker() if len(markers) > 1 else next(iter(markers), None)
    activations = dict(live.activations)
    for saga_id, each in saved.activations.items():
        activations[saga_id] = _activation(activations.get(saga_id, each), each)
    cancelled_at = min(filter(None, (live.cancelled_at, saved.cancelled_at)), default=None)
    return Slot(marker, activations, cancelled_at)


def _activation(live: Activation, saved: Activation) -> Activation:
    """An ad that was shown stays shown. Otherwise the first decision stands."""
    if live.shown_at and not (saved.shown_at and saved.shown_at < live.shown_at):
        return live
    return saved


def deactivation(live: DeactivationRecord, saved: DeactivationRecord) -> DeactivationRecord:
    return min(live, saved, key=lambda each: each.decided_at)


def settlement(live: Settlement, saved: Settlement) -> Settlement:
    """The lease is the live one's. A write that is over is found to be so, and never repeated."""
    limits = (each.max_kept_cents for each in (live, saved) if each.max_kept_cents is not None)
    writes = [each.pending_write for each in (live, saved) if each.pending_write]
    return replace(
        live,
        pending_write=max(writes, key=lambda w: (w.sent_at, w.outcome_unknown), default=None),
        repaid_cents=max(live.repaid_cents, saved.repaid_cents),
        max_kept_cents=min(limits, default=None),
        replacement_ids=_union(live.replacement_ids, saved.replacement_ids),
        recorded_ids=_union(live.recorded_ids, saved.recorded_ids),
        voided_note_ids=_union(live.voided_note_ids, saved.voided_note_ids),
        takeover=max(filter(None, (live.takeover, saved.takeover)), key=_reach, default=None),
    )


def _reach(takeover: Takeover) -> int:
    """What people will have sent back in all, once they have sent this."""
    return takeover.returned_before_cents + takeover.cents


def reissue(live: Reissue, saved: Reissue) -> Reissue:
    ahead = max(live, saved, key=lambda each: (each.key_generation, bool(each.key_spent_at)))
    return replace(live, key_generation=ahead.key_generation, key_spent_at=ahead.key_spent_at)


def audit_event(
    live: AuditEvent[AuditDetails], saved: AuditEvent[AuditDetails]
) -> AuditEvent[AuditDetails]:
    """The first stands, but an outage can grow, and a person's closing outranks our own."""
    match live.details, saved.details:
        case audit.AdMissed(until=until), audit.AdMissed(until=saved_until):
            return saved if saved_until > until else live
        case audit.CaseClosed(by=by), audit.CaseClosed(by=saved_by) if bool(by) != bool(saved_by):
            return live if by else saved
    return min(live, saved, key=lambda each: each.at)


def sale_pointer(live: SalePointer, saved: SalePointer) -> SalePointer:
    number = live.invoice_number or saved.invoice_number
    total_cents = live.invoice_total_cents or saved.invoice_total_cents
    return replace(live, invoice_number=number, invoice_total_cents=total_cents)


def saved_cards(live: tuple[SavedCard, ...], saved: tuple[SavedCard, ...]) -> tuple[SavedCard, ...]:
    return reduce(with_card, saved, live)


def verification(live: Verification, saved: Verification) -> Verification:
    return max(live, saved, key=lambda each: each.recency)


def strike(live: Strike, saved: Strike) -> Strike:
    return replace(
        live,
        struck_at=min(live.struck_at, saved.struck_at),
        lifted_at=min(filter(None, (live.lifted_at, saved.lifted_at)), default=None),
        customer_id=live.customer_id or saved.customer_id,
    )


def case(live: Case, saved: Case) -> Case:
    def recency(each: Case) -> tuple[datetime, int, bool, bool]:
        is_over = not (each.is_open or each.dismissed_by)
        return each.closed_at or each.opened_at, each.times_opened, not each.is_open, is_over

    earlier, later = sorted((saved, live), key=recency)
    if not later.is_open or earlier.is_open:
        return replace(later, times_opened=max(live.times_opened, saved.times_opened))
    if later.times_opened > earlier.times_opened:
        return later
    # It was opened by a run that did not know of the closing.
    if earlier.dismissed_by and earlier.details.amount_cents == later.details.amount_cents:
        return earlier
    return replace(later, times_opened=earlier.times_opened + 1)


def job(live: Job, saved: Job) -> Job:
    executions = filter(None, (live.execution, saved.execution))
    return replace(live, execution=max(executions, key=lambda each: each.restarts, default=None))


def environment(live: EnvironmentBinding, saved: EnvironmentBinding) -> EnvironmentBinding:
    """The first binding stands: one that was made again took whatever was deployed by then."""
    is_same = (live.currency, live.stripe_mode) == (saved.currency, saved.stripe_mode)
    return live if is_same and saved.invoice_id in (None, live.invoice_id) else saved


def cursor(live: Cursor, saved: Cursor) -> Cursor:
    return max(live, saved, key=lambda each: each.read_until)


def spotlight_row(live: SpotlightRow, saved: SpotlightRow) -> SpotlightRow:
    """An ad that has come down stays down."""
    return saved if saved.auction_id == live.auction_id and saved.creative is None else live


def revocation(live: Revocation, saved: Revocation) -> Revocation:
    return min(live, saved, key=lambda each: each.revoked_at)


def _union(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))
