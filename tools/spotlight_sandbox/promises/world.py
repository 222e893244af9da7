"""All that the checks may look at, at one instant."""

import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from itertools import pairwise

from spotlight_sandbox.promises.book_reader import read_books
from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.handovers import SentAuction, find_sent_auction
from spotlight_sandbox.promises.memory import Answer, Memory
from spotlight_sandbox.promises.records import Json, TableRecords
from spotlight_sandbox.promises.story_log import StoryLog
from spotlight_sandbox.sandbox import Sandbox


def day_start(day: date) -> datetime:
    return datetime(day.year, day.month, day.day, tzinfo=UTC)


def day_end(day: date) -> datetime:
    return day_start(day) + timedelta(days=1)


@dataclass(frozen=True)
class BidderTurn:
    """A bidder's stored sale, with its activation and its invoice if it has them."""

    sale: Json
    day: date
    activation: Json | None
    book: InvoiceBooks | None

    @property
    def user(self) -> str:
        return str(self.sale["bid"]["user_id"])

    @property
    def creative(self) -> Json:
        return dict(self.sale["bid"]["creative"])

    @property
    def was_shown(self) -> bool:
        return bool(self.activation and self.activation["shown_at"])


class World:
    def __init__(
        self,
        box: Sandbox,
        records: TableRecords,
        memory: Memory,
        faultless: bool,
        story: StoryLog,
    ) -> None:
        self.box = box
        self.now = box.now
        self.records = records
        self.memory = memory
        self.faultless = faultless
        self.story = story

    @cached_property
    def days(self) -> dict[str, date]:
        """By auction id."""
        return {a["auction_id"]: date.fromisoformat(a["day"]) for a in self.records.all("Auction")}

    @cached_property
    def books(self) -> list[InvoiceBooks]:
        return read_books(self.box.stripe, self.records, self.setting("ENV"))

    def setting(self, name: str) -> str:
        return str(self.box.system.functions["steps"].environ[f"SPOTLIGHT_{name}"])

    @cached_property
    def sent_auctions(self) -> dict[str, SentAuction]:
        """By auction id. A sandbox that records no calls has none."""
        known = self.memory.sent_auctions
        for stored in self.records.all("Auction"):
            if stored["auction_id"] not in known:
                known[stored["auction_id"]] = find_sent_auction(self.box.invocations, stored)
        return {auction_id: sent for auction_id, sent in known.items() if sent}

    def difference_from_bid(self, book: InvoiceBooks) -> str | None:
        auction = self.sent_auctions.get(book.auction_id)
        return auction.difference_from(book.user, book.invoice) if auction else None

    def could_win(self, book: InvoiceBooks) -> bool:
        is_void_in_effect = book.is_copy or book.is_written_off or book.is_credited_unpaid
        return book.is_paid and not is_void_in_effect and not self.difference_from_bid(book)

    def chargebacks_on_winners(self, auction_id: str) -> list[tuple[str, Json]]:
        """Each with its bidder."""
        books = (b for b in self.books if b.auction_id == auction_id and self.could_win(b))
        return [(book.user, dispute) for book in books for dispute in book.chargebacks]

    def goodwill_cents(self, book: InvoiceBooks) -> int:
        return sum(
            entry["facts"]["amount_cents"]
            for entry in self.records.of(book.auction_id, "Entry")
            if entry["what"] == "refund_ordered" and entry["facts"]["invoice_id"] == book.id
        )

    def takeovers(self, book: InvoiceBooks) -> list[tuple[float, int]]:
        """When a person closed its `refund_owed` case, and over how many cents."""
        closings = [
            (entry["at"], facts["amount_cents"])
            for entry in self.records.of(book.auction_id, "Entry")
            if entry["what"] == "case_closed"
            if (facts := entry["facts"])["case_id"] == f"refund_owed:{book.id}" and facts["by"]
        ]
        # A story may have deleted the trail.
        closings = closings or [
            (case["closed_at"], case["cause"]["amount_cents"])
            for case in self.records.all("Case")
            if case["sk"] == f"case#refund_owed:{book.id}" and case["dismissed_by"]
        ]
        return sorted((datetime.fromisoformat(at).timestamp(), cents) for at, cents in closings)

    @cached_property
    def turns(self) -> list[BidderTurn]:
        books = {book.id: book for book in self.books}
        activations = self.activations
        return [
            BidderTurn(
                sale,
                date.fromisoformat(sale["day"]),
                activations.get(sale["saga_id"]) if sale["status"] == "won" else None,
                books.get(sale["invoice_id"]),
            )
            for sale in self.records.all("Sale")
        ]

    @cached_property
    def activations(self) -> dict[str, Json]:
        """By saga id."""
        slots = self.records.all("Slot")
        return {saga: each for slot in slots for saga, each in slot["activations"].items()}

    @cached_property
    def shown_invoices(self) -> set[str]:
        return {turn.sale["invoice_id"] for turn in self.turns if turn.was_shown}

    @cached_property
    def rows(self) -> dict[date, Json]:
        return {date.fromisoformat(row["day"]): row for row in self.records.all("SpotlightRow")}

    @cached_property
    def revoked(self) -> dict[str, datetime]:
        """When, by creative id."""
        found = self.records.all("Revocation")
        return {each["creative_id"]: datetime.fromisoformat(each["revoked_at"]) for each in found}

    @cached_property
    def cancelled(self) -> dict[str, datetime]:
        """When somebody asked for it, by auction id."""
        return {
            each["auction_id"]: datetime.fromisoformat(each["at"])
            for each in self.records.all("Entry")
            if each["what"] == "cancelled"
        }

    @cached_property
    def deactivated(self) -> dict[str, datetime]:
        """When DEACTIVATE had run, by dispute id: from its record, or else from a history."""
        in_histories = {
            execution.input["saga_id"].removeprefix("dispute:"): at
            for execution in reversed(self.box.executions())
            for (_, state), (at, following) in pairwise(execution.states)
            if state == "DEACTIVATE" != following
        }
        return in_histories | {
            each["dispute_id"]: datetime.fromisoformat(each["decided_at"])
            for each in self.records.all("DeactivationRecord")
        }

    @cached_property
    def running(self) -> set[str]:
        return {e.input["saga_id"] for e in self.box.executions() if e.status == "RUNNING"}

    @cached_property
    def house_ad(self) -> Json:
        return dict(json.loads(self.box.environ["SPOTLIGHT_HOUSE_AD"]))

    @cached_property
    def answers(self) -> list[Answer]:
        """Asked again only when the date or the route's table has changed, or it failed."""
        today = self.now.date()
        paths = {"/spotlight": today} | {f"/spotlight/{day}": day for day in self.rows}
        state = today, self.rows, self.revoked
        if state != self.memory.answered_for or any(a.status >= 500 for a in self.memory.answers):
            self.memory.answers = [self.ask(path, day) for path, day in paths.items()]
            self.memory.answered_for = state
        return self.memory.answers

    def ask(self, path: str, day: date) -> Answer:
        reply = self.box.http("GET", path, signed=False)
        creative = reply.json()["creative"] if reply.status == 200 else None
        creative = creative and {k: v for k, v in creative.items() if k != "image_url"}
        return Answer(path, day, reply.status, creative)

    def restarts_exhausted(self, saga_id: str) -> bool:
        """Whether an open case hands this saga to a person."""
        names = {e.name for e in self.box.executions() if e.input["saga_id"] == saga_id}
        runs = (job for job in self.records.all("Work") if job["run"])
        names |= {job["subject"] for job in runs if job["run"]["saga_id"] == saga_id}
        subjects = self.records.known_cases("saga_failed")
        return any(subject.rpartition("/")[2] in names for subject in subjects)

    def reclaims(self, auction_id: str) -> set[str]:
        saga_ids = {execution.input["saga_id"] for execution in self.box.executions()}
        saga_ids |= {book.saga_id for book in self.books}
        return {each for each in saga_ids if each.startswith(f"{auction_id}:reclaim:")}
