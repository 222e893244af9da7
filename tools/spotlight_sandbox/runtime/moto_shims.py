"""What moto's ASL interpreter gets in place of threads, the clock, chance and boto3."""

import copy
import threading
from collections.abc import Callable
from functools import partial
from random import Random
from types import SimpleNamespace
from typing import Any, Protocol

from spotlight_sandbox.runtime.scheduler import Action, Scheduler


class Host(Protocol):
    """What the interpreter needs from the sandbox that is open."""

    scheduler: Scheduler
    jitter: Random

    def entering(self, arn: str, state: str) -> None: ...
    def first_state(self, arn: str) -> str | None: ...
    def lambda_client(self) -> Any: ...
    def open_token(self, arn: str, token: str, endpoint: Any) -> None: ...
    def close_token(self, token: str) -> None: ...


hosts: list[Host] = []


class _VirtualEvent:
    def __init__(self) -> None:
        self._is_set = False
        self._wakers: list[Action] = []

    def is_set(self) -> bool:
        return self._is_set

    def clear(self) -> None:
        self._is_set = False

    def set(self) -> None:
        self._is_set = True
        while self._wakers:
            self._wakers.pop()()

    def wait(self, timeout: float | None = None) -> bool:
        if not self._is_set:
            scheduler = hosts[0].scheduler
            self._wakers.append(wake := scheduler.waker())
            try:
                scheduler.sleep(timeout)
            finally:  # in an aborted execution moto passes on whatever it has as the timeout
                self._wakers = [each for each in self._wakers if each is not wake]
        return self._is_set


class _VirtualThread:
    native_id = 0

    def __init__(self, target: Callable[..., object], args: Any = (), **_options: object) -> None:
        self._body, self._done = partial(target, *args), _VirtualEvent()

    def start(self) -> None:
        scheduler = hosts[0].scheduler
        assert scheduler.current is not None
        scheduler.spawn(scheduler.current.actor, self._run)

    def join(self, timeout: float | None = None) -> None:
        self._done.wait(timeout)

    def is_alive(self) -> bool:
        return not self._done.is_set()

    def _run(self) -> None:
        self._body()
        self._done.set()


def _clone(value: Any, _memo: object = None) -> Any:
    """`copy.deepcopy`, several times faster on the JSON that the interpreter copies all day."""
    kind = type(value)
    if kind is dict:
        return {key: _clone(item) for key, item in value.items()}
    if kind is list:
        return [_clone(item) for item in value]
    if kind in (str, int, bool, float, bytes) or value is None:
        return value
    return copy.copy(value) if kind.__name__.startswith("Program") else copy.deepcopy(value)


SHIMS = {
    "threading": SimpleNamespace(
        **{**vars(threading), "Thread": _VirtualThread, "Event": _VirtualEvent}
    ),
    "Thread": _VirtualThread,
    "Event": _VirtualEvent,
    "TMP_THREADS": SimpleNamespace(append=lambda _thread: None),
    "time": SimpleNamespace(sleep=lambda seconds: hosts[0].scheduler.sleep(seconds)),
    "random": SimpleNamespace(uniform=lambda low, high: hosts[0].jitter.uniform(low, high)),
    "copy": SimpleNamespace(copy=copy.copy, deepcopy=_clone),
    "boto3": SimpleNamespace(client=lambda **_options: hosts[0].lambda_client()),
}

_EXEC = "asl.component.state.exec."
# By module of the interpreter, the globals that are replaced by the shim of the same name.
SHIMMED_GLOBALS = {
    "asl.component.common.path.result_path": ("copy",),
    "asl.component.common.retry.jitter_strategy_decl": ("random",),
    "asl.component.common.retry.retrier_decl": ("time",),
    "asl.component.common.string.string_expression": ("copy",),
    "asl.component.intrinsic.function.statesfunction.json_manipulation.json_merge": ("copy",),
    "asl.component.intrinsic.function.statesfunction.math_operations.math_random": ("random",),
    "asl.component.program.program": ("threading", "TMP_THREADS"),
    _EXEC + "execute_state": ("threading", "Thread", "TMP_THREADS", "copy"),
    _EXEC + "state_map.item_reader.item_reader_decl": ("copy",),
    _EXEC + "state_map.iteration.inline_iteration_component": ("threading", "TMP_THREADS"),
    _EXEC + "state_map.iteration.itemprocessor.map_run_record": ("threading",),
    _EXEC + "state_map.iteration.job": ("threading", "copy"),
    _EXEC + "state_map.result_writer.result_writer_decl": ("copy",),
    _EXEC + "state_map.state_map": ("copy",),
    _EXEC + "state_parallel.branch_worker": ("threading", "TMP_THREADS"),
    _EXEC + "state_parallel.branches_decl": ("threading",),
    _EXEC + "state_parallel.state_parallel": ("copy",),
    _EXEC + "state_task.mock_eval_utils": ("copy",),
    _EXEC + "state_task.service.state_task_service": ("copy",),
    _EXEC + "state_task.service.state_task_service_callback": ("threading", "TMP_THREADS", "time"),
    _EXEC + "state_task.service.state_task_service_glue": ("boto3",),
    "asl.component.state.wait.wait_function.wait_function": ("time",),
    "asl.eval.callback.callback": ("Event",),
    "asl.eval.environment": ("threading", "copy"),
    "asl.eval.event.event_manager": ("threading", "copy"),
    "asl.eval.states": ("copy",),
    "asl.utils.boto_client": ("boto3",),
    "backend.execution_worker": ("Thread", "TMP_THREADS"),
    "utils": ("TMP_THREADS",),
}
