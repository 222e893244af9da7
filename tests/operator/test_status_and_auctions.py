import json
from datetime import timedelta
from pathlib import Path

import pytest
from botocore.exceptions import ClientError
from typer.testing import CliRunner

from spotlight.adapters.dynamodb.pause import set_pause
from spotlight_cli.connection import Connection
from spotlight_cli.main import app
from spotlight_cli.sandbox_remote import running_sandbox
from spotlight_sandbox.scenarios.story import Bid

BIDS = Bid("ada", 42_000), Bid("ben", 50_000), Bid("ada", 30_000)
HOSTILE = "[red]\x1b[2J\u202e<script>alert(1)</script>"


def test_status_follows_a_sale_and_says_when_a_person_is_needed(desk):
    invoice = desk.sell(headline=HOSTILE)
    said = desk.run("status")
    assert '2027-03-01  sold: "[red] [2J <script>' in said
    assert "auc-2027-03-01 is RUNNING" in said
    assert "All is well." in said

    desk.happen("fraud_warning", invoice)
    desk.until(25)
    desk.box.outage("stripe", timedelta(hours=3))
    desk.until(27)
    set_pause(desk.box.wiring.pause, "kim", "a restore")
    status = desk.json("status", 1)
    assert (status["today"]["state"], status["tomorrow"]["state"]) == ("live", "house ad")
    assert [" ".join(each["command"].split()[1:3]) for each in status["needs_a_person"]] == [
        "cases close",
        "money resume",
        "doctor --env-file",
        "auction submit",
    ]


def test_status_does_not_show_a_disputed_ad_as_sold(desk):
    invoice = desk.sell(Bid("ada", 50_000), Bid("ben", 42_000, "challenges"))
    desk.happen("dispute", invoice)
    tomorrow = desk.json("status")["tomorrow"]
    assert (tomorrow["state"], tomorrow["creative"]["id"]) == ("collecting", "cr-ben")


def test_status_leaves_out_the_saga_of_a_cancelled_auction(desk):
    desk.sell()
    desk.run("auction cancel tomorrow --reason typo --yes")
    assert [execution.status for execution in desk.box.executions()] == ["RUNNING"]
    assert desk.json("status")["sagas"] == []


def test_status_says_why_a_paid_ad_will_not_run(desk):
    desk.happen("refund", desk.sell())
    said = desk.run("status")
    assert "2027-03-01  house ad: ada: all of the payment has been refunded" in said


def test_status_reads_no_more_as_history_grows(desk, monkeypatch):
    replies, serve = [], desk.box.serve_aws
    monkeypatch.setattr(desk.box, "serve_aws", lambda *r: replies.append(serve(*r)) or replies[-1])

    def cost_after(days):
        for _ in range(days):
            desk.sell(day=desk.box.now.date() + timedelta(days=1))
            desk.box.advance(timedelta(days=1, minutes=20))
        replies.clear()
        desk.run("status", 1)
        return len(replies), sum(len(reply.body) for reply in replies)

    desk.until(3)
    (calls, size), (later_calls, later_size) = cost_after(1), cost_after(6)
    assert later_calls == calls
    assert later_size == pytest.approx(size, abs=50)


def test_an_auction_is_tried_then_handed_over_once(desk):
    Path("auction.json").write_text(json.dumps(desk.stage(*BIDS, headline=HOSTILE)))
    tried = desk.run("auction submit auction.json --dry-run")
    assert [line.split()[:3] for line in tried.splitlines()[2:4]] == [
        ["1", "ben", "500.00"],
        ["2", "ada", "420.00"],
    ]
    assert "\x1b" not in tried
    desk.run("auction submit auction.json", 2, answer="n\n")
    assert desk.box.wiring.audit_log.trail("auc-2027-03-01") == []

    desk.run("auction submit auction.json --reason 'the scheduler was down'", answer="y\n")
    assert "handed over before" in desk.run("auction submit auction.json")
    assert [charge["amount"] for charge in desk.stripe.all("charge")] == [50_000]
    assert [entry["reason"] for entry in desk.trail("submitted")] == ["the scheduler was down"]

    Path("auction.json").write_text(json.dumps(desk.stage(*BIDS[:1])))
    assert "other content" in desk.run("auction submit auction.json --dry-run", 2)


