"""Step Functions: start an execution, wake it, see how it ended."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from typing import TYPE_CHECKING, Any

import msgspec
from botocore.exceptions import ClientError

from spotlight.adapters.settings import Settings
from spotlight.domain.execution import Execution

if TYPE_CHECKING:
    from mypy_boto3_stepfunctions import SFNClient
    from mypy_boto3_stepfunctions.type_defs import DescribeExecutionOutputTypeDef

_DEAD_TOKEN = ("TaskTimedOut", "TaskDoesNotExist", "InvalidToken")


class StepFunctions:
    def __init__(self, client: "SFNClient", settings: Settings) -> None:
        self._client = client
        self._settings = settings

    def start(self, execution: Execution) -> None:
        """Safe to repeat: a name starts once. Whether it went well is for the sweep to check."""
        try:
            self._client.start_execution(
                stateMachineArn=self._machine_arn(execution),
                name=execution.name,
                input=msgspec.json.encode(execution.input).decode(),
            )
        except ClientError as error:
            if error.response["Error"]["Code"] != "ExecutionAlreadyExists":
                raise

    def status(self, execution: Execution) -> str | None:
        return self.status_and_error(execution)[0]

    def status_and_error(self, execution: Execution) -> tuple[str | None, str | None]:
        """Can lag, so it only decides on restarts, which are safe at any time."""
        described = self._describe(execution)
        return (described["status"], described.get("error")) if described else (None, None)

    def outputs(self, execution: Execution) -> Iterator[tuple[dict[str, Any], datetime]]:
        """Of this execution and its restarts, each with the time at which it ended."""
        for restarts in count():
            if (described := self._describe(replace(execution, restarts=restarts))) is None:
                return
            if output := described.get("output"):
                yield msgspec.json.decode(output), described["stopDate"].astimezone(UTC)

    def latest(self, execution: Execution) -> Execution:
        """Its last restart, or itself."""
        while self._describe(later := replace(execution, restarts=execution.restarts + 1)):
            execution = later
        return execution

    def wake(self, task_token: str) -> None:
        try:
            self._client.send_task_success(taskToken=task_token, output="{}")
        except ClientError as error:
            # Nobody is waiting any more. The saga reads the invoice when its wait ends.
            if error.response["Error"]["Code"] not in _DEAD_TOKEN:
                raise

    def arn(self, execution: Execution) -> str:
        machine = self._machine_arn(execution).replace(":stateMachine:", ":execution:")
        return f"{machine}:{execution.name}"

    def _describe(self, execution: Execution) -> "DescribeExecutionOutputTypeDef | None":
        try:
            return self._client.describe_execution(executionArn=self.arn(execution))
        except ClientError as error:
            if error.response["Error"]["Code"] != "ExecutionDoesNotExist":
                raise
            return None

    def _machine_arn(self, execution: Execution) -> str:
        settings = self._settings
        return settings.auction_saga_arn if execution.auction_id else settings.dispute_saga_arn
