"""P11: each case is mailed once, with its facts and the next step that fits."""

from collections.abc import Iterator
from datetime import datetime

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.story_world import (
    PROMPTLY,
    StoryWorld,
    from_unix,
    in_euros,
)
from spotlight_sandbox.promises.records import Json
from spotlight_sandbox.promises.world import day_start
from spotlight_sandbox.runtime.messaging import Notification

_COMMANDS = {
    "unknown_charge": "cases close",
    "credit_note_refused": "cases close",
    "invoice_incomplete": "cases close",
    "reinvoice": "invoice reissue",
    "archive_failed": "doctor",
    "saga_failed": "saga restart",
    "short_served": "invoice refund",
    "payment_stuck": "auction show",
}


def cases_are_told_once_and_in_full(world: StoryWorld) -> Iterator[str]:
    books = {book.id: book for book in world.books}
    for case in world.records.all("Case"):
        cause, name = case["cause"], case["sk"].removeprefix("case#")
        told = [each for each in world.box.notifications if f"Case: {name}\n" in each.message]
        if not (told or world.story.has_lost_a_table) or (
            len(told) > case["times_opened"] and not world.story.troubles
        ):
            yield f"the case {name} opened {case['times_opened']} times, and was told {len(told)}"
        named = (cents for _, cents in world.memory.case_amounts[name] if cents is not None)
        amounts = {
            in_euros(cents) if cause["currency"] == "eur" else f"{cents:,} JPY" for cents in named
        }
        for mail in told:
            facts = ["spotlight ", *_facts(world, cause, books.get(cause["invoice_id"]), mail)]
            has_amount = (
                cause["kind"] != "saga_failed" and "details were lost" not in cause["detail"]
            )
            if has_amount and not any(each in mail.message for each in amounts):
                facts += amounts
            for fact in (each for each in facts if each not in mail.message):
                yield f"the mail about the case {name} does not say {fact!r}"
            if "None" in mail.message:
                yield f"the mail about the case {name} lacks a fact"


def _facts(
    world: StoryWorld, cause: Json, book: InvoiceBooks | None, mail: Notification
) -> Iterator[str]:
    kind, subject = cause["kind"], cause["subject"]
    if kind in _COMMANDS:
        yield f"spotlight {_COMMANDS[kind]}"
    if kind in ("inquiry", "unknown_charge"):
        dispute = world.box.stripe.get(subject)
        if all(each.endswith("needs_response") for each in world.statuses_of(dispute)):
            yield world.deadline_of(dispute) or ""
    if book is None:
        return
    yield from (book.user, book.invoice["number"])
    start = day_start(world.sent_auctions[book.auction_id].day)
    if kind == "payment_stuck":
        yield f"{start:%Y-%m-%d %H:%M}"
    if kind == "short_served" and (pulled := world.event("pulled", invoice_id=book.id)):
        is_by_then = pulled.at + PROMPTLY < mail.at or not world.story.troubles
        if is_by_then and pulled.at <= mail.at and not world.story.has_lost_a_table:
            yield "revoked" if pulled["reason_code"] == "creative_revoked" else "chargeback"
    if kind == "undeliverable":
        yield "lost their turn" if subject.startswith("lost_turn.") else "spotlight invoice send"
    if kind == "fraud_warning" and world.story.was_calm(start, mail.at):
        is_undecided = not (book.chargebacks or world.story.of("cancel")) and world.could_win(book)
        if is_undecided and mail.at < start and not world.story.troubles:
            yield "spotlight auction cancel"
        elif world.events("live", invoice_id=book.id) and _opened_after(world, cause, start):
            yield "Do not refund"
    if kind == "double_loss" and not book.disputes:
        yield "spotlight cases close"
    if kind == "double_loss" and len(book.disputes) == 1 and not world.story.troubles:
        dispute = book.disputes[0]
        is_later = from_unix(dispute["created"]) + PROMPTLY > mail.at
        if world.statuses_of(dispute) == {"needs_response"} and not is_later:
            yield world.deadline_of(dispute) or ""
    if kind == "refund_owed" and not (world.takeovers(book) or world.story.troubles):
        is_unrefundable = not book.charges or book.refunds != book.standing_refunds
        if is_unrefundable and not (book.credit_applied_cents or book.disputes):
            yield "spotlight invoice repaid"


def _opened_after(world: StoryWorld, cause: Json, at: datetime) -> bool:
    return world.memory.case_amounts[f"{cause['kind']}:{cause['subject']}"][0][0] > at + PROMPTLY
