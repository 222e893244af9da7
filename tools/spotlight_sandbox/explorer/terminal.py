"""How a person's requests reach the system: call by call, beside everything else, under faults."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from botocore.exceptions import BotoCoreError, ClientError
from msgspec import DecodeError

from spotlight.adapters.stripe.api import Rejected
from spotlight.domain.errors import BadRequest, SagaError, StepFailed
from spotlight_sandbox.explorer.story import Story
from spotlight_sandbox.promises.story_log import Act, StoryLog
from spotlight_sandbox.runtime.iam import TERMINAL
from spotlight_sandbox.runtime.traffic import Invocation, Killed, running
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.scenarios.events import Unavailable
from spotlight_sandbox.stripe_double import Impossible

T = TypeVar("T")

# After this a person interrupts a command that hangs.
_PATIENCE_MS = 80_000
_FIRST_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 6, 3_600
# Together they outlast the longest outage.
_MAX_TRIES = 60
_FINISHED_BY_THE_SWEEP = ("repaid", "goodwill", "reissue", "settle")
_FAILURES = (SagaError, BotoCoreError, ClientError, DecodeError, Killed, Unavailable)


class Terminal:
    def __init__(self, box: Sandbox, log: StoryLog, story: Story) -> None:
        self._box, self._log, self._story = box, log, story
        self.wiring = box.system.wire(TERMINAL, box.environ)

    def run(self, verb: str, subject: str, command: Callable[[], T], cents: int = 0) -> T:
        """Raises Impossible on a refusal."""
        self._log.acts.append(act := Act(verb, subject, self._box.now, cents))
        result = self._until_it_works(act, command)
        act.answered_at = self._box.now
        if self._story.repeats_commands:
            with suppress(Impossible):
                self._until_it_works(act, command)
        return result

    def interrupt(self, command: Callable[[], None], after_ms: int) -> None:
        with suppress(*_FAILURES), self._as_the_operator("interrupted", after_ms):
            command()

    @contextmanager
    def _as_the_operator(self, verb: str, patience_ms: int) -> Iterator[None]:
        scheduler = self._box.system.scheduler
        caller = running.set(
            Invocation("operator", verb, scheduler.now, scheduler.now_ms + patience_ms)
        )
        try:
            yield
        finally:
            running.reset(caller)

    def _until_it_works(self, act: Act, command: Callable[[], T]) -> T:
        """Every command promises that it is safe to repeat."""
        scheduler = self._box.system.scheduler
        for failures in range(_MAX_TRIES):
            act.tries += 1
            try:
                with self._as_the_operator(act.verb, _PATIENCE_MS):
                    return command()
            except (BadRequest, Rejected, Impossible) as refusal:
                act.is_refused = act.answered_at is None
                raise Impossible(str(refusal)) from None
            except _FAILURES as failure:
                is_unforeseen = isinstance(failure, (StepFailed, DecodeError))
                if is_unforeseen and not self._log.has_lost_a_table:
                    raise
            finally:
                act.last_tried_at = scheduler.now
            if self._story.abandons_commands and act.verb in _FINISHED_BY_THE_SWEEP:
                act.is_abandoned = True
                raise Impossible("it failed, and the operator has gone home")
            scheduler.sleep(min(_FIRST_PAUSE_SECONDS * 3**failures, _MAX_PAUSE_SECONDS))
        raise Impossible("it kept failing")
