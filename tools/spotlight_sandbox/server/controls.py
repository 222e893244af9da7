"""The sandbox's own routes: its clock, its customers, and what the outside world does to it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from datetime import UTC, date, datetime, timedelta
from typing import Any

from spotlight.adapters.dynamodb import keys
from spotlight.domain.auction import MIN_CENTS, Auction
from spotlight.domain.calendar import DAY, slot_start, timestamp
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.scenarios.bidders import Bidder, StagedAuction, enrol, put_asset, stage
from spotlight_sandbox.scenarios.durations import MAX_DURATION
from spotlight_sandbox.scenarios.events import Unavailable, apply_event
from spotlight_sandbox.scenarios.files import read_bid, read_bids, read_event
from spotlight_sandbox.scenarios.player import Player
from spotlight_sandbox.scenarios.story import Bid
from spotlight_sandbox.scenarios.table import Malformed, Table
from spotlight_sandbox.server.clock import RunningClock
from spotlight_sandbox.server.ports import Answer
from spotlight_sandbox.stripe_double import Impossible

READY_BIDS = (Bid("alice", 50_000), Bid("bob", 42_000), Bid("carol", 30_000))
_READY_TO_FAIL = (Bid("dave", MIN_CENTS, "declines"), Bid("erin", MIN_CENTS, "challenges"))
# Leaves time for a challenge and a reclaim, however late in the day the sandbox was started.
_MIN_NOTICE = timedelta(hours=4)


class Controls:
    def __init__(self, box: Sandbox, clock: RunningClock) -> None:
        self._box = box
        self._clock = clock
        self._bidders = {bid.user: enrol(box, bid) for bid in (*READY_BIDS, *_READY_TO_FAIL)}
        self._routes: dict[str, Callable[[Table], Any]] = {
            "GET /clock": lambda _: {"now": box.now.isoformat()},
            "POST /clock": self._move_clock,
            "GET /customers": lambda _: [asdict(each) for each in self._bidders.values()],
            "POST /customers": self._add_customer,
            "POST /assets": self._add_asset,
            "GET /handover": self._handover,
            "POST /handover": self._handover,
            "POST /events": self._play,
            "GET /published": lambda _: [event.envelope() for event in box.published],
            "GET /mail": self._mail,
        }

    def answer(self, method: str, target: str, body: bytes) -> Answer:
        if (route := self._routes.get(f"{method} {target}")) is None:
            return json_answer(404, {"error": f"the routes are {', '.join(self._routes)}"})
        try:
            return json_answer(200, route(Table(json.loads(body or b"{}"), "")))
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            return json_answer(400, {"error": f"the body is not JSON: {error}"})
        except Malformed as error:
            return json_answer(400, {"error": str(error)})
        except (Impossible, Unavailable) as error:
            return json_answer(409, {"error": f"that cannot happen now: {error}"})

    def _mail(self, _table: Table) -> list[dict[str, object]]:
        """To advertisers, and what the alert topic sends to the operator."""
        box = self._box
        mails = [(m.at, m.to, m.subject, m.body, list(m.attachments)) for m in box.mail]
        mails += [(n.at, "operator", n.subject, n.message, []) for n in box.notifications]
        mails.sort(key=lambda mail: mail[0])
        return [
            {"number": number, "at": timestamp(at), "to": to}
            | {"subject": subject, "body": body, "attachments": files}
            for number, (at, to, subject, body, files) in enumerate(mails, 1)
        ]

    def _move_clock(self, table: Table) -> dict[str, str]:
        table.allow(("by", "to"))
        now = self._box.now
        if ("by" in table) == ("to" in table):
            table.refuse("by", "give either a duration or a time to move to")
        when = now + table.duration("by") if "by" in table else self._read_time(table)
        if not now <= when <= now + MAX_DURATION:
            table.refuse("to", f"must be within {MAX_DURATION.days} days after {timestamp(now)}")
        self._clock.jump_to(when)
        return {"now": self._box.now.isoformat()}

    def _read_time(self, table: Table) -> datetime:
        if (text := table.text("to")) == "slot":
            starts = [slot_start(auction.day) for auction in self._auctions()]
            if not (coming := [start for start in starts if start > self._box.now]):
                table.refuse("to", "no auction is waiting for its slot")
            return min(coming)
        try:
            when = datetime.fromisoformat(text)
        except ValueError:
            table.refuse("to", f"{text!r} is neither `slot` nor a time like 2027-03-01T12:00Z")
        return when if when.tzinfo else when.replace(tzinfo=UTC)

    def _add_customer(self, table: Table) -> dict[str, Any]:
        bid = read_bid(Table({"cents": MIN_CENTS, **table.values}))
        if bid.user in self._bidders:
            table.refuse("user", f"{bid.user} exists already")
        self._bidders[bid.user] = enrol(self._box, bid)
        return asdict(self._bidders[bid.user])

    def _add_asset(self, table: Table) -> dict[str, str]:
        table.allow(("key",))
        if not (key := table.text("key")):
            table.refuse("key", "must not be empty")
        put_asset(self._box, key)
        return {"key": key}

    def _handover(self, table: Table) -> dict[str, Any]:
        """Only a body: handing it over is the caller's part. New users become customers."""
        table.allow(("day", "bids"))
        text = table.text("day", str(self._free_day()))
        try:
            day = date.fromisoformat(text)
        except ValueError:
            table.refuse("day", f"{text!r} is not a date like 2027-03-01")
        bids = read_bids(table) if "bids" in table else READY_BIDS
        auction = stage(self._box, day, bids, known=self._bidders)
        if cancelled := self._box.wiring.store.list(keys.cancelled_auction(day)):
            auction = replace(auction, auction_id=f"{auction.auction_id}-{len(cancelled) + 1}")
        self._bidders |= auction.bidders
        return auction.handover(self._box.environ["SPOTLIGHT_CURRENCY"], self._box.now)

    def _play(self, table: Table) -> dict[str, str]:
        values = {key: value for key, value in table.values.items() if key != "auction"}
        auction = self._auction_for(table)
        if "at" in table:
            table.refuse("at", "an event happens now; move the clock first")
        timing = {} if "before" in table else {"at": "0s"}
        event = read_event(Table(values | timing), auction.bidders)
        if event.before:
            Player(self._box, auction, [event], hands_over=False)
        else:
            apply_event(self._box, auction, event)
        return {"auction_id": auction.auction_id}

    def _auction_for(self, table: Table) -> StagedAuction:
        """The one named; else the newest that the user bid in; else the next to be handed over."""
        stored = {auction.auction_id: auction for auction in self._auctions()}
        if "auction" in table:
            return self._staged(stored[table.choice("auction", stored, what="auction")])
        for auction in map(self._staged, reversed(stored.values())):
            if "user" not in table or table.text("user") in auction.bidders:
                return auction
        day = self._free_day()
        return StagedAuction(f"auc-{day}", day, (), self._bidders)

    def _staged(self, auction: Auction) -> StagedAuction:
        ranks = range(1, auction.bidder_count + 1, keys.BIDS_PER_PAGE)
        pages = (self._box.wiring.store.get(keys.bid_page(auction.auction_id, r)) for r in ranks)
        bidders = {
            bid.user_id: Bidder(bid.user_id, bid.stripe_customer_id, bid.creative)
            for page in pages
            for bid in page or ()
        }
        return StagedAuction(auction.auction_id, auction.day, (), bidders)

    def _auctions(self) -> list[Auction]:
        store = self._box.wiring.store
        auctions = (store.require(keys.auction(each)) for each in store.list(keys.auction_of_day()))
        return sorted(auctions, key=lambda auction: auction.received_at)

    def _free_day(self) -> date:
        days = _days_after(self._box.now + _MIN_NOTICE)
        return next(day for day in days if not self._box.wiring.store.get(keys.auction_of_day(day)))


def _days_after(moment: datetime) -> Iterator[date]:
    while True:
        moment += DAY
        yield moment.date()


def json_answer(status: int, value: object) -> Answer:
    return (
        status,
        {"content-type": "application/json"},
        json.dumps(value, indent=2).encode() + b"\n",
    )
