"""P9: no function meets a bug of its own, the sweep catches up, and no job outlives its purpose."""

import builtins
import json
import re
from collections.abc import Iterator

from spotlight_sandbox.promises.decisions.story_world import StoryWorld
from spotlight_sandbox.promises.dispute_money import held_cents

_LOGGED_ERROR = re.compile(r'"exception_name":"(\w+)"')
_RESTARTS = 3
_BUGS = ("StepFailed", "ValidationError", "ParamValidationError")


def no_error_is_a_bug(world: StoryWorld) -> Iterator[str]:
    """A job or a route would log it and be tried again, and a backstop might hide it for good."""
    for name in set(_LOGGED_ERROR.findall(world.box.logs)):
        is_from_the_loss = name == "StepFailed" and world.story.has_lost_a_table
        if (name in _BUGS or hasattr(builtins, name)) and not is_from_the_loss:
            yield f"a function logged a {name}"
    for invocation in world.box.invocations:
        if hasattr(builtins, (invocation.error or "none").partition(":")[0]):
            yield f"{invocation.function} died of {invocation.error}"


def the_sweep_reports_the_truth(world: StoryWorld) -> Iterator[str]:
    lines = [line for line in world.box.logs.splitlines() if '"SweepCompleted"' in line]
    due = {
        "SweepCompleted": 1,
        "OpenCases": len(world.records.open_cases()),
        "EnvironmentChanged": 0,
        "TomorrowHandedOver": 0,
    }
    reported = json.loads(lines[-1]) if lines else {}
    for name in (name for name, value in due.items() if reported.get(name) != [value]):
        yield f"the last sweep gave {name} as {reported.get(name)}, and not {due[name]}"


def no_job_outlives_its_purpose(world: StoryWorld) -> Iterator[str]:
    """What is left when every day is over costs a call to Stripe a day, for ever."""
    watched = {cause["auction_id"] or "@platform" for cause in world.records.open_cases()}
    watched |= {saga_id.partition(":")[0] for saga_id in world.running}
    watched |= {c["auction_id"] for c in world.records.known_cases("saga_failed").values()}
    for job in world.records.all("Work"):
        if job["kind"] in ("watch_dispute", "notice") and "du_" in job["subject"]:
            dispute = world.box.stripe.get(job["subject"].rpartition("/")[2])
            is_over = dispute["status"] in ("won", "warning_closed") and not held_cents(dispute)
            is_needed = job["kind"] == "notice" or not is_over
        else:
            is_needed = job["auction_id"] in watched or job["auction_id"] in (
                c["auction_id"] for c in world.records.known_cases("refund_owed").values()
            )
        if not is_needed:
            yield f"the job {job['kind']} on {job['subject']} is left with nothing to do"


def failed_executions_are_restarted(world: StoryWorld) -> Iterator[str]:
    executions = world.box.executions()
    for case in world.records.all("Case"):
        subject, detail = case["cause"]["subject"], case["cause"]["detail"]
        if case["cause"]["kind"] == "saga_failed" and "restarts" in detail:
            sagas = {e.input["saga_id"] for e in executions if subject.endswith(e.name)}
            if sum(each.input["saga_id"] in sagas for each in executions) <= _RESTARTS:
                yield f"{subject} was given up before it had had {_RESTARTS} restarts"
    for act in (each for each in world.story.of("restart") if each.answered_at):
        sagas = {each.input["saga_id"] for each in executions if act.subject.endswith(each.name)}
        own = [each for each in executions if each.input["saga_id"] in sagas]
        has_failed = all(
            each.status != "SUCCEEDED" and (each.stopped_at or world.now) < act.began_at
            for each in own
        )
        if own and has_failed and not world.story.has_lost_a_table:
            yield f"{act.subject} did not start again on the operator's order"
