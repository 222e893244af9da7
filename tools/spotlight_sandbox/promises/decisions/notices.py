"""P11: the operator's notices of a chargeback, of its deadline, and of a day that went unsold."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.answers import status_due
from spotlight_sandbox.promises.decisions.story_world import (
    BY_THE_NEXT_SWEEP,
    PROMPTLY,
    StoryWorld,
    from_unix,
    in_euros,
)
from spotlight_sandbox.promises.handovers import SentAuction
from spotlight_sandbox.promises.ranking import awaits_a_person
from spotlight_sandbox.promises.records import Json
from spotlight_sandbox.promises.world import day_end, day_start
from spotlight_sandbox.runtime.messaging import Notification

_REMINDER_LEAD = timedelta(days=3)


def _notices(world: StoryWorld, title: str, naming: str) -> list[Notification]:
    titled = (each for each in world.box.notifications if f"] Notice: {title}" in each.subject)
    return [each for each in titled if f"{naming}\n" in each.message]


def each_chargeback_has_its_notices(world: StoryWorld) -> Iterator[str]:
    for book in world.books:
        for dispute in book.disputes:
            name, is_chargeback = dispute["id"], dispute in book.chargebacks
            first = _notices(world, "chargeback", f"Dispute: {name}")
            reminders = _notices(world, "answer", f"Dispute: {name}")
            if max(len(first), len(reminders)) > is_chargeback and not (
                is_chargeback and world.story.troubles
            ):
                yield f"{name} got {len(first)} notices and {len(reminders)} reminders"
            for notice in (*first, *reminders):
                yield from (
                    f"a notice of {name} {x}" for x in _faults(world, book, dispute, notice)
                )
            if is_chargeback and world.deadline_of(dispute):
                due_by = dispute["evidence_details"]["due_by"]
                yield from _reminder(world, book, dispute, from_unix(due_by), reminders)


def _faults(
    world: StoryWorld, book: InvoiceBooks, dispute: Json, notice: Notification
) -> Iterator[str]:
    facts = [in_euros(dispute["amount"]), dispute["reason"], book.invoice["number"], book.user]
    awaits_answer = world.statuses_of(dispute, notice.at) == {"needs_response"}
    if awaits_answer and (deadline := world.deadline_of(dispute)):
        facts.append(deadline)
    if run := _how_the_ad_ran(world, book, notice.at):
        facts.append(run)
    contest = f"spotlight dispute contest {dispute['id']}"
    is_repaid_before = any(
        from_unix(each["created"]) + PROMPTLY < notice.at for each in book.standing_refunds
    )
    is_in_time = notice.at < from_unix(dispute["evidence_details"]["due_by"] or 0)
    if awaits_answer and is_in_time and run and ("never" not in run or is_repaid_before):
        facts.append(contest)
    yield from (f"does not say {fact!r}" for fact in facts if fact not in notice.message)
    is_open = "needs_response" in world.statuses_of(dispute, notice.at)
    is_repaid = (
        book.refunds
        or book.transfers
        or len(book.notes) + len(book.disputes) > 2
        or not all(map(book.is_ours, book.notes))
        or book.credit_returned_cents
        or len(book.disputes) > 1
    )
    if contest in notice.message and not (
        is_open and (is_repaid or run is None or "never" not in run)
    ):
        yield "offers to contest what cannot be contested"


def _how_the_ad_ran(world: StoryWorld, book: InvoiceBooks, at: datetime) -> str | None:
    """None where the events leave it open."""
    day = world.sent_auctions[book.auction_id].day
    if not (live := world.event("live", invoice_id=book.id)):
        decided = world.event("charged_back", invoice_id=book.id)
        return "never ran" if decided and decided["effect"] != "NOT_THE_WINNER" else None
    if world.story.of("damage_row"):
        return None
    if pulled := world.event("pulled", invoice_id=book.id):
        missed = min(pulled.at - live.at, day_end(day) - pulled.at)
        return "part of its day" if missed > PROMPTLY else None
    is_whole = not world.story.troubles and live.at < day_start(day) + PROMPTLY / 4
    return "its whole day" if is_whole and at >= day_end(day) + PROMPTLY else None


def _reminder(
    world: StoryWorld, book: InvoiceBooks, dispute: Json, due_by: datetime, sent: list[Notification]
) -> Iterator[str]:
    due_at = due_by - _REMINDER_LEAD
    if any(each.at < due_at for each in sent):
        yield f"the reminder of {dispute['id']} came over three days before its deadline"
    is_unanswered = world.statuses_of(dispute, due_at + BY_THE_NEXT_SWEEP) == {"needs_response"}
    has_run = _how_the_ad_ran(world, book, due_at) in ("part of its day", "its whole day")
    if (
        is_unanswered
        and has_run
        and world.is_late(due_at, sent[0].at if sent else None, BY_THE_NEXT_SWEEP)
    ):
        yield f"nobody was reminded of the deadline of {dispute['id']}"


def each_unsold_day_has_its_notice(world: StoryWorld) -> Iterator[str]:
    for auction in world.sent_auctions.values():
        notices = _notices(world, f"house ad on {auction.day}", f"Auction: {auction.id}")
        is_unsold = bool(auction.ranking) and not world.event("live", auction_id=auction.id)
        # While a payment is in flight the day may yet be sold, and `payment_stuck` tells of that.
        is_open = any(b.auction_id == auction.id and b.is_payable for b in world.books)
        is_due = is_unsold and status_due(world, auction) == "house_ad" and not is_open
        if is_due and not notices and not awaits_a_person(world, auction.id):
            yield f"nobody was told that {auction.day} gets the house ad"
        is_repeated = len(notices) > 1 and not world.story.troubles
        if is_repeated or (notices and not (is_unsold or _may_be_sold_after_all(world, auction))):
            yield f"{auction.id} got {len(notices)} notices of a house ad"
        for notice in notices:
            for fact in _facts_of_an_unsold_day(world, auction, notice.at):
                if fact not in notice.message:
                    yield f"the notice of the house ad on {auction.day} does not say {fact!r}"


def _may_be_sold_after_all(world: StoryWorld, auction: SentAuction) -> bool:
    """The refund that lost the day has failed, or a chargeback has passed the day on."""
    has_failed_refund = any(book.refunds != book.standing_refunds for book in world.books)
    return has_failed_refund or bool(world.reclaims(auction.id))


def _facts_of_an_unsold_day(world: StoryWorld, auction: SentAuction, at: datetime) -> Iterator[str]:
    house_ad = world.event("house_ad", auction_id=auction.id)
    known_by = (
        at
        if house_ad and house_ad.at < at and len(world.reclaims(auction.id)) == 0
        else at - PROMPTLY
    )
    for ending in world.events("skipped", "declined", auction_id=auction.id):
        if ending.at < known_by and not world.story.has_lost_recent_writes:
            yield f"{ending['user_id']}: {ending['reason']}"
    if at < day_start(auction.day):
        yield f"spotlight auction cancel {auction.id}"
