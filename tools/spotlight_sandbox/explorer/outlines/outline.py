"""The words in which an outline is written."""

from datetime import timedelta
from typing import Any

from spotlight_sandbox.explorer.story import LAST_INVOICED, Cue, Fault, Story
from spotlight_sandbox.scenarios.story import Bid, Event

ANN, BOB, CAT = Bid("ann", 50_000), Bid("bob", 42_000), Bid("cat", 30_000)
CHALLENGED = (Bid("ann", 50_000, "challenges"), BOB)
IN_FLIGHT = (Bid("ann", 50_000, "processing"), BOB)
PART, OTHER_PART = 5_001, 7_003
DAYS = 24


def outline(*cues: Cue, bids: tuple[Bid, ...] = (ANN, BOB), **fields: Any) -> Story:
    return Story(0, (bids,), cues, **fields)


def at(hours: float, verb: str, cents: int | None = None, **fields: Any) -> Cue:
    """Hours count from the handover, so the slot runs from 24 to 48."""
    return Cue(_event(verb, cents, at=timedelta(seconds=round(hours * 3600)), **fields))


def across_midnight(verb: str, *sites: str) -> Story:
    """The event's commit, at one of these sites, is held up until ACTIVATE has had its own."""
    cue = Cue(_event(verb, None, at=timedelta(hours=24, milliseconds=-500)))
    return outline(cue, faults=tuple(Fault("stall", site, 1, seconds=3) for site in sites))


def inside(site: str, verb: str, cents: int | None = None, call: int = 1, **fields: Any) -> Cue:
    return Cue(_event(verb, cents, **fields), 0, site, call, hold_seconds=3)


def _event(
    verb: str, cents: int | None, user: str = LAST_INVOICED, lasts: float = 0, **fields: Any
) -> Event:
    is_on_a_bidder = verb not in ("abort", "fail", "outage", "foreign_dispute")
    lasting = timedelta(hours=lasts)
    return Event(
        verb, user=user if is_on_a_bidder else None, cents=cents, lasting=lasting, **fields
    )
