"""The template's schedule for the sweep, with the ticks left out that could find nothing new."""

import json
import re
from collections.abc import Callable
from datetime import datetime

from spotlight.adapters.dynamodb import keys
from spotlight.domain.cursor import SWEEP_INTERVAL
from spotlight.wiring import Wiring
from spotlight_sandbox.runtime.functions import LocalLambda
from spotlight_sandbox.runtime.scheduler import GreenletTask, Scheduler
from spotlight_sandbox.runtime.stack import Stack

_UNIT_MS = {"minute": 60_000, "hour": 3_600_000, "day": 86_400_000}
# A rate has no fixed phase on AWS. This one keeps the ticks off the round times that stories use.
_PHASE_MS = 7 * 60_000


def due_times(wiring: Wiring) -> list[datetime]:
    """When a sweep has work although nothing has happened: jobs, and what its cursor asks for."""
    times = [job.due_at for job in wiring.jobs.pending()]
    if cursor := wiring.store.get(keys.cursor()):
        times.append(cursor.comparison_due_at)
        unchecked_for = cursor.swept_at - (cursor.ad_checked_at or cursor.swept_at)
        if cursor.backlog or unchecked_for > SWEEP_INTERVAL / 2:
            times.append(cursor.swept_at + SWEEP_INTERVAL / 2)
    return times


class SweepSchedule:
    def __init__(
        self,
        stack: Stack,
        scheduler: Scheduler,
        functions: LocalLambda,
        activity: Callable[[], object],
        due_times: Callable[[], list[datetime]],
    ) -> None:
        """`activity` differs whenever something has happened or failed."""
        (rule,) = (r for r in stack.of("AWS::Events::Rule") if "ScheduleExpression" in r.properties)
        rate = re.fullmatch(r"rate\((\d+) (\w+?)s?\)", rule.properties["ScheduleExpression"])
        assert rate, "the sandbox reads only rate() schedules"
        self.skips_idle = True
        self.is_enabled = True
        self.period_ms = int(rate[1]) * _UNIT_MS[rate[2]]
        self._function = rule.properties["Targets"][0]["Arn"]
        self._scheduler, self._functions = scheduler, functions
        self._activity, self._due_times = activity, due_times
        self._activity_at_last_sweep: object = None
        self._last_sweep: GreenletTask | None = None
        self._last_began = scheduler.now
        self._plan_next()

    def sweep_now(self) -> None:
        self._activity_at_last_sweep, self._last_began = self._activity(), self._scheduler.now
        event = {"source": "aws.events", "detail-type": "Scheduled Event", "detail": {}}
        self._last_sweep = self._functions.run_later(self._function, json.dumps(event), "schedule")

    def _plan_next(self) -> None:
        now_ms = self._scheduler.now_ms
        self._scheduler.at(
            now_ms + self.period_ms - (now_ms - _PHASE_MS) % self.period_ms, self._tick
        )

    def _tick(self) -> None:
        self._plan_next()
        if self.is_enabled and not (self.skips_idle and self._is_idle()):
            self.sweep_now()

    def _is_idle(self) -> bool:
        if self._last_sweep or self._activity() != self._activity_at_last_sweep:
            return False
        now = self._scheduler.now
        return not any(self._last_began < due <= now for due in self._due_times())
