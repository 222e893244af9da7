"""What earlier looks saw, for the promises about how things change."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING

from spotlight_sandbox.promises.handovers import SentAuction
from spotlight_sandbox.promises.lasting_facts import lasting_facts, lasting_items
from spotlight_sandbox.promises.records import Json

if TYPE_CHECKING:
    from spotlight_sandbox.promises.world import World


@dataclass(frozen=True)
class Answer:
    """What the public route said of a day."""

    path: str
    day: date
    status: int
    creative: Json | None


class Memory:
    def __init__(self) -> None:
        self.first_seen: dict[str, dict[str, object]] = {}
        self.answers: list[Answer] = []
        self.answered_for: object = None
        self.sent_auctions: dict[str, SentAuction | None] = {}
        self.served: dict[date, list[str | None]] = defaultdict(list)
        """By day, each paid creative that came up, and None when one came down."""
        self.case_amounts: dict[str, list[tuple[datetime, int | None]]] = defaultdict(list)
        """By case, each amount that it came to name, and None when its cause went."""
        self.known_before_the_loss: set[str] = set()
        self.items_before_the_loss: dict[str, str] = {}
        self.items_after_the_restore: dict[str, str] | None = None

    def changed(self, topic: str, current: dict[str, object]) -> list[str]:
        """The names whose value is now gone, or no longer the first one seen."""
        seen = self.first_seen[topic] = current | self.first_seen.get(topic, {})
        return [name for name, value in seen.items() if current.get(name) != value]

    def watch(self, world: "World") -> None:
        if world.story.of("copy_table") and not world.story.has_lost_a_table:
            self.known_before_the_loss = set(lasting_facts(world.records))
            self.items_before_the_loss = lasting_items(world.box)
        elif world.story.has_lost_a_table and self.items_after_the_restore is None:
            self.items_after_the_restore = lasting_items(world.box)
        today = world.answers[0]
        paid = today.creative["id"] if today.creative and today.creative != world.house_ad else None
        if [None, *self.served[today.day]][-1] != paid:
            self.served[today.day].append(paid)
        for case in world.records.all("Case"):
            amounts = self.case_amounts[case["sk"].removeprefix("case#")]
            is_gone = case["closed_at"] and not case["dismissed_by"]
            cents = None if is_gone else case["cause"]["amount_cents"]
            if not amounts or amounts[-1][1] != cents:
                amounts.append((world.now, cents))
