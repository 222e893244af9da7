"""A virtual clock and a run token: one task runs at a time, and only the scheduler moves time."""

import heapq
import itertools
from collections import deque
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

from greenlet import getcurrent, greenlet

CALL_MS = 3
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Action = Callable[[], object]


def to_ms(when: datetime) -> int:
    return (when - EPOCH) // timedelta(milliseconds=1)


def from_ms(ms: int) -> datetime:
    return EPOCH + timedelta(milliseconds=ms)


class GreenletTask(greenlet):
    """Tasks that one task starts for its own work share its `actor`."""

    actor: str
    sleep_count = 0
    next_call: object = None


class Scheduler:
    now_ms: int
    now: datetime

    def __init__(self, start: datetime, set_clock: Callable[[int], None]) -> None:
        self.choose: Callable[[Sequence[GreenletTask]], GreenletTask] = lambda waiting: waiting[0]
        self.when_idle: Callable[[], bool] = lambda: False
        self.switches = 0
        self.pausing = 0
        """Functions that sleep in the middle of their work: the system is not at rest."""
        self._set_clock = set_clock
        self._ready: deque[Action] = deque()
        self._calling: list[GreenletTask] = []
        self._timers: list[tuple[int, int, Action]] = []
        self._order = itertools.count()
        self._tasks: dict[GreenletTask, None] = {}
        self._move(to_ms(start))

    @property
    def current(self) -> GreenletTask | None:
        running = getcurrent()
        return running if isinstance(running, GreenletTask) else None

    @property
    def is_timer_due(self) -> bool:
        return bool(self._timers) and self._timers[0][0] <= self.now_ms

    def spawn(self, actor: str, body: Action) -> GreenletTask:
        task = GreenletTask(body)
        task.actor = actor
        self._tasks[task] = None
        self._ready.append(partial(self._resume, task))
        return task

    def at(self, when_ms: int, action: Action) -> None:
        """Run `action` on the driver's stack once its time has come."""
        heapq.heappush(self._timers, (when_ms, next(self._order), action))

    def take_turn(self, call: object) -> None:
        """Called before each outside call: the one place where tasks interleave."""
        if task := self.current:
            task.next_call = call
            self._calling.append(task)
            self._leave(task)
        else:
            self._move(self.now_ms + CALL_MS)

    def sleep(self, seconds: float | None) -> None:
        """Park until `seconds` have passed or `waker()` is called."""
        wake_ms = None if seconds is None else self.now_ms + max(0, round(seconds * 1000))
        if task := self.current:
            if wake_ms is not None:
                self.at(wake_ms, self.waker())
            self._leave(task)
        elif wake_ms is not None:
            self._move(wake_ms)

    def waker(self) -> Action:
        """Ends the current task's next sleep, and no later one."""
        task = self.current
        assert task is not None
        sleep_number = task.sleep_count

        def wake() -> None:
            if task.sleep_count == sleep_number:
                task.sleep_count += 1
                self._ready.append(partial(self._resume, task))

        return wake

    def hold_for(self, action: Action) -> None:
        """Keep the current task still while the driver runs `action`, which may run the rest."""
        task = self.current
        assert task is not None

        def run_then_resume() -> None:
            action()
            self._resume(task)

        self._ready.appendleft(run_then_resume)
        self._leave(task)

    def rest(self) -> None:
        """Run until no function is running and nothing can start without time passing."""
        if self.current:
            raise RuntimeError("The sandbox cannot be run from inside one of its own calls.")
        while True:
            if self._ready:
                self._ready.popleft()()
            elif self.is_timer_due:
                heapq.heappop(self._timers)[2]()
            elif self._calling:
                task = self.choose(self._calling)
                self._calling.remove(task)
                self._move(self.now_ms + CALL_MS)
                self._resume(task)
            elif self.when_idle():
                continue
            elif self.pausing:
                self._move(self._timers[0][0])
            else:
                return

    def jump_towards(self, limit_ms: int) -> None:
        """Move the clock to the next timer, or to `limit_ms` if that comes first."""
        next_ms = min(self._timers[0][0], limit_ms) if self._timers else limit_ms
        self._move(max(next_ms, self.now_ms))

    def close(self) -> None:
        while self._tasks:
            task, _ = self._tasks.popitem()
            while task:  # a `finally` block may park it again
                task.parent = getcurrent()
                task.throw()
        self._ready.clear()
        self._calling.clear()
        self._timers.clear()

    def _move(self, ms: int) -> None:
        self.now_ms, self.now = ms, from_ms(ms)
        self._set_clock(ms)

    def _resume(self, task: GreenletTask) -> None:
        self.switches += 1
        task.parent = getcurrent()
        task.switch()
        if task.dead:
            del self._tasks[task]

    @staticmethod
    def _leave(task: GreenletTask) -> None:
        assert task.parent is not None
        task.parent.switch()
