"""Takes out of a failing story whatever the failure does not need."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

from spotlight_sandbox.explorer.run import Outcome, Plant, play
from spotlight_sandbox.explorer.story import Story
from spotlight_sandbox.scenarios.story import Bid

MAX_CALLS = 100_000
"""Over all tries, which takes about a minute."""


def shrink(failure: Outcome, plant: Plant | None = None) -> Outcome:
    """The smallest story found that breaks the same promise, with its trace."""
    promise, story = failure.violations[0].partition(":")[0], failure.story
    tried, calls = {story}, 0
    while True:
        for simpler in _simpler(story):
            if simpler not in tried and calls < MAX_CALLS:
                tried.add(simpler)
                outcome = play(simpler, plant)
                calls += outcome.calls
                if any(violation.startswith(f"{promise}:") for violation in outcome.violations):
                    story = outcome.story
                    break
        else:
            break
    return play(story, plant, with_trace=True)


def _shorter(items: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    """Without all of them, then without each half, and so on down to each one."""
    size = len(items)
    while size:
        yield from (items[:start] + items[start + size :] for start in range(0, len(items), size))
        size //= 2


def _simpler(story: Story) -> Iterator[Story]:
    if len(story.auctions) > 1:
        for keep, bids in enumerate(story.auctions):
            cues = tuple(replace(cue, auction=0) for cue in story.cues if cue.auction == keep)
            yield replace(story, auctions=(bids,), cues=cues)
    for name in ("faults", "cues", "quirks", "settings"):
        yield from (_with(story, name, fewer) for fewer in _shorter(getattr(story, name)))
    for field in fields(story):
        if field.name not in ("seed", "auctions"):
            yield _with(story, field.name, field.default)
    for bid in story.auctions[0]:
        yield _with_bid(story, bid.user, None)
        yield _with_bid(story, bid.user, Bid(bid.user, bid.cents))
    for fault in story.faults:
        once = tuple(replace(f, times=1) if f is fault else f for f in story.faults)
        yield replace(story, faults=once)


def _with(story: Story, name: str, value: Any) -> Story:
    return replace(story, **{name: value})


def _with_bid(story: Story, user: str, plain: Bid | None) -> Story:
    def changed(bids: tuple[Bid, ...]) -> Iterator[Bid]:
        for bid in bids:
            if bid.user != user:
                yield bid
            elif plain:
                yield replace(plain, cents=bid.cents)

    return replace(story, auctions=tuple(tuple(changed(bids)) for bids in story.auctions))
