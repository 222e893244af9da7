"""Where moto's interpreter is kinder than Step Functions, the sandbox is not."""

import json
from datetime import timedelta

import pytest
from botocore.exceptions import ClientError

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.transaction import put_record
from spotlight.handlers import steps

CALLBACK = {
    "Type": "Task",
    "Resource": "arn:aws:states:::lambda:invoke.waitForTaskToken",
    "Parameters": {"FunctionName": "spotlight-dev-steps", "Payload": {"token.$": "$$.Task.Token"}},
    "TimeoutSeconds": 100,
    "End": True,
}
DONE = {"Type": "Succeed"}
ANY_ERROR = [{"ErrorEquals": ["States.ALL"], "Next": "Done"}]


def start(box, first_state, name="run", payload=None, **other_states):
    states = {"First": first_state, "Done": DONE, **other_states}
    box.system.executions.definitions["auction"] = json.dumps(
        {"StartAt": "First", "States": states}
    )
    box.client("stepfunctions").start_execution(
        stateMachineArn=box.environ["SPOTLIGHT_AUCTION_SAGA_ARN"],
        name=name,
        input=json.dumps(payload or {}),
    )
    box.rest()
    return box.executions()[-1]


def refusal(call, *args, **params):
    with pytest.raises(ClientError) as raised:
        call(*args, **params)
    return raised.value.response["Error"]["Code"]


def answer(box, token):
    box.client("stepfunctions").send_task_success(taskToken=token, output='"woken"')


@pytest.fixture
def tokens(monkeypatch):
    seen = []
    monkeypatch.setattr(steps, "handle", lambda _w, event, _c: seen.append(event["token"]))
    return seen


@pytest.mark.parametrize(
    ("name", "code"),
    [("dispute:dp_1", "InvalidName"), ("a b", "InvalidName"), ("x" * 81, "ValidationException")],
)
def test_execution_names_are_checked(box, name, code):
    assert refusal(start, box, DONE, name) == code


def test_a_name_starts_once(box):
    wait = {"Type": "Wait", "Seconds": 5, "Next": "Done"}
    assert start(box, wait) is start(box, wait)
    assert refusal(start, box, wait, payload={"other": 1}) == "ExecutionAlreadyExists"
    box.advance(timedelta(seconds=5))
    assert refusal(start, box, wait) == "ExecutionAlreadyExists"


def test_a_wait_ends_on_its_timestamp(box):
    box.advance(timedelta(milliseconds=300))
    run = start(box, {"Type": "Wait", "Timestamp": "2027-03-01T00:00:00Z", "Next": "Done"})
    box.advance(timedelta(days=2))
    assert run.stopped_at.isoformat() == "2027-03-01T00:00:00+00:00"


def test_a_token_answers_once(box, tokens):
    run = start(box, CALLBACK)
    answer(box, tokens[0])
    assert refusal(answer, box, tokens[0]) == "TaskTimedOut"
    assert refusal(answer, box, "never issued") == "InvalidToken"
    box.rest()
    assert (run.status, run.output) == ("SUCCEEDED", "woken")


def test_a_retry_gets_a_new_token_and_the_old_one_is_dead(box, tokens):
    start(box, CALLBACK | {"Retry": [{"ErrorEquals": ["States.Timeout"]}]})
    box.advance(timedelta(seconds=110))
    assert len(set(tokens)) == 2
    assert refusal(answer, box, tokens[0]) == "TaskTimedOut"
    answer(box, tokens[1])


def test_an_abort_is_final(box, tokens):
    run = start(box, CALLBACK)
    box.abort(run)
    assert refusal(answer, box, tokens[0]) == "TaskTimedOut"
    box.advance(timedelta(hours=1))
    assert (run.status, box.history(run.arn)[-1]["type"]) == ("ABORTED", "ExecutionAborted")


def test_a_redrive_resumes_at_the_failed_state_and_only_after_a_failure(box, tokens):
    client = box.client("stepfunctions")
    first = {"Type": "Pass", "Result": "passed", "ResultPath": "$.first", "Next": "Second"}
    run = start(box, first, Second=CALLBACK | {"ResultPath": "$.second"})
    assert refusal(client.redrive_execution, executionArn=run.arn) == "ExecutionNotRedrivable"
    client.send_task_failure(taskToken=tokens[0], error="Broken")
    box.rest()
    assert (run.status, run.error) == ("FAILED", "Broken")

    client.redrive_execution(executionArn=run.arn)
    box.rest()
    answer(box, tokens[1])
    box.rest()

    (redriven,) = box.executions()
    assert (redriven.arn, redriven.status, redriven.error) == (run.arn, "SUCCEEDED", None)
    assert redriven.output == {"first": "passed", "second": "woken"}
    assert [state for _, state in redriven.states] == ["First", "Second", "Second"]
    kinds = [event["type"] for event in box.history(run.arn)]
    assert [kind.removeprefix("Execution") for kind in kinds if kind.startswith("Execution")] == [
        "Started",
        "Failed",
        "Redriven",
        "Succeeded",
    ]
    assert refusal(client.redrive_execution, executionArn=run.arn) == "ExecutionNotRedrivable"


def test_a_function_runs_on_after_its_execution_is_aborted(box, monkeypatch):
    def abort_then_write(wiring, _event, _context):
        box.abort(box.executions()[0])
        put_record(wiring.store, keys.creative_owner("mark"), "a test")

    monkeypatch.setattr(steps, "handle", abort_then_write)
    run = start(box, CALLBACK)
    box.advance(timedelta(hours=1))
    assert (run.status, box.wiring.store.get(keys.creative_owner("mark"))) == ("ABORTED", "a test")


def test_failing_before_a_state_keeps_it_from_running(box, tokens):
    box.before_state(lambda execution, _state: box.fail(execution))
    run = start(box, CALLBACK)
    assert (run.status, run.states, tokens) == ("FAILED", [], [])


@pytest.mark.parametrize(
    "state",
    [
        {
            "Type": "Choice",
            "Choices": [{"Variable": "$.absent", "BooleanEquals": True, "Next": "Done"}],
            "Default": "Done",
        },
        CALLBACK | {"Parameters": {"FunctionName.$": "$.absent"}, "Catch": ANY_ERROR},
    ],
)
def test_a_missing_path_fails_the_execution(box, state):
    run = start(box, state)
    assert (run.status, run.error) == ("FAILED", "States.Runtime")


def test_a_machine_invokes_only_what_it_is_granted(box):
    run = start(box, CALLBACK | {"Parameters": {"FunctionName": "spotlight-dev-archive"}})
    assert run.error == "Lambda.AccessDeniedException"
