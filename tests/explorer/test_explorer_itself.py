"""The explorer's own promises: faults do what they say, seeds replay, failures shrink."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from spotlight.domain.outcomes import StrikeOutcome
from spotlight.steps import dispute_saga
from spotlight_cli.commands.explore import app
from spotlight_sandbox import explorer
from spotlight_sandbox.explorer import Story, generate, play, shrink
from spotlight_sandbox.explorer.run import staged
from spotlight_sandbox.explorer.story import Fault
from spotlight_sandbox.explorer.table_loss import LOSSES
from spotlight_sandbox.scenarios.story import Bid

PAY = "PAY stripe POST /v1/invoices/*/pay"


def sale_with(*faults):
    return Story(0, ((Bid("ann", 50_000),),), faults=faults)


def explore(*arguments):
    return CliRunner().invoke(app, [*arguments, "--workers", "1"])


@pytest.fixture
def no_strikes(monkeypatch):
    monkeypatch.setitem(
        dispute_saga.TASKS, "STRIKE", lambda _, state: state.then(StrikeOutcome.STRUCK)
    )


def seed_with_an_instant_chargeback():
    return next(
        story.seed
        for story in map(generate, range(10_000))
        if [(bid.card, bid.strikes, bid.credit) for bid in story.auctions[0]]
        == [("disputes", 0, 0)]
        and not any(cue.event.do in LOSSES for cue in story.cues)
    )


@pytest.mark.parametrize(
    ("kind", "outcomes"),
    [
        ("crash_before", ["Killed", "ok"]),
        ("crash_after", ["Killed"]),
        ("hang", ["Killed", "ok"]),
        ("lost_request", ["NoReply", "ok"]),
        ("lost_reply", ["NoReply"]),
        ("late_request", ["NoReply"]),
        ("stripe_409", ["409", "ok"]),
        ("stripe_429", ["429", "ok"]),
        ("stripe_500_before", ["500", "ok"]),
        ("stripe_500_after", ["500"]),
        ("stripe_500_late", ["500"]),
    ],
)
def test_a_payment_is_sent_again_only_if_the_fault_kept_it_from_happening(kind, outcomes):
    with staged(sale_with(Fault(kind, PAY, 1, seconds=0.5))) as run:
        assert run.finish(with_trace=False).violations == ()
        assert [call.outcome for call in run.box.calls if call.target.endswith("/pay")] == outcomes
        assert len(run.box.stripe.all("charge")) == 1


@pytest.mark.parametrize("kind", ["task_timeout", "lost_invoke"])
def test_a_function_can_still_be_running_beside_its_retry(kind):
    fault = Fault(kind, "starting PAY lambda Invoke", 1, seconds=5, after_calls=3)
    with staged(sale_with(fault)) as run:
        assert run.finish(with_trace=False).violations == ()
        first, retry = [each for each in run.box.invocations if each.event.get("step") == "PAY"][:2]
        (paid,) = [call for call in run.box.calls if call.target.endswith("/pay")]
        assert "InProgress" in retry.error
        assert first.error is None
        assert first.started_at < retry.started_at
        assert paid.outcome == "ok"


def test_the_faults_that_struck_replay_the_same_run():
    for seed in range(5):
        drawn = play(generate(seed), with_trace=True)
        assert play(drawn.story, with_trace=True) == drawn


def test_a_seed_plays_alike_whatever_the_hash_seed_the_worker_and_the_runs_before_it():
    def traces(hash_seed, *arguments):
        command = "from spotlight_cli.commands.explore import app; app()"
        printed = subprocess.run(
            [sys.executable, "-c", command, "--json", "--trace", *arguments],
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
            capture_output=True,
            check=True,
        )
        return [json.loads(line) for line in printed.stdout.splitlines()]

    *many, summary = traces("1", "--runs", "4", "--seed", "20", "--workers", "2")
    *alone, alone_summary = traces("2", "--runs", "2", "--seed", "22", "--workers", "1")
    assert alone == many[2:]
    assert (summary["runs"], summary["violations"]) == (4, 0)
    assert alone_summary["calls"] == sum(play(generate(seed)).calls for seed in (22, 23))


@pytest.mark.usefixtures("no_strikes")
def test_a_failure_shrinks_to_what_it_needs():
    noisy = replace(generate(seed_with_an_instant_chargeback()), cues=(), tax_percent=19)
    small = shrink(play(noisy))
    assert small.violations[0].startswith("P8:")
    assert small.story == Story(noisy.seed, noisy.auctions[:1])


@pytest.mark.usefixtures("no_strikes")
def test_the_command_names_a_failing_seed_and_exits_1():
    seed = seed_with_an_instant_chargeback()
    result = explore("--runs", "1", "--seed", str(seed))
    assert result.exit_code == 1
    for part in (f"--runs 1 --seed {seed}", "P8:", "enters STRIKE", "Violations: 1."):
        assert part in result.output


@pytest.mark.usefixtures("no_strikes")
def test_trace_prints_a_failing_story_as_played_and_as_shrunk():
    seed = seed_with_an_instant_chargeback()
    lines = explore("--runs", "1", "--seed", str(seed), "--trace", "--json").stdout.splitlines()
    played, shrunk, summary = map(json.loads, lines)
    assert (played["shrunk"], shrunk["shrunk"], summary["violations"]) == (False, True, 1)
    assert played["trace"]
    assert shrunk["trace"]


def test_a_fault_in_the_sandbox_fails_its_seed_and_the_rest_go_on():
    def break_once(_box, times=iter([True, False])):  # noqa: B008
        if next(times):
            raise KeyError("broken")

    first, second = explorer.explore(range(2), plant=break_once)
    assert first.violations == ("the sandbox failed: KeyError('broken')",)
    assert second.violations == ()


@pytest.mark.parametrize(
    "arguments",
    [("--runs", "0"), ("--seed", "-1"), ("--preemptions", "1"), ("--races", "--seed", "0")],
)
def test_bad_options_are_refused(arguments):
    assert explore(*arguments).exit_code == 2
