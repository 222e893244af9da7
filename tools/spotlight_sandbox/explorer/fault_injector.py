"""Sits on every outside call and every webhook, and decides which of them go wrong."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from functools import lru_cache
from random import Random
from typing import Any

from spotlight_sandbox.explorer.fault_profiles import FAULT_PROFILES
from spotlight_sandbox.explorer.faults import FAULT_KINDS, HARMLESS, FaultedCall
from spotlight_sandbox.explorer.story import Fault, Story
from spotlight_sandbox.explorer.workload import Workload
from spotlight_sandbox.runtime.scheduler import GreenletTask
from spotlight_sandbox.runtime.traffic import Call, running
from spotlight_sandbox.runtime.webhooks import Event
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.stripe_double.pipeline import KEY_LIFETIME

MAX_FAULTS = 16
_MAX_STEP_CALLS = 16
_STAYS_WITH_A_TASK = 0.95


def _weight(call: Call | None) -> float:
    """Money moves in few calls, and sweeps make most of the rest."""
    if call and call.service == "stripe" and call.writes:
        return 5
    return 0.4 if call and call.function == "sweep" else 1


def place_of(call: Call) -> str:
    """The state that makes the call or that it starts, or else the function."""
    if call.function in ("auction", "dispute"):
        return f"starting {json.loads(call.params['Payload'])['step']}"
    invocation = running.get()
    return (
        str(invocation.event["step"]) if invocation and call.function == "steps" else call.function
    )


@lru_cache(maxsize=1024)
def _without_ids(service: str, operation: str, target: str) -> str:
    if service == "stripe":
        path = re.sub(r"/[a-z]+_test\w+", "/*", target) if "/v1/" in target else "a PDF"
        return f"stripe {operation} {path}"
    table = f" {target.rpartition('-')[2]}" if service == "dynamodb" else ""
    return f"{service} {operation}{table}"


def chooser(story: Story) -> Callable[[Sequence[GreenletTask]], GreenletTask]:
    """Which of the tasks that are ready makes the next call."""
    random = Random(f"order {story.seed}")

    def choose(waiting: Sequence[GreenletTask]) -> GreenletTask:
        if len(waiting) == 1 or story.order == "in turn":
            return waiting[0]
        if story.order == "in bursts" and random.random() < _STAYS_WITH_A_TASK:
            return waiting[-1]
        return random.choice(waiting)

    return choose


class FaultInjector:
    def __init__(self, box: Sandbox, story: Story, until: datetime, workload: Workload) -> None:
        self.injected: list[tuple[datetime, Fault]] = []
        self._box, self._story, self._until, self._workload = box, story, until, workload
        self._random = Random(f"faults {story.seed}")
        self._listed = {(fault.site, fault.nth): fault for fault in story.faults}
        self._kinds = [(name, FAULT_KINDS[name]) for name in story.fault_kinds]
        self._visits: Counter[str] = Counter()
        self._bursts: dict[str, Fault] = {}
        self._stalls: dict[GreenletTask | None, tuple[int, float]] = {}
        box.system.traffic.intercept = self._intercept
        box.system.webhooks.plan = self._deliveries
        box.system.scheduler.choose = chooser(story)

    def _intercept(self, call: Call, effect: Callable[[], Any]) -> Any:
        place, system = place_of(call), self._box.system
        call.place = place
        site = f"{place} {_without_ids(call.service, call.operation, call.target)}"
        self._workload.before_call(place, site, call)
        self._stall_if_planned()
        fault = self._next(site, call)
        inject = FAULT_KINDS[fault.kind].inject if fault else None
        try:
            if fault is None or inject is None:
                return effect()
            system.traffic.activity_count += 1
            return inject(FaultedCall(self._box, call, effect, fault, self._stalls))
        finally:
            if call.service == "stripe":
                system.webhooks.collect()

    def _stall_if_planned(self) -> None:
        task = self._box.system.scheduler.current
        if task in self._stalls:
            calls_left, seconds = self._stalls.pop(task)
            if calls_left > 1:
                self._stalls[task] = calls_left - 1, seconds
            else:
                self._box.system.traffic.sleep(seconds)

    def _deliveries(self, event: Event) -> Iterator[tuple[float, Event]]:
        fault = self._next(f"webhook for {event.type}", None)
        if fault is None or fault.kind == "webhook_repeated":
            yield 0, event
        if fault and fault.kind != "webhook_lost":
            is_new_event = fault.kind == "webhook_repeated" and fault.nth % 2
            yield fault.seconds, event.duplicate() if is_new_event else event

    def _next(self, site: str, call: Call | None) -> Fault | None:
        self._visits[site] += 1
        nth, now = self._visits[site], self._box.now
        fault = self._bursts.get(site)
        if not (fault and nth < fault.nth + fault.times):
            if not (fault := self._listed.get((site, nth)) or self._draw(site, nth, call)):
                return None
            self._bursts[site] = fault
            self.injected.append((now, fault))
        if fault.kind not in HARMLESS:
            lasts = KEY_LIFETIME * (fault.kind == "expired_keys")
            self._workload.log.troubles.append((now, now + timedelta(seconds=lasts)))
        return fault

    def _draw(self, site: str, nth: int, call: Call | None) -> Fault | None:
        if not self._kinds or len(self.injected) >= MAX_FAULTS:
            return None
        profile = FAULT_PROFILES[self._story.fault_focus]
        if call and fnmatchcase(site, profile.sites):
            kinds = [(name, FAULT_KINDS[name]) for name in profile.kinds] or self._kinds
            name, kind = self._random.choice([k for k in kinds if k[1].applies(call)] or kinds)
            probability = profile.probability * min(1, kind.weight)
        else:
            name, kind = self._random.choice(self._kinds)
            probability = self._story.fault_rate * kind.weight * _weight(call)
        if self._random.random() >= probability or self._box.now >= self._until:
            return None
        if not (kind.applies(call) if call else kind.inject is None):
            return None
        seconds, times = self._random.choice(kind.seconds), self._random.choice(kind.times)
        overlaps = name in ("task_timeout", "lost_invoke")
        after_calls = self._random.randint(1, _MAX_STEP_CALLS) if overlaps else 0
        return Fault(name, site, nth, seconds, times, after_calls)
