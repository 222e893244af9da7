"""P9: every saga ends, and nothing fails silently."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from spotlight_sandbox.promises.billing import is_in_flight
from spotlight_sandbox.promises.world import World, day_start
from spotlight_sandbox.sandbox import FAILED_BY_THE_SANDBOX

_FOUR_SWEEPS = timedelta(hours=1)
_PROMPTLY = timedelta(minutes=2)
_TRANSIENT_ERRORS = ("TryAgain", "MoneyPaused", "PaymentInFlight", "EnvironmentChanged")


def sagas_end(world: World) -> Iterator[str]:
    executions = world.box.executions()
    latest = {execution.input["saga_id"]: execution for execution in executions}
    for execution in executions:
        if execution.status == "RUNNING" and not _may_wait(world, execution.input["saga_id"]):
            yield f"{execution.name} is still running"
    for saga_id, execution in latest.items():
        if execution.status not in ("RUNNING", "SUCCEEDED") and not world.restarts_exhausted(
            saga_id
        ):
            yield f"{saga_id} ended {execution.status}, with no restart and no case"
        went_live = (execution.output or {}).get("outcome") == "LIVE"
        if went_live and not world.activations.get(saga_id, {}).get("shown_at"):
            yield f"{saga_id} ended LIVE, but its ad was never activated"
    for auction_id in world.days.keys() - latest.keys():
        if not world.restarts_exhausted(auction_id):
            yield f"{auction_id} was handed over, and no saga started"
    for each in world.records.all("DeactivationRecord"):
        auction_id = each["pk"].removeprefix("auction#")
        if each["effect"] == "RESPAWN" and not world.reclaims(auction_id):
            yield f"the reclaim for {each['dispute_id']} never started"


def _may_wait(world: World, saga_id: str) -> bool:
    day = world.days.get(saga_id.partition(":")[0])
    in_flight = any(b.saga_id == saga_id and is_in_flight(world, b.id) for b in world.books)
    return in_flight or (day is not None and world.now < day_start(day))


def no_job_is_stuck(world: World) -> Iterator[str]:
    troubled = {
        cause["auction_id"]
        for kind in ("saga_failed", "archive_failed", "credit_note_refused", "undeliverable")
        for cause in world.records.known_cases(kind).values()
    }
    for job in world.records.all("Work"):
        name = f"the job {job['kind']} on {job['subject']}"
        if job["run"] and job["run"]["saga_id"] in world.running:
            continue
        if datetime.fromisoformat(job["due_at"]) + _FOUR_SWEEPS < world.now:
            yield f"{name} has been due since {job['due_at']}"
        elif job["failing_since"] and not troubled & {job["auction_id"], None}:
            yield f"{name} keeps failing, and no case is open"
    job_ids = {job["sk"].removeprefix("work#") for job in world.records.all("Work")}
    for cause in world.records.open_cases():
        if cause["kind"] == "saga_failed" and cause["subject"] not in job_ids:
            yield f"the case saga_failed:{cause['subject']} outlived its job"
    for call in world.box.denied:
        yield f"IAM refused {call}"


def nothing_fails_without_a_fault(world: World) -> Iterator[str]:
    """A case or a restart must not hide a bug."""
    if not world.faultless:
        return
    for case in world.records.all("Case"):
        if (cause := case["cause"])["kind"] in ("saga_failed", "archive_failed"):
            yield f"{cause['kind']} opened with no fault injected: {cause['detail']}"
    for execution in world.box.executions():
        if execution.status not in ("RUNNING", "SUCCEEDED"):
            yield f"{execution.name} ended {execution.status} with no fault: {execution.error}"
    for delivery in world.box.deliveries:
        if delivery.status != 200:
            yield f"the webhook answered {delivery.status} to {delivery.type} with no fault"


def no_fault_excuses_a_bug(world: World) -> Iterator[str]:
    """A fault can make a step wait or die, but never meet something that it did not foresee."""
    was_damaged = world.story.was_damaged
    for invocation in world.box.invocations:
        began_at, has_failed = (
            invocation.started_at,
            (invocation.error or "").startswith("StepFailed"),
        )
        if has_failed and not was_damaged(began_at, began_at + _PROMPTLY):
            yield f"{invocation.function} met what it did not foresee: {invocation.error}"
    for execution in world.box.executions():
        was_stopped = execution.cause == FAILED_BY_THE_SANDBOX
        if (
            execution.status == "FAILED"
            and not was_stopped
            and not was_damaged(execution.started_at, execution.stopped_at or world.now)
            and execution.error not in _TRANSIENT_ERRORS
        ):
            yield f"{execution.name} failed with {execution.error}, which no fault explains"


def no_wake_up_is_missed(world: World) -> Iterator[str]:
    """The sweep would wake the saga in the end, and so hide the loss."""
    if not world.faultless:
        return
    paid = {
        event["id"]: book.saga_id
        for book in world.books
        if world.could_win(book) and (event := book.log.first("invoice.paid", book.invoice))
    }
    for delivery in world.box.deliveries:
        if delivery.status != 200 or delivery.event_id not in paid:
            continue
        saga_id = paid[delivery.event_id]
        for entered, left in _waits_for_payment(world, saga_id):
            if left > max(entered, delivery.at) + _PROMPTLY:
                yield f"{saga_id} slept on after the webhook that said its invoice was paid"


def _waits_for_payment(world: World, saga_id: str) -> Iterator[tuple[datetime, datetime]]:
    for execution in world.box.executions():
        if execution.input["saga_id"] == saga_id:
            steps = pairwise([*execution.states, (execution.stopped_at or world.now, "")])
            yield from ((at, left) for (at, state), (left, _) in steps if state == "AWAIT_PAYMENT")
