"""What a platform engineer gets wrong for a while."""

from datetime import timedelta

from spotlight_sandbox.promises.story_log import Act, StoryLog
from spotlight_sandbox.sandbox import LocalExecution, Sandbox
from spotlight_sandbox.stripe_double import Impossible


class Deployment:
    def __init__(self, box: Sandbox, log: StoryLog) -> None:
        self._box, self._log = box, log

    def keep_failing(self, failing_state: str | None, lasting: timedelta) -> None:
        """As after a bad deploy: every execution that enters this state fails."""
        box, until = self._box, self._box.now + lasting

        def fail(execution: LocalExecution, state: str) -> None:
            if state == failing_state and box.now < until:
                box.fail(execution)

        box.before_state(fail)

    def stop_sweeps(self, lasting: timedelta) -> None:
        schedule = self._box.system.schedule
        schedule.is_enabled = False
        self._box.system.scheduler.sleep(lasting.total_seconds())
        schedule.is_enabled = True

    def change_currency(self, lasting: timedelta) -> None:
        box = self._box
        if not box.stripe.all("invoice") or self._log.of("copy_table"):
            raise Impossible("the environment may not know that it has sold")
        self._log.acts.append(act := Act("change_currency", "", box.now))
        self._deploy("gbp")
        box.system.scheduler.sleep(lasting.total_seconds())
        self._deploy(box.environ["SPOTLIGHT_CURRENCY"])
        act.answered_at = box.now

    def _deploy(self, currency: str) -> None:
        system = self._box.system
        for function in map(system.functions.__getitem__, ("steps", "sweep")):
            function.environ["SPOTLIGHT_CURRENCY"] = currency
            function.wiring = system.wire(function.name, function.environ)
        system.traffic.activity_count += 1
