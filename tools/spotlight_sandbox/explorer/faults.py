"""What can go wrong with one outside call, and which calls each fault can hit."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from spotlight_sandbox import stripe_double
from spotlight_sandbox.explorer.story import Fault
from spotlight_sandbox.runtime.moto_tables import cancelled
from spotlight_sandbox.runtime.scheduler import GreenletTask
from spotlight_sandbox.runtime.traffic import Call, NoReply, ServiceError
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.stripe_double.pipeline import KEY_LIFETIME

_MACHINES = ("auction", "dispute")
_LONGER_THAN_ANY_FUNCTION = 1000
# A task's timeout is 70 s, so this leaves a function 5 s before its retry can start.
_LATE_START_SECONDS = 65
_OVERLAP_SECONDS = 8


@dataclass
class FaultedCall:
    """One fault on one call. Each method is a kind of fault, and returns the call's reply."""

    box: Sandbox
    call: Call
    effect: Callable[[], Any]
    fault: Fault
    stalls: dict[GreenletTask | None, tuple[int, float]]
    """By task: at which of its next calls it will stall, and for how long."""

    def stall(self) -> Any:
        self.box.system.traffic.sleep(self.fault.seconds)
        return self.effect()

    def hang(self) -> None:
        self.box.system.traffic.sleep(_LONGER_THAN_ANY_FUNCTION)

    def crash_before(self) -> None:
        self.box.system.traffic.crash()

    def crash_after(self) -> None:
        self._effect_unseen()
        self.box.system.traffic.crash()

    def lost_request(self) -> None:
        raise NoReply

    def lost_reply(self) -> None:
        self._effect_unseen()
        self.box.system.traffic.sleep(self.fault.seconds)
        raise NoReply

    def late_request(self) -> None:
        """The caller gives up, and the request arrives after all."""
        self._later(self._effect_unseen)
        raise NoReply

    def task_timeout(self) -> Any:
        """The function starts late and stalls, so it is still running when its retry starts."""
        scheduler = self.box.system.scheduler
        scheduler.sleep(_LATE_START_SECONDS)
        stall = self.fault.after_calls, _OVERLAP_SECONDS + self.fault.seconds
        self.stalls[scheduler.current] = stall
        return self.effect()

    def lost_invoke(self) -> None:
        """Step Functions hears of an error, though the function is running."""
        task = self.box.system.scheduler.spawn(f"orphan {self.fault.site}", self._effect_unseen)
        self.stalls[task] = self.fault.after_calls, self.fault.seconds
        raise ServiceError("ServiceException", "Lambda lost track of the call", 500)

    def repeated_invoke(self) -> Any:
        self.effect()
        return self.effect()

    def throttled(self) -> Any:
        if self.call.service == "events":
            failed = [{"ErrorCode": "ThrottlingException"} for _ in self.call.params["Entries"]]
            return {"FailedEntryCount": len(failed), "Entries": failed}
        if self.call.service in ("lambda", "r2"):
            suffix = "Exception" * (self.call.service == "lambda")
            raise ServiceError(f"TooManyRequests{suffix}", "Rate exceeded", 429)
        raise ServiceError("ThrottlingException", "Rate exceeded")

    def conflict(self) -> None:
        if items := self.call.params.get("TransactItems"):
            raise cancelled([{"Code": "TransactionConflict"}] + [{"Code": "None"}] * len(items[1:]))
        raise ServiceError("TransactionConflictException", "A transaction holds the item")

    def unprocessed_keys(self) -> Any:
        reply = self.effect()
        name, request = next(iter(self.call.params["RequestItems"].items()))
        return {
            "Responses": {table: v for table, v in reply["Responses"].items() if table != name},
            "UnprocessedKeys": {name: request},
        }

    def stale_read(self) -> Any:
        if self.call.service == "dynamodb":
            with self.box.system.tables.lagging():
                return self.effect()
        reply = self.effect()
        if reply["status"] == "RUNNING":
            raise ServiceError("ExecutionDoesNotExist", "Not listed yet")
        return {**reply, "status": "RUNNING"}

    def expired_keys(self) -> None:
        """The reply is lost, and Stripe is out of reach until it has forgotten the key."""
        self._effect_unseen()
        self.box.outage("stripe", timedelta(seconds=KEY_LIFETIME + 1))
        raise NoReply

    def from_stripe(self, fault: stripe_double.Fault) -> Any:
        self.box.stripe.inject(fault)
        try:
            return self.effect()
        finally:
            self.box.stripe.clear_faults()
            if fault is stripe_double.Fault.ERROR_LATE:
                self._later(self.box.stripe.finish_late_requests)

    def _effect_unseen(self) -> None:
        with suppress(ServiceError):
            self.effect()

    def _later(self, action: Callable[[], None]) -> None:
        system = self.box.system

        def arrive() -> None:
            system.scheduler.sleep(self.fault.seconds)
            action()
            system.traffic.changed()
            system.webhooks.collect()

        system.scheduler.spawn(f"late {self.fault.site}", arrive)