def test_a_file_as_people_save_it_gives_the_same_result_or_names_the_field(desk):
    clean = json.dumps(desk.stage(*BIDS), indent=2)
    saved = clean.replace('"eur"', '"EUR"').replace("27T23:59:57Z", "28T00:59:57+01:00")
    assert "+01:00" in saved
    Path("clean.json").write_text(clean)
    Path("saved.json").write_text(saved, "utf-8-sig", newline="\r\n")
    Path("euros.json").write_text(clean.replace("50000", "500.00"))
    Path("huge.json").write_bytes(b" " * 6_000_001)
    tried = "auction submit --dry-run"
    assert desk.json(f"{tried} saved.json") == desk.json(f"{tried} clean.json")
    assert "euros.json: bids[1].amount:" in desk.run(f"{tried} euros.json", 2)
    assert "over 6,000,000 bytes" in desk.run(f"{tried} huge.json", 2)


def test_an_auction_is_shown_by_day_or_id(desk):
    invoice = desk.sell(*BIDS[1::-1])
    dispute = desk.happen("dispute", invoice)
    said = desk.run("auction show tomorrow")
    assert "ben charges back 500.00 EUR" in said
    assert f"https://dashboard.stripe.com/test/disputes/{dispute}" in said
    shown = desk.json("auction show auc-2027-03-01")
    assert [row["kept_cents"] for row in shown["money"]] == [0, 42_000]
    (reclaim,) = shown["lanes"][2]["executions"]
    assert shown["links"][reclaim["name"]].endswith(f"/executions/details/{reclaim['arn']}")


def test_an_auction_is_shown_from_our_own_records_while_stripe_is_down(desk):
    invoice = desk.sell(*BIDS[1::-1])
    desk.happen("dispute", invoice)
    whole = desk.json("auction show tomorrow")
    desk.stripe.outage(600)
    said = desk.run("auction show tomorrow --html page.html")
    assert "ben charges back 500.00 EUR" in said
    assert "Stripe could not be read" in said
    assert "Stripe is down or busy (HTTP 503)" in desk.run(f"invoice settle {invoice} --yes", 2)
    assert "<dt>Kept</dt><dd>?</dd>" in Path("page.html").read_text()
    shown = desk.json("auction show tomorrow")
    unknown = dict.fromkeys(("paid_cents", "repaid_cents", "charged_back_cents", "kept_cents"))
    assert shown["money"] == [row | unknown for row in whole["money"]]
    assert (shown["moments"], shown["links"]) == (whole["moments"], whole["links"])
    assert (list(whole["missing"]), list(shown["missing"])) == ([], ["stripe"])


def test_an_auction_is_shown_without_step_functions(desk, monkeypatch):
    desk.sell()
    real_client = Connection.client

    def denied(**_):
        raise ClientError({"Error": {"Code": "AccessDeniedException"}}, "ListExecutions")

    def client(self, service, **options):
        made = real_client(self, service, **options)
        made.meta.events.register("before-call.sfn", denied)
        return made

    monkeypatch.setattr(Connection, "client", client)
    said = desk.run("auction show tomorrow --html page.html")
    assert "ada has paid and wins the slot" in said
    assert "AccessDeniedException" in said
    assert "Its history could not be read" in Path("page.html").read_text()


def test_commands_run_on_the_clock_of_a_sandbox_in_another_process():
    with running_sandbox() as sandbox:
        body = sandbox.handover()
        sandbox.hand_over(body)
        sandbox.move_clock(to="slot")
        sandbox.move_clock("100m")
        words = ["status", "--json", "--env-file", str(sandbox.env_file)]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
    status = json.loads(result.stdout)
    assert (status["today"]["day"], status["today"]["state"]) == (body["day"], "live")
    assert (status["needs_a_person"], result.exit_code) == ([], 0)
    gone = CliRunner().invoke(app, ["status"], env=dict(sandbox.variables))
    assert (gone.exit_code, "Is the sandbox still running?" in gone.stderr) == (2, True)
    assert "removes it when it stops" in CliRunner().invoke(app, words).stderr
