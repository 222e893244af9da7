"""One story on a fresh sandbox, with the promises checked after every write and at the end."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta

from spotlight.domain.calendar import DAY, HOUR, slot_start
from spotlight_sandbox.explorer import coverage
from spotlight_sandbox.explorer.fault_injector import FaultInjector
from spotlight_sandbox.explorer.faults import HARMLESS
from spotlight_sandbox.explorer.player import DISRUPTIONS
from spotlight_sandbox.explorer.story import Story
from spotlight_sandbox.explorer.table_loss import LOSSES
from spotlight_sandbox.explorer.trace import Line, trace
from spotlight_sandbox.explorer.workload import Workload
from spotlight_sandbox.promises import Checker
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.scenarios.player import DRAIN_TIME
from spotlight_sandbox.scenarios.simulation import SLOT_DAY
from spotlight_sandbox.stripe_double import VARIANTS, Quirks

START = slot_start(SLOT_DAY) - DAY
MAX_CALLS = 200_000
_TICK = timedelta(milliseconds=1)
# In hours from the handover.
_LOOKS_FOR_A_LULL = (1.5, 10.9, 21.9, 26.9, 41.9, 51.9)
_TWO_QUIET_SWEEPS = timedelta(minutes=35)

Plant = Callable[[Sandbox], object]
"""Changes a fresh sandbox before its story begins."""


@dataclass(frozen=True)
class Outcome:
    story: Story
    """With every fault that was injected listed, and none left to chance."""
    violations: tuple[str, ...]
    faults: tuple[str, ...]
    transitions: frozenset[str]
    calls: int
    trace: tuple[str, ...]


class _PromiseBroken(Exception):
    """Ends a run at its first violation."""


def _quirks(names: tuple[str, ...]) -> Quirks:
    switches = {name.partition("=")[0]: VARIANTS[name] for name in names}
    return Quirks(**{switch: asdict(quirks)[switch] for switch, quirks in switches.items()})


class StoryRun:
    def __init__(self, box: Sandbox, story: Story) -> None:
        self.box, self.story = box, story
        # Scenarios and tests check every call's parameters. Here that would cost a tenth.
        box.system.cloud.validate = False
        box.stripe.refunds_pend, box.stripe.smart_disputes = (
            story.refunds_pend,
            story.smart_disputes,
        )
        if story.locked_archive:
            box.system.buckets.locked.add(box.system.bucket_names["invoices"])
        if story.settles_abroad:
            box.stripe.settle_in("usd", rate=1.1)
        self.workload = Workload(box, story)
        faults_until = self._ends_at - DRAIN_TIME + DAY / 4
        self.injector = FaultInjector(box, story, faults_until, self.workload)
        self._checker = Checker(box, self.workload.log)
        self._broken_at: datetime | None = None
        box.after_write(self._check)
        box.at_rest(self._check)
        losses = (cue.event for cue in story.cues if cue.event.do in LOSSES)
        before_losses = (each.at + each.lasting - _TICK for each in losses if each.at)
        for after in (*(hours * HOUR for hours in _LOOKS_FOR_A_LULL), *before_losses):
            box.at(START + after, self._check_if_in_a_lull)

    def finish(self, with_trace: bool) -> Outcome:
        box = self.box
        with suppress(_PromiseBroken):
            while box.now + _TICK <= self._ends_at:
                box.advance_to(self._ends_at)
            self._checker.at_rest(faultless=set(self._fault_kinds()) <= set(HARMLESS))
        faults = [fault for _, fault in self.injector.injected]
        violations = [str(violation) for violation in self._checker.violations]
        if len(box.calls) > MAX_CALLS:
            violations.append(f"P9: still busy after {MAX_CALLS} calls")
        return Outcome(
            replace(self.story, faults=tuple(faults), fault_kinds=(), fault_rate=0, fault_focus=""),
            tuple(violations),
            tuple(self._fault_kinds()),
            frozenset(edge for each in box.executions() for edge in coverage.taken(each)),
            len(box.calls),
            tuple(trace(box, START, self._lines())) if with_trace else (),
        )

    @property
    def _ends_at(self) -> datetime:
        return max(player.ends_at for player in self.workload.players)

    def _check(self) -> None:
        is_broken = self._checker.after_step() or len(self.box.calls) > MAX_CALLS
        if is_broken and not self._broken_at:
            self._broken_at = self.box.now
            self.box.at(self.box.now, _stop)

    def _check_if_in_a_lull(self) -> None:
        box, log = self.box, self.workload.log
        since = box.now - _TWO_QUIET_SWEEPS
        news = [
            *(
                datetime.fromtimestamp(each["created"], UTC)
                for each in box.stripe.all("event")[-1:]
            ),
            *(each.states[-1][0] for each in box.executions() if each.states),
            *(act.last_tried_at or act.began_at for act in log.acts),
        ]
        # A change that made no event is found only within a day.
        is_unannounced = any(act.began_at > since - DAY for act in log.of("unannounced"))
        is_quiet = max(news, default=START) < since and log.was_calm(since, box.now)
        if is_quiet and not (is_unannounced or self._broken_at):
            self._checker.in_a_lull()
            self._check()

    def _fault_kinds(self) -> Iterator[str]:
        yield from (fault.kind for _, fault in self.injector.injected)
        yield from ["hang"] * self.workload.hung_webhooks
        for player in self.workload.players:
            for played in player.played:
                if not played.refusal:
                    yield from (verb for verb in DISRUPTIONS if f"do={verb}" in played.what.split())

    def _lines(self) -> Iterator[Line]:
        for player in self.workload.players:
            for played in player.played:
                yield (
                    played.at,
                    f"EVENT {played.what}"
                    + (f" (did not happen: {played.refusal})" if played.refusal else ""),
                )
        yield from ((at, f"FAULT {fault}") for at, fault in self.injector.injected)


def _stop() -> None:
    raise _PromiseBroken


@contextmanager
def staged(story: Story, plant: Plant | None = None) -> Iterator[StoryRun]:
    environ = dict(f"SPOTLIGHT_{each}".split("=") for each in story.settings)
    quirks, seed = _quirks(story.quirks), story.seed
    with Sandbox(
        START, story.tax_percent, story.webhooks, quirks, seed=seed, environ=environ
    ) as box:
        if plant:
            plant(box)
        yield StoryRun(box, story)


def play(story: Story, plant: Plant | None = None, with_trace: bool = False) -> Outcome:
    with staged(story, plant) as run:
        return run.finish(with_trace)
