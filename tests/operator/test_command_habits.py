"""What every command does alike: plans, JSON, and plain words when something is wrong."""

import re
from datetime import date, timedelta
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from spotlight_cli.commands import (
    advertiser,
    auction,
    cases,
    creative,
    dispute,
    invoice,
    money,
    saga,
    strikes,
)
from spotlight_cli.main import app
from spotlight_sandbox.scenarios.story import Bid

GROUPS = (advertiser, auction, cases, creative, dispute, invoice, money, saga, strikes)
ONLY_READ = {"list", "show", "export"}


@pytest.mark.parametrize("group", GROUPS, ids=lambda group: group.__name__.rpartition(".")[2])
def test_a_command_that_writes_takes_yes_a_reason_and_json(group):
    for name, command in get_command(group.app).commands.items():
        options = {option for each in command.params for option in each.opts}
        assert options >= ({"--json"} if name in ONLY_READ else {"--json", "--yes", "--reason"})


def test_the_help_files_each_command_under_whose_job_it_is():
    shown = CliRunner(env={"COLUMNS": "200"}).invoke(app, ["--help"]).output
    words = [re.findall(r"\w+", line) for line in shown.splitlines()]
    starts = [line[0] for line in words if line]
    assert starts[starts.index("saga") :] == [
        *("saga", "money", "restore"),
        *("Keep", "books", "archive"),
        *("Deploy", "setup", "doctor", "smoke"),
    ]
    assert "DATEV" in next(line for line in words if line[:1] == ["books"])


def test_json_says_whether_a_command_changed_anything_and_invoices_go_by_number(desk):
    paid = desk.sell()
    desk.until(50)
    desk.happen("dispute", paid, 20_000)
    desk.happen("win", paid)
    warning = desk.happen("fraud_warning", desk.sell(Bid("bob", 900), day=date(2027, 3, 5)))
    for command in (
        "invoice reissue spot-0001",
        "invoice repaid SPOT-0001 --cents 100",
        "strikes lift ada SPOT-0001",
        f"cases close fraud_warning:{warning}",
        "creative revoke cr-ada",
        "money pause",
        "money resume",
    ):
        assert "give --yes" in desk.run(f"{command} --reason why --json", 2)
        assert [desk.json(f"{command} --reason why --yes")["new"] for _ in "12"] == [True, False]
    assert desk.json("invoice settle SPOT-0001 --yes")["invoice_id"] == paid
    assert "SPOT-0001" in desk.json("invoice send SPOT-0001 --yes")["sent"]


def test_plans_name_an_invoice_by_its_number(desk):
    won, plain = desk.sell(), desk.sell(Bid("bob", 900), day=date(2027, 3, 2))
    desk.until(74)
    desk.happen("dispute", won)
    desk.happen("win", won)
    for command, number in (
        (f"invoice reissue {won}", "SPOT-0001"),
        (f"strikes lift ada {won}", "SPOT-0001"),
        (f"invoice refund {plain} --cents 100", "SPOT-0002"),
        (f"invoice repaid {plain} --cents 100", "SPOT-0002"),
        (f"invoice settle {plain}", "SPOT-0002"),
    ):
        plan = desk.run(f"{command} --reason why", 2, answer="n\n")
        assert (number in plan, "in_test" in plan) == (True, False), plan
    assert "SPOT-0001" in desk.run("strikes list")


def test_the_plan_of_a_revocation_names_each_day_that_it_changes(desk):
    for day in (1, 2, 4):
        desk.sell(day=date(2027, 3, day))
    desk.until(50)
    plan = desk.run("creative revoke cr-ada --reason abuse", 2, answer="n\n")
    assert "past days on which it ran: 2027-03-01." in plan
    assert "It is live now" in plan
    assert "sell that day again: spotlight auction cancel auc-2027-03-04" in plan


def test_an_outage_of_stripe_shows_as_one(desk):
    desk.box.advance(timedelta(minutes=16))
    desk.stripe.outage(3_600)
    assert desk.box.http("POST", "/auctions", desk.stage()).status == 202
    desk.box.advance(timedelta(minutes=12))
    assert "The sale of 2027-03-01 has not moved since" in desk.run("status", 1)
    findings = desk.run("doctor", 1)
    assert ("Change nothing" in findings, "--rotate stripe-key" in findings) == (True, False)
    desk.until(1.9)
    assert "All is well" in desk.run("status")


def test_a_sale_that_waits_for_its_bidder_has_not_stalled(desk):
    desk.sell(Bid("ada", 50_000, "challenges"))
    desk.until(6)
    desk.box.system.schedule.sweep_now()
    assert "All is well" in desk.run("status")


@pytest.mark.parametrize(
    "command",
    [
        "restore --as-of 0001-01-01T00:00:00Z",
        "restore --as-of 0001-01-01T00:00:00+14:00",
        "restore --as-of 9999-12-31T23:59:59-14:00",
        "auction show 9999-12-31",
        "books 9999-12",
        "books 0001",
    ],
)
def test_a_time_at_the_calendars_end_gets_one_line(desk, command):
    assert desk.run(command, 2).count("\n") == 1


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        (["simulate"], "a." * 20_000 + "a = 1", "more than 16 parts"),
        (["simulate"], "[" + "\"a\" . 'b'." * 5_000 + "c]", "more than 16 parts"),
        (["simulate"], "a.b.c = 1\n" * 60_000, "limit of 100,000 dots"),
        (["status", "--env-file"], "A=" + "b" * 300_000, "is over 200,000 bytes"),
        (["sandbox", "--env-file"], "DATABASE=mine", "is not a sandbox's file"),
    ],
    ids=["dotted key", "quoted key", "many keys", "huge settings", "other settings"],
)
def test_a_wrong_file_gets_one_line_and_is_left_alone(tmp_path, arguments, content, message):
    (path := Path(tmp_path, "given")).write_text(content)
    run = CliRunner().invoke(app, [*arguments, str(path)])
    assert (run.exit_code, run.stderr.count("\n"), path.read_text()) == (2, 1, content)
    assert message in run.stderr
