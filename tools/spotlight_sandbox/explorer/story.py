"""Everything that decides a run. The same story always plays the same way."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from datetime import timedelta
from typing import Literal

from spotlight_sandbox.scenarios.story import Bid, Event

# An event's user can be a role, taken by whoever fits it when the event happens.
FIRST_PAYER, LAST_PAYER, LAST_INVOICED = ROLES = ("first-payer", "last-payer", "last-invoiced")

Order = Literal["in turn", "in bursts", "at random"]


@dataclass(frozen=True)
class Cue:
    """An event in one of the story's auctions, at its own time or `during` a state or function.

    Then it happens just before the `call`th outside call made there, which waits `hold_seconds`.
    `during` may also be a glob for a site, such as `* stripe POST */finalize`.
    """

    event: Event
    auction: int = 0
    during: str | None = None
    call: int = 1
    hold_seconds: float = 0

    def delayed(self, delay: timedelta) -> "Cue":
        """One at the handover stays there, and so does one that is timed to the millisecond."""
        at = self.event.at
        is_fixed = not at or at.microseconds
        return (
            self
            if at is None or is_fixed
            else replace(self, event=replace(self.event, at=at + delay))
        )

    def __str__(self) -> str:
        text = f"auction {self.auction + 1}: {self.event}"
        if self.during:
            text += f" before call {self.call} of {self.during}, held for {self.hold_seconds:g}s"
        return text


@dataclass(frozen=True)
class Fault:
    """Hits the `nth` call at a site such as `PAY stripe POST /v1/invoices/*/pay`."""

    kind: str
    site: str
    nth: int
    seconds: float = 0
    times: int = 1
    after_calls: int = 0

    def __str__(self) -> str:
        extras = [
            f"{self.seconds:g}s" * bool(self.seconds),
            f"{self.times} times running" * (self.times > 1),
            f"it stalls at its call {self.after_calls}" * bool(self.after_calls),
        ]
        return ", ".join([f"{self.kind} at call {self.nth} of {self.site}", *filter(None, extras)])


@dataclass(frozen=True)
class Story:
    """Auctions are on consecutive days. Faults are drawn as the run goes, or listed, or both."""

    seed: int
    auctions: tuple[tuple[Bid, ...], ...]
    cues: tuple[Cue, ...] = ()
    faults: tuple[Fault, ...] = ()
    fault_kinds: tuple[str, ...] = ()
    fault_rate: float = 0
    fault_focus: str = ""
    order: Order = "in turn"
    webhooks: str = "normal"
    quirks: tuple[str, ...] = ()
    tax_percent: float = 0
    locked_archive: bool = False
    refunds_pend: bool = False
    settles_abroad: bool = False
    bank_seconds: float = 10
    """How long a payment stays in flight."""
    bank_declines: bool = False
    smart_disputes: bool = False
    repeats_commands: bool = False
    """The operator types a command that has worked once more."""
    abandons_commands: bool = False
    """They do not repeat one that has failed, if the sweep should finish it."""
    interrupts_restore: bool = False
    locale: str = ""
    """The languages that every bidder prefers, with spaces between them."""
    shares_a_customer: bool = False
    """The first two bidders are one Stripe customer."""
    settings: tuple[str, ...] = ()
    """Each as a function's environment has it, without the prefix: `STRIKE_LIMIT=1`."""

    def lines(self) -> Iterator[str]:
        for number, bids in enumerate(self.auctions, 1):
            yield f"auction {number}: {'; '.join(map(_spell, bids)) or 'no bids'}"
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name not in ("seed", "auctions", "cues", "faults") and value != field.default:
                yield f"{field.name}: {', '.join(value) if isinstance(value, tuple) else value}"
        yield from map(str, (*self.cues, *self.faults))


def _spell(bid: Bid) -> str:
    extras = (f for f in fields(bid)[2:] if getattr(bid, f.name) != f.default)
    return " ".join(
        [f"{bid.user} bids {bid.cents}", *(f"{f.name}={getattr(bid, f.name)}" for f in extras)]
    )
