"""P9: each cause gets its case. Those about money are checked in `money`."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.deadlines import window_end
from spotlight_sandbox.promises.decisions.story_world import StoryWorld, from_unix
from spotlight_sandbox.promises.lost_turns import closed_at
from spotlight_sandbox.promises.story_log import UNKNOWN_AUCTION
from spotlight_sandbox.promises.world import day_start

_HOUR = timedelta(hours=1)
_DRAFTS_BEFORE_A_CASE = 4


def causes_have_their_case(world: StoryWorld) -> Iterator[str]:
    known, stripe = world.records.known_cases, world.box.stripe
    for book in world.books:
        for charge in book.charges:
            for warning in stripe.all("radar.early_fraud_warning", charge=charge["id"]):
                if warning["actionable"] and warning["id"] not in known("fraud_warning"):
                    yield f"the fraud warning on {book} has no case"
    for invoice in stripe.all("invoice"):
        labels, subject = invoice["metadata"], f"{invoice['id']}/unknown"
        is_ours = labels.get("environment") == world.setting("ENV")
        is_stray = is_ours and labels.get("auction_id") == UNKNOWN_AUCTION
        if is_stray and invoice["status"] != "void" and subject not in known("changed_in_stripe"):
            yield f"{invoice['id']} has our metadata and no sale, and no case is open"


def lasting_trouble_has_its_case(world: StoryWorld) -> Iterator[str]:
    story, ever = (
        world.story,
        {case["sk"].removeprefix("case#") for case in world.records.all("Case")},
    )
    changes, deleted = (
        len(story.of("change_draft")),
        world.box.stripe.all("event", type="invoice.deleted"),
    )
    is_reported = story.has_lost_a_table or any(each.endswith("/draft") for each in ever)
    if len(deleted) >= changes > _DRAFTS_BEFORE_A_CASE and not is_reported:
        yield f"{changes} drafts were changed, and no case opened"
    for book in world.books:
        if _was_stuck(world, book) and f"payment_stuck:{book.id}" not in ever:
            yield f"a payment of {book} was in flight for long, and no case opened"
        # Any further trouble might keep the case from opening.
        if len(story.troubles) == 1:
            missing = (name for name in _due_to_an_outage(world, book) if name not in ever)
            yield from (
                f"an outage lasted for hours, and the case {name} never opened" for name in missing
            )


def _due_to_an_outage(world: StoryWorld, book: InvoiceBooks) -> Iterator[str]:
    issued_at = from_unix(book.invoice["created"])
    is_paid_at_once = (
        world.could_win(book) and (closed_at(book) or 0) < book.invoice["created"] + 60
    )
    for service, since_ms, until_ms in world.box.system.traffic.outages:
        if from_unix(since_ms // 1000) > issued_at:
            continue
        lasted = min(from_unix(until_ms / 1000), world.now) - issued_at
        if service == "r2" and lasted > 2.5 * _HOUR:
            yield f"archive_failed:invoice.{book.id}"
        if service == "ses" and lasted > 7.5 * _HOUR and is_paid_at_once:
            yield f"undeliverable:invoice.{book.id}"
        if (
            service == "ses"
            and lasted > 1.6 * _HOUR
            and _waited_for_its_link(world, book, issued_at + 1.6 * _HOUR)
        ):
            yield f"undeliverable:payment_link.{book.id}"


def _was_stuck(world: StoryWorld, book: InvoiceBooks) -> bool:
    intent = next(iter(world.box.stripe.all("payment_intent", invoice=book.id)), None)
    if not (intent and book.log.first("payment_intent.processing", intent)) or world.story.troubles:
        return False
    day, issued_at = world.sent_auctions[book.auction_id].day, from_unix(book.invoice["created"])
    due_at = min(window_end(world, day, issued_at) + _HOUR, day_start(day) - _HOUR) + _HOUR / 2
    ends = (
        book.log.first(f"payment_intent.{how}", intent) for how in ("succeeded", "payment_failed")
    )
    ended_at = min((from_unix(each["created"]) for each in ends if each), default=world.now)
    return max(due_at, issued_at + _HOUR / 2) < ended_at


def _waited_for_its_link(world: StoryWorld, book: InvoiceBooks, until: datetime) -> bool:
    link = world.event("payment_link", invoice_id=book.id)
    is_early = link is not None and link.at < until - 1.5 * _HOUR
    is_open = from_unix(closed_at(book) or world.now.timestamp()) > until
    return is_early and is_open and world.setting("MAIL_FROM") != "platform"
