"""Step Functions: names, tokens and outcomes as on AWS, around moto's interpreter."""

import json
import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from random import Random
from types import SimpleNamespace
from typing import Any

from botocore.config import Config

from spotlight_sandbox.runtime import moto_engine
from spotlight_sandbox.runtime.cloud import Cloud
from spotlight_sandbox.runtime.service import Service
from spotlight_sandbox.runtime.stack import ACCOUNT, REGION, Resource, Stack
from spotlight_sandbox.runtime.traffic import Json, ServiceError, Traffic

MAX_NAME = 80
MAX_INPUT_BYTES = 256 * 1024
MAX_HISTORY_EVENTS = 25_000
NAME_KEPT = timedelta(days=90)
_BANNED_IN_NAMES = re.compile(r"""[\s\x00-\x1f\x7f-\x9f|`:/;,&$~^\\%#"?*<>{}\[\]]""")
_ONE_ATTEMPT = Config(retries={"total_max_attempts": 1})


@dataclass(eq=False)
class LocalExecution:
    arn: str
    name: str
    machine: str
    input: Any
    started_at: datetime
    input_text: str = field(repr=False)
    machine_arn: str = field(repr=False)
    status: str = "RUNNING"
    output: Any = None
    error: str | None = None
    cause: str | None = None
    stopped_at: datetime | None = None
    states: list[tuple[datetime, str]] = field(default_factory=list, repr=False)
    worker: Any = field(default=None, repr=False)
    final_history: list[Json] | None = field(default=None, repr=False)
    redriven_at: str | None = None
    """The state at which a redrive took it up."""
    earlier_history: list[Json] = field(default_factory=list, repr=False)

    @property
    def history(self) -> list[Json]:
        if self.final_history is not None:
            return self.final_history
        own = self.worker.env.event_manager._history_event_list if self.worker.env else []
        return [*self.earlier_history, *own[bool(self.earlier_history) :]]


def definition_of(machine: Resource) -> str:
    properties = machine.properties
    text: str = properties.get("DefinitionString") or json.dumps(properties["Definition"])
    for name, value in properties.get("DefinitionSubstitutions", {}).items():
        text = text.replace(f"${{{name}}}", value)
    return text


