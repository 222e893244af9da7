"""P10: how long a bidder has to pay, and how soon the turn passes on."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

from spotlight_sandbox.promises import lost_turns
from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.story_world import PROMPTLY, StoryWorld, from_unix
from spotlight_sandbox.promises.lost_turns import closed_at
from spotlight_sandbox.runtime.mail import SentMail

_SECOND, _MINUTE = timedelta(seconds=1), timedelta(minutes=1)
# Past its window, a payment in flight is looked at this often.
POLL = timedelta(minutes=5)
# Each of an invoice's events may wake its saga, by a webhook and again by the sweep.
_LOOKS_PER_INVOICE = 12
_DEADLINES = {
    r"\d\d:\d\d UTC on \d+ \w+ \d{4}": "%H:%M UTC on %d %B %Y",
    r"[\d.]{10} um \d\d:\d\d Uhr UTC": "%d.%m.%Y um %H:%M Uhr UTC",
}


def window_end(world: StoryWorld, day: date, opened_at: datetime) -> datetime:
    return from_unix(lost_turns.window_end(world, day, opened_at.timestamp()))


def link_mails(world: StoryWorld, *books: InvoiceBooks) -> list[SentMail]:
    return [m for m in world.box.mail if any(f"/{book.id}-" in m.body for book in books)]


def deadline_in(mail: SentMail) -> datetime | None:
    found = ((re.search(pattern, mail.body), form) for pattern, form in _DEADLINES.items())
    times = (datetime.strptime(text[0], form).replace(tzinfo=UTC) for text, form in found if text)
    return next(times, None)


def links_give_the_whole_window(world: StoryWorld) -> Iterator[str]:
    for link in world.events("payment_link"):
        books = world.books_of(link["auction_id"], link["user_id"])
        day, deadline = date.fromisoformat(link["day"]), datetime.fromisoformat(link["deadline"])
        earliest = window_end(world, day, from_unix(books[0].invoice["created"])) - _SECOND
        if not earliest <= deadline <= max(link.at, window_end(world, day, link.at)):
            yield f"the link of {books[-1]} gives until {deadline}, which is not its window's end"
        for number, mail in enumerate(link_mails(world, *books)):
            shortest = deadline if number else window_end(world, day, mail.at - PROMPTLY)
            told = deadline_in(mail)
            if not (
                told
                and min(shortest, deadline) - _MINUTE <= told <= window_end(world, day, mail.at)
            ):
                yield f"a mail about {books[-1]} gives until {told}, which is not its window's end"
            elif not number and told < shortest - _MINUTE:
                yield f"the window of {books[-1]} did not start when its link was out"


def windows_end_on_time(world: StoryWorld) -> Iterator[str]:
    for book in world.books:
        versions = world.books_of(book.auction_id, book.user)
        if not versions or book is not versions[-1]:
            continue
        who = {"auction_id": book.auction_id, "user_id": book.user}
        ending, issued_at = (
            world.event("declined", "won", **who),
            from_unix(book.invoice["created"]),
        )
        ended_at = ending.at if ending else None
        if book.is_paid and not book.is_written_off:
            paid_at = from_unix(closed_at(book) or 0)
            heard_at = world.heard_at(book.log.first("invoice.paid", book.invoice), paid_at)
            heard_at += POLL * was_in_flight(world, book)
            if world.is_late(paid_at, ended_at, heard_at - paid_at + PROMPTLY):
                yield f"{book} was paid, and its saga went on waiting"
        told = list(filter(None, map(deadline_in, link_mails(world, *versions))))
        if world.setting("MAIL_FROM") == "platform":
            told = [
                datetime.fromisoformat(e["deadline"]) for e in world.events("payment_link", **who)
            ]
        if ending and ending["reason_code"] == "not_paid_in_time" and told:
            is_early = ending.at < max(told) and world.story.was_calm(issued_at, ending.at)
            if is_early:
                yield f"{book} was closed before the deadline in its mail"
        for cause, at in _ends_of_the_window(world, book, told).items():
            since = max(at, issued_at)
            if not was_in_flight(world, book) and world.is_late(since, ended_at, PROMPTLY):
                yield f"{book} stayed open after {cause}"


def _ends_of_the_window(
    world: StoryWorld, book: InvoiceBooks, told: list[datetime]
) -> dict[str, datetime]:
    story, creative_id = world.story, world.bid_of(book)["creative"]["id"]
    voided = book.log.first("invoice.voided", book.invoice)
    ends = {
        "its deadline": max(told) + _MINUTE if told else None,
        "its creative was revoked": story.answered_at("revoke", creative_id),
        "its auction was cancelled": story.answered_at("cancel", book.auction_id),
        "it was voided": voided and world.heard_at(voided, from_unix(voided["created"])),
    }
    return {cause: at for cause, at in ends.items() if at}


def was_in_flight(world: StoryWorld, book: InvoiceBooks) -> bool:
    intents = world.box.stripe.all("payment_intent", invoice=book.id)
    return any(book.log.first("payment_intent.processing", each) for each in intents)


def only_payments_in_flight_are_polled(world: StoryWorld) -> Iterator[str]:
    for execution in world.box.executions():
        books = [each for each in world.books if each.saga_id == execution.input["saga_id"]]
        looks = sum(state == "CHECK_PAYMENT" for _, state in execution.states)
        allowed = _LOOKS_PER_INVOICE * len(books)
        is_awaited = any(was_in_flight(world, each) for each in books) or world.story.troubles
        if looks > allowed and not is_awaited:
            yield f"{execution.name} polled {looks} times, with no payment in flight"
