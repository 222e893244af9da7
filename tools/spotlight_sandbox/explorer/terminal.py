"""How a person's requests reach the system: call by call, beside everything else, under faults."""

from collections.abc import Callable
from typing import TypeVar

from botocore.exceptions import BotoCoreError, ClientError

from spotlight.adapters.stripe.api import Rejected
from spotlight.domain.errors import BadRequest, SagaError, StepFailed
from spotlight_sandbox.promises.story_log import Act, StoryLog
from spotlight_sandbox.runtime.iam import TERMINAL
from spotlight_sandbox.runtime.traffic import Invocation, Killed, running
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.scenarios.events import Unavailable
from spotlight_sandbox.stripe_double import Impossible

T = TypeVar("T")

# After this a person interrupts a command that hangs.
_PATIENCE_MS = 80_000
# Between the tries of one command. Together they outlast the longest outage.
_PAUSE_MINUTES = (0.1, 1, 2, 5, 10, 30, 60, 120, 240, 480, 720, 720)
_FAILURES = (SagaError, BotoCoreError, ClientError, Killed, Unavailable)


class Terminal:
    def __init__(self, box: Sandbox, log: StoryLog) -> None:
        self._box, self._log = box, log
        self.wiring = box.system.wire(TERMINAL, box.environ)

    def run(self, verb: str, subject: str, command: Callable[[], T], cents: int = 0) -> T:
        """Repeats it until it works, as every command allows. Raises Impossible on a refusal."""
        scheduler = self._box.system.scheduler
        self._log.acts.append(act := Act(verb, subject, scheduler.now, cents))
        for minutes in _PAUSE_MINUTES:
            act.tries += 1
            deadline_ms = scheduler.now_ms + _PATIENCE_MS
            caller = running.set(Invocation("operator", verb, scheduler.now, deadline_ms))
            try:
                result = command()
            except (BadRequest, Rejected, Impossible) as refusal:
                act.is_refused = True
                raise Impossible(str(refusal)) from None
            except _FAILURES as failure:
                if isinstance(failure, StepFailed) and not self._log.has_lost_a_table:
                    raise
            else:
                act.answered_at = scheduler.now
                return result
            finally:
                running.reset(caller)
            scheduler.sleep(minutes * 60)
        raise Impossible("it kept failing")