@dataclass(frozen=True)
class FaultKind:
    applies: Callable[[Call], bool]
    inject: Callable[[FaultedCall], Any] | None
    seconds: tuple[float, ...] = (0,)
    times: tuple[int, ...] = (1,)
    weight: float = 1
    """Higher for a fault that few calls can meet."""


def _in_function(call: Call) -> bool:
    return call.function not in _MACHINES


def _runs_step(call: Call) -> bool:
    return call.function in _MACHINES


def _writes(call: Call) -> bool:
    return call.writes


def _is_api(call: Call) -> bool:
    return call.service == "stripe" and call.target.startswith("/v1/")


def _is_api_write(call: Call) -> bool:
    return _is_api(call) and call.writes


def _is_async_invoke(call: Call) -> bool:
    return call.params.get("InvocationType") == "Event"


def _may_lag(call: Call) -> bool:
    if call.service != "dynamodb" or call.writes:
        return call.operation == "DescribeExecution"
    reads = call.params["RequestItems"].values() if "RequestItems" in call.params else [call.params]
    return not all(read.get("ConsistentRead") for read in reads)


def _at_stripe(fault: stripe_double.Fault) -> Callable[[FaultedCall], Any]:
    return partial(FaultedCall.from_stripe, fault=fault)


_BURSTS = (1, 1, 3, 4, 10)
_LATE = (0.02, 0.5, 3, 20)
_Stripe = stripe_double.Fault
FAULT_KINDS = {
    "stall": FaultKind(_in_function, FaultedCall.stall, (0.01, 0.05, 0.3, 1, 3)),
    "hang": FaultKind(_in_function, FaultedCall.hang, weight=0.2),
    "crash_before": FaultKind(_in_function, FaultedCall.crash_before, weight=0.5),
    "crash_after": FaultKind(_writes, FaultedCall.crash_after),
    "lost_request": FaultKind(_in_function, FaultedCall.lost_request, times=_BURSTS, weight=0.5),
    "lost_reply": FaultKind(_writes, FaultedCall.lost_reply, (0, 0.5, 4), (1, 1, 3)),
    "late_request": FaultKind(_writes, FaultedCall.late_request, _LATE, (1, 1, 3)),
    "task_timeout": FaultKind(_runs_step, FaultedCall.task_timeout, (0, 5, 40), weight=4),
    "lost_invoke": FaultKind(_runs_step, FaultedCall.lost_invoke, (0, 2.02, 5, 40), weight=4),
    "repeated_invoke": FaultKind(_is_async_invoke, FaultedCall.repeated_invoke, weight=5),
    "throttled": FaultKind(
        lambda c: c.service != "stripe", FaultedCall.throttled, times=_BURSTS, weight=0.5
    ),
    "conflict": FaultKind(
        lambda c: c.service == "dynamodb" and c.writes, FaultedCall.conflict, times=_BURSTS
    ),
    "unprocessed_keys": FaultKind(
        lambda c: c.operation == "BatchGetItem", FaultedCall.unprocessed_keys
    ),
    "stale_read": FaultKind(_may_lag, FaultedCall.stale_read, weight=5),
    "expired_keys": FaultKind(_is_api_write, FaultedCall.expired_keys, weight=0.15),
    "stripe_409": FaultKind(_is_api_write, _at_stripe(_Stripe.KEY_IN_USE), times=(1, 3)),
    "stripe_429": FaultKind(_is_api, _at_stripe(_Stripe.RATE_LIMIT), times=_BURSTS),
    "stripe_500_before": FaultKind(_is_api, _at_stripe(_Stripe.ERROR_BEFORE)),
    "stripe_500_after": FaultKind(_is_api_write, _at_stripe(_Stripe.ERROR_AFTER)),
    "stripe_500_late": FaultKind(_is_api_write, _at_stripe(_Stripe.ERROR_LATE), (*_LATE, 200, 200)),
    "webhook_late": FaultKind(lambda _: False, None, (0.05, 1, 60, 3600, 23 * 3600), weight=8),
    "webhook_repeated": FaultKind(lambda _: False, None, (0, 0.05, 60, 23 * 3600), weight=5),
    "webhook_lost": FaultKind(lambda _: False, None, weight=8),
}
# These come with any working network, so they excuse no failed saga and no case about one.
HARMLESS = ("stall", "repeated_invoke", "webhook_late", "webhook_repeated", "webhook_lost")