class LocalStepFunctions(Service):
    def __init__(self, stack: Stack, traffic: Traffic, cloud: Cloud, seed: int) -> None:
        self.scheduler, self.jitter = traffic.scheduler, Random(f"jitter {seed}")
        self.by_arn: dict[str, LocalExecution] = {}
        self.before_state: list[Callable[[LocalExecution, str], object]] = []
        self._traffic, self._cloud = traffic, cloud
        self._machines = {m.arn: m for m in stack.of("AWS::StepFunctions::StateMachine")}
        self.definitions = {
            machine.name.rpartition("-")[2]: definition_of(machine)
            for machine in self._machines.values()
        }
        self._clients = {
            arn: cloud.client(machine.name, "lambda", config=_ONE_ATTEMPT)
            for arn, machine in self._machines.items()
        }
        self._waiting: dict[str, tuple[LocalExecution, Any]] = {}

    def on_start_execution(self, params: Json) -> Json:
        machine = self._machine(params)
        name, text = params.get("name", str(uuid.uuid4())), params.get("input", "{}")
        if not 0 < len(name) <= MAX_NAME or len(text.encode()) > MAX_INPUT_BYTES:
            raise ServiceError("ValidationException", "The name or the input is too long")
        if _BANNED_IN_NAMES.search(name):
            raise ServiceError("InvalidName", f"Invalid Name: {name!r}")
        arn = f"{machine.arn.replace(':stateMachine:', ':execution:')}:{name}"
        known = self.by_arn.get(arn)
        if known is None or (
            known.stopped_at and self.scheduler.now > known.stopped_at + NAME_KEPT
        ):
            known = self._start(machine, arn, name, text)
        elif known.stopped_at or known.input_text != text:
            raise ServiceError("ExecutionAlreadyExists", f"Execution Already Exists: {arn!r}")
        return {"executionArn": arn, "startDate": known.started_at}

    def on_describe_execution(self, params: Json) -> Json:
        execution = self._execution(params)
        fields = {
            "executionArn": execution.arn,
            "stateMachineArn": execution.machine_arn,
            "name": execution.name,
            "status": execution.status,
            "startDate": execution.started_at,
            "stopDate": execution.stopped_at,
            "input": execution.input_text,
            "output": json.dumps(execution.output) if execution.status == "SUCCEEDED" else None,
            "error": execution.error,
            "cause": execution.cause,
        }
        return {name: value for name, value in fields.items() if value is not None}

    def on_list_executions(self, params: Json) -> Json:
        arn = self._machine(params).arn
        return {
            "executions": [
                self.on_describe_execution({"executionArn": execution.arn})
                for execution in reversed(self.by_arn.values())
                if execution.machine_arn == arn
                and params.get("statusFilter", execution.status) == execution.status
            ]
        }

    def on_get_execution_history(self, params: Json) -> Json:
        events = [
            {**event, "timestamp": datetime.fromisoformat(event["timestamp"])}
            for event in json.loads(json.dumps(self._execution(params).history))
        ]
        return {"events": events[::-1] if params.get("reverseOrder") else events}

    def on_describe_state_machine(self, params: Json) -> Json:
        machine = self._machine(params)
        return {
            "stateMachineArn": machine.arn,
            "name": machine.name,
            "status": "ACTIVE",
            "definition": definition_of(machine),
        }

    def on_list_state_machines(self, _params: Json) -> Json:
        machines = self._machines.values()
        return {"stateMachines": [{"stateMachineArn": m.arn, "name": m.name} for m in machines]}

    def on_stop_execution(self, params: Json) -> Json:
        execution = self._execution(params)
        self.stop(execution, "ABORTED", params.get("error"), params.get("cause"))
        return {"stopDate": execution.stopped_at}

    def on_redrive_execution(self, params: Json) -> Json:
        """Under its own name, from the state that did not succeed, with that state's input."""
        ended, now = self._execution(params), self.scheduler.now
        if ended.status in ("RUNNING", "SUCCEEDED"):
            raise ServiceError("ExecutionNotRedrivable", f"The execution is {ended.status}")
        entries = (each.get("stateEnteredEventDetails") for each in reversed(ended.history))
        last: Json = next(filter(None, entries), {"name": None, "input": ended.input_text})
        redriven = {"id": len(ended.history) + 1, "type": "ExecutionRedriven"}
        execution = replace(
            ended,
            status="RUNNING",
            error=None,
            cause=None,
            stopped_at=None,
            final_history=None,
            redriven_at=last["name"],
            earlier_history=[*ended.history, redriven | {"timestamp": now.isoformat()}],
        )
        self._run(execution, last["input"])
        return {"redriveDate": now}

    def on_send_task_success(self, params: Json) -> Json:
        token = params["taskToken"]
        _parsed(params["output"], "InvalidOutput")
        success = moto_engine.resolve("asl.eval.callback.callback:CallbackOutcomeSuccess")
        return self._answer(token, success(token, params["output"]))

    def on_send_task_failure(self, params: Json) -> Json:
        token, error, cause = params["taskToken"], params.get("error"), params.get("cause")
        failure = moto_engine.resolve("asl.eval.callback.callback:CallbackOutcomeFailure")
        return self._answer(token, failure(token, error, cause))

    def stop(
        self, execution: LocalExecution, status: str, error: str | None, cause: str | None
    ) -> None:
        """End it from outside. As on AWS, a Lambda that it has invoked runs on."""
        if execution.stopped_at:
            return
        history, kind = execution.history, f"Execution{status.title()}"
        history.append(
            {
                "id": len(history) + 1,
                "type": kind,
                "timestamp": self.scheduler.now.isoformat(),
                f"e{kind[1:]}EventDetails": {"error": error or "", "cause": cause or ""},
            }
        )
        if execution.worker.env:
            execution.worker.stop(self.scheduler.now, error, cause)
        self._finish(execution, status, history, error, cause)

    def entering(self, arn: str, state: str) -> None:
        execution = self.by_arn[arn]
        for callback in list(self.before_state):
            self.scheduler.hold_for(partial(callback, execution, state))
        if execution.stopped_at:
            return
        execution.states.append((self.scheduler.now, state))
        if len(execution.worker.env.event_manager._history_event_list) >= MAX_HISTORY_EVENTS:
            self.stop(execution, "FAILED", "States.Runtime", "The history reached 25,000 events")

    def first_state(self, arn: str) -> str | None:
        return self.by_arn[arn].redriven_at

    def lambda_client(self) -> Any:
        task = self.scheduler.current
        assert task is not None
        return self._clients[self.by_arn[task.actor].machine_arn]

    def open_token(self, arn: str, token: str, endpoint: Any) -> None:
        self._waiting[token] = (self.by_arn[arn], endpoint)
        self._cloud.machine_of_token[token] = self.by_arn[arn].machine_arn

    def close_token(self, token: str) -> None:
        self._waiting.pop(token, None)

    def _start(self, machine: Resource, arn: str, name: str, text: str) -> LocalExecution:
        kind, value = machine.name.rpartition("-")[2], _parsed(text, "InvalidExecutionInput")
        execution = LocalExecution(arn, name, kind, value, self.scheduler.now, text, machine.arn)
        self._run(execution, text)
        return execution

    def _run(self, execution: LocalExecution, text: str) -> None:
        arn, machine = execution.arn, self._machines[execution.machine_arn]
        self.by_arn[arn] = execution
        details, role = moto_engine.resolve("asl.eval.evaluation_details"), machine.name
        started = execution.started_at.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        execution.worker = moto_engine.resolve("backend.execution_worker:ExecutionWorker")(
            details.EvaluationDetails(
                details.AWSExecutionDetails(ACCOUNT, REGION, role),
                details.ExecutionDetails(arn, execution.name, role, json.loads(text), started),
                details.StateMachineDetails(
                    machine.arn, machine.name, "STANDARD", self.definitions[execution.machine]
                ),
            ),
            SimpleNamespace(terminated=partial(self._terminated, execution)),
            None,
            {},
        )
        self.scheduler.spawn(
            arn, lambda: execution.stopped_at or execution.worker._execution_logic()
        )

    def _terminated(self, execution: LocalExecution) -> None:
        if execution.stopped_at:
            return
        env = execution.worker.env
        state = env.program_state()
        ends = {"ProgramEnded": "SUCCEEDED", "ProgramTimedOut": "TIMED_OUT"}
        status, failure = ends.get(type(state).__name__, "FAILED"), getattr(state, "error", {})
        if status == "SUCCEEDED":
            execution.output = env.states.get_input()
        self._finish(
            execution, status, execution.history, failure.get("error"), failure.get("cause")
        )

    def _finish(
        self, execution: LocalExecution, status: str, history: list[Json], *failure: str | None
    ) -> None:
        execution.status, execution.stopped_at = status, self.scheduler.now
        execution.error, execution.cause = failure
        execution.final_history, execution.worker = history, None
        self._traffic.activity_count += 1

    def _answer(self, token: str, outcome: object) -> Json:
        if token not in self._cloud.machine_of_token:
            raise ServiceError("InvalidToken", "Invalid Token")
        execution, endpoint = self._waiting.pop(token, (None, None))
        if execution is None or endpoint is None or execution.stopped_at:
            raise ServiceError("TaskTimedOut", "Provided task does not exist anymore")
        endpoint.notify(outcome)
        return {}

    def _machine(self, params: Json) -> Resource:
        if params["stateMachineArn"] not in self._machines:
            raise ServiceError("StateMachineDoesNotExist", params["stateMachineArn"])
        return self._machines[params["stateMachineArn"]]

    def _execution(self, params: Json) -> LocalExecution:
        if params["executionArn"] not in self.by_arn:
            raise ServiceError("ExecutionDoesNotExist", params["executionArn"])
        return self.by_arn[params["executionArn"]]


def _parsed(text: str, code: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise ServiceError(code, "Not valid JSON") from None
