"""A story's chance: what is picked, and where in a run an event lands."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from random import Random
from typing import TypeVar

from spotlight_sandbox.explorer.story import Cue
from spotlight_sandbox.scenarios.story import Event

T = TypeVar("T")

HOUR = 3600
# The handover, the payment deadline, the last moment for a reclaim, midnight, the slot's end.
EDGE_HOURS = {0: 2, 12: 2, 23: 3, 24: 5, 48: 2}
# Where an event can land: about how many calls are made there, and how often to aim at it.
PLACES = {
    "NEXT_BIDDER": (12, 0),
    "INVOICE_FINALIZE": (26, 1),
    "PAY": (10, 2),
    "AWAIT_PAYMENT": (5, 0),
    "CHECK_PAYMENT": (5, 0),
    "VOID_INVOICE": (9, 0),
    "WON_SLOT": (6, 2),
    "ACTIVATE": (8, 6),
    "REFUND": (24, 0),
    "HOUSE_AD": (5, 1),
    "READ_DISPUTE": (12, 0),
    "CREDIT_NOTE": (22, 0),
    "DEACTIVATE": (7, 0),
    "START_RECLAIM": (4, 0),
    "STRIKE": (6, 0),
    "SETTLE": (20, 0),
    "sweep": (90, 1),
    "archive": (8, 0),
    "webhook": (10, 0),
    "control": (8, 0),
    "operator": (30, 0),
    "* stripe POST /v1/credit_notes": (2, 1),
    "* stripe POST /v1/refunds": (1, 0),
    "* stripe POST */pay": (1, 0),
    "* stripe POST */void": (1, 0),
    "* ses SendEmail": (2, 0),
}


class Draws:
    def __init__(self, seed: int) -> None:
        self.random = Random(f"story {seed}")

    def anywhere(self, event: Event) -> Cue:
        places = [place for place, (_, weight) in PLACES.items() for _ in range(weight)]
        return self.among(event, tuple(places), 0.4, hours=self.pick(EDGE_HOURS))

    def after(self, first: Cue, event: Event, places: tuple[str, ...]) -> Cue:
        if self.chance(0.35):
            return self.among(event, places, 1)
        gap = timedelta(seconds=self.random.choice((1, HOUR, 22 * HOUR, 50 * HOUR)))
        return Cue(replace(event, at=(first.event.at or timedelta(hours=24)) + gap))

    def among(
        self, event: Event, places: tuple[str, ...], probability: float, hours: int = 0
    ) -> Cue:
        """Inside one of the places, with this probability; or else around that hour."""
        if not self.chance(probability):
            return Cue(replace(event, at=self.time(hours)))
        place = self.random.choice(places)
        hold_seconds = self.pick({0.001: 2, 0.1: 1, 3: 5, 30: 1})
        return Cue(event, 0, place, self.random.randint(1, PLACES[place][0]), hold_seconds)

    def time(self, hours: int) -> timedelta:
        """A saga takes about a tenth of a second to get from a webhook to DEACTIVATE."""
        spread = self.pick({0.15: 4, 2: 1, 20 * 60: 2, 8 * HOUR: 2})
        seconds = hours * HOUR + self.random.uniform(-spread, spread)
        return timedelta(milliseconds=round(abs(seconds) * 1000))

    def later(self, first: Cue, event: Event, *minutes: float) -> Cue:
        """When the system has had time to deal with the first."""
        gap = timedelta(minutes=self.random.choice(minutes or (0.02, 20, 40, 300)))
        return Cue(replace(event, at=(first.event.at or timedelta(hours=24.5)) + gap))

    def at(self, event: Event, *hours: int) -> Cue:
        return Cue(replace(event, at=self.time(self.random.choice(hours))))

    def cents(self) -> int:
        return self.random.randrange(20_000, 60_000, 7)

    def partial_cents(self) -> int | None:
        return self.pick({None: 3, 5_001: 2})

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, weights: Mapping[T, float]) -> T:
        return self.random.choices(list(weights), list(weights.values()))[0]
