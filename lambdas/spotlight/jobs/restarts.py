"""Watching an execution until it succeeds: it is started if it never began, and if it fails."""

from dataclasses import replace

from spotlight.domain.errors import (
    EnvironmentChanged,
    MoneyPaused,
    PaymentInFlight,
    RestartsExhausted,
    TryAgain,
    require,
)
from spotlight.domain.jobs import Job
from spotlight.services import chargebacks
from spotlight.wiring import Wiring

_OUTAGES = [
    error.__name__ for error in (TryAgain, MoneyPaused, PaymentInFlight, EnvironmentChanged)
]


def watch_execution(wiring: Wiring, job: Job) -> Job | None:
    execution = require(job.execution, f"execution in job {job.id}")
    status, error = wiring.step_functions.status_and_error(execution)
    if status == "SUCCEEDED":
        return None
    if status in ("FAILED", "ABORTED", "TIMED_OUT"):
        if (again := execution.restarted(after_outage=error in _OUTAGES)) is None:
            # A job from a restored copy does not know of the restarts that an operator ordered.
            if (latest := wiring.step_functions.latest(execution)) != execution:
                return watch_execution(wiring, replace(job, execution=latest))
            if execution.dispute_id and not execution.auction_id:
                # A chargeback cannot wait for a person, nor be dropped when they close the case.
                chargebacks.carry_out(wiring, execution.dispute_id)
            raise RestartsExhausted(
                f"execution {execution.name} is {status} after {execution.restarts} restarts"
            )
        execution = again
        wiring.logger.warning("restarting", saga_id=again.saga_id, status=status, run=again.name)
    elif status is not None:
        return job
    wiring.step_functions.start(execution)
    return replace(job, execution=execution)
