"""The world, with what the platform has been told and what follows from the story's acts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.dispute_money import withdrawals
from spotlight_sandbox.promises.records import Json
from spotlight_sandbox.promises.world import World

PROMPTLY = timedelta(minutes=2)
"""A story may hold a call for half a minute, and stall several for seconds."""
BY_THE_NEXT_SWEEP = timedelta(minutes=17)
_BY_THE_DAILY_COMPARISON = timedelta(hours=25)


@dataclass(frozen=True)
class PlatformEvent:
    """`at` is when it was decided. It had surely been committed when it was published."""

    kind: str
    at: datetime
    published_at: datetime
    detail: Json

    def __getitem__(self, name: str) -> Any:
        return self.detail.get(name)


def from_unix(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def in_euros(cents: int) -> str:
    return f"{cents / 100:,.2f} EUR"


class StoryWorld(World):
    @cached_property
    def _events(self) -> list[PlatformEvent]:
        first = {each.detail["id"]: each for each in reversed(self.box.published)}
        events = (
            PlatformEvent(e.detail_type, datetime.fromisoformat(e.detail["at"]), e.at, e.detail)
            for e in first.values()
        )
        return sorted(events, key=lambda each: each.at)

    def events(self, *kinds: str, **wanted: object) -> list[PlatformEvent]:
        """Each once, in the order in which they were decided."""
        fitting = (each for each in self._events if not kinds or each.kind in kinds)
        return [each for each in fitting if wanted.items() <= each.detail.items()]

    def event(self, *kinds: str, **wanted: object) -> PlatformEvent | None:
        return next(iter(self.events(*kinds, **wanted)), None)

    @cached_property
    def has_worked_on_damage(self) -> bool:
        """Whether anything but the restore was under way between the loss and the restore's end."""
        if not (losses := self.story.of("lose_table")):
            return False
        since, until = losses[0].began_at, self.story.answered_at("resume_money", "restored")
        if until is None or until > since + PROMPTLY:
            return True
        others = (each for each in self.box.calls if since - PROMPTLY < each.at < until)
        acts = (each for each in self.story.acts if each.tries and each.subject != "restored")
        return any(
            each.at <= since or each.function in ("steps", "webhook", "control") for each in others
        ) or any(each.began_at < until and since < (each.last_tried_at or until) for each in acts)

    def books_of(self, auction_id: str, user: str) -> list[InvoiceBooks]:
        """Our invoice to this bidder and its revisions, oldest first."""
        own = (each for each in self.books if (each.auction_id, each.user) == (auction_id, user))
        return [each for each in own if not each.is_copy]

    def bid_of(self, book: InvoiceBooks) -> Json:
        return self.sent_auctions[book.auction_id].ranking[book.user]

    def is_late(self, since: datetime, done_at: datetime | None, allowed: timedelta) -> bool:
        due_at = since + allowed
        return (done_at or self.now) > due_at and self.story.was_calm(since, due_at)

    def has_been_given_up(self, auction_id: str) -> bool:
        """Whether one of its sagas has used up its restarts, and so has waited for a person."""
        cases = self.memory.case_amounts
        return any(each.startswith(f"saga_failed:{auction_id}/run/") for each in cases)

    def heard_at(self, event: Json | None, happened_at: datetime) -> datetime:
        """By when a webhook or the sweep must have brought the news of this Stripe event."""
        if event is None:
            return happened_at + _BY_THE_DAILY_COMPARISON
        own = (d for d in self.box.deliveries if d.event_id == event["id"] and d.status == 200)
        return min([happened_at + BY_THE_NEXT_SWEEP, *(each.at for each in own)])

    def possibly_revoked(self, bid: Json, by: datetime) -> bool:
        """Erasing an advertiser revokes the ads that they ran."""
        is_erased = self.story.possibly("erase", bid["user_id"], by)
        return is_erased or self.story.possibly("revoke", bid["creative"]["id"], by)

    def surely_revoked(self, bid: Json, by: datetime) -> bool:
        return self.story.surely("revoke", bid["creative"]["id"], by)

    def is_file_gone(self, bid: Json, by: datetime) -> bool:
        return self.story.possibly("delete_asset", bid["creative"]["asset_key"], by)

    def strikes(self, user: str, at: datetime) -> tuple[int, int]:
        """The fewest and the most that the user, or their Stripe customer, can have had then."""
        bids = [bid for auction in self.sent_auctions.values() for bid in auction.ranking.values()]
        customers = {bid["stripe_customer_id"] for bid in bids if bid["user_id"] == user}
        users = {user, *(bid["user_id"] for bid in bids if bid["stripe_customer_id"] in customers)}
        counts = [self.own_strikes(each, at) for each in users]
        return sum(fewest for fewest, _ in counts), sum(most for _, most in counts)

    def own_strikes(self, user: str, at: datetime) -> tuple[int, int]:
        story = self.story
        lifts = {each.subject for each in story.of("lift_strike") if f"{user}/" in each.subject}
        earlier = len(story.of("earlier_strike", user))
        struck = sum(each.published_at < at for each in self.events("struck", user_id=user))
        disputed = sum(
            any(from_unix(withdrawals(each)[0]["created"]) <= at for each in book.chargebacks)
            for book in self.books
            if book.user == user
        )
        return (
            earlier + struck - sum(story.possibly("lift_strike", each, at) for each in lifts),
            earlier + disputed - sum(story.surely("lift_strike", each, at) for each in lifts),
        )

    @property
    def strike_limit(self) -> int:
        return int(self.setting("STRIKE_LIMIT"))

    def deadline_of(self, dispute: Json) -> str | None:
        """As a mail spells it. None if it has none, or has had several."""
        versions = (each["data"]["object"] for each in self.box.stripe.all("event"))
        own = (each for each in (*versions, dispute) if each["id"] == dispute["id"])
        due_by, *others = {each["evidence_details"]["due_by"] for each in own}
        return f"{from_unix(due_by):%Y-%m-%d %H:%M} UTC" if due_by and not others else None

    def statuses_of(self, dispute: Json, at: datetime | None = None) -> set[str]:
        """All that it has had, or those that a step which ended at this time can have read."""
        changes = [
            (from_unix(event["created"]), event["data"]["object"]["status"])
            for event in self.box.stripe.all("event")
            if event["data"]["object"]["id"] == dispute["id"]
        ]
        # A change that made no event may have come at any time.
        ends = (changes[0][0], changes[-1][1]) if changes else None
        is_announced = ends == (from_unix(dispute["created"]), dispute["status"])
        found = set() if is_announced else {dispute["status"], "needs_response"}
        if at is None:
            return found | {status for _, status in changes}
        before = [status for when, status in changes if when < at - PROMPTLY][-1:]
        return {
            *found,
            *before,
            *(status for when, status in changes if at - PROMPTLY <= when <= at),
        }


Checks = Mapping[str, Sequence[Callable[[StoryWorld], Iterable[str]]]]
"""By promise, its guards."""
