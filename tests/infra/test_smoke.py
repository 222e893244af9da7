"""`spotlight smoke`. In process its pauses move the sandbox's clock, so a timeout costs nothing."""

import json
import shlex
import signal
from datetime import UTC, datetime, timedelta

import pytest
import typer
from typer.testing import CliRunner

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.pause import set_pause
from spotlight.services import strikes
from spotlight_cli.main import app
from spotlight_cli.sandbox_remote import running_sandbox
from spotlight_cli.smoke import run as smoke_run
from spotlight_cli.smoke.findings import Assumption, Part
from spotlight_sandbox.promises import Checker
from spotlight_sandbox.runtime.traffic import ServiceError
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.stripe_double import Quirks

START = datetime(2027, 2, 28, tzinfo=UTC)


class Report:
    def __init__(self, result):
        self.exit_code, self.json = result.exit_code, json.loads(result.stdout)
        self.by_id = {each["id"]: each for each in self.json["parts"] + self.json["assumptions"]}

    def ids(self, verdict):
        return {id_ for id_, each in self.by_id.items() if each["verdict"] == verdict}

    def says(self, id_):
        return f"{self.by_id[id_]['detail']} -> {self.by_id[id_]['remedy']}"


@pytest.fixture
def smoke(command, monkeypatch):
    def run(box, *arguments, in_each_pause=lambda: None):
        def sleep(seconds):
            in_each_pause()
            box.advance(timedelta(seconds=seconds))

        monkeypatch.setattr(smoke_run, "sleep", sleep)
        return Report(command(box, "smoke", "--json", "--timeout", "10", *arguments))

    return run


def assert_nothing_is_left(box):
    """Also once the days that it played on are over."""
    for wait in (timedelta(0), timedelta(days=7)):
        box.advance(wait)
        assert box.wiring.cases.open_ids() == []
        assert not any(each.count for each in strikes.all_standings(box.wiring).values())
        assert [each["id"] for each in box.stripe.all("invoice") if each["status"] == "open"] == []
        assert all(c["refunded"] for c in box.stripe.all("charge") if c["status"] == "succeeded")
    assert not [each for each in box.published if each.detail_type == "live"]


def ctrl_c_when(is_time):
    pressed = []

    def press_once():
        if not pressed and is_time():
            pressed.append(True)
            raise KeyboardInterrupt

    return press_once


def deny(monkeypatch, box, principal, denied):
    role = box.system.cloud._roles[f"spotlight-dev-{principal}"]

    allows = role.allows
    monkeypatch.setattr(
        role, "allows", lambda action, *rest: action != denied and allows(action, *rest)
    )


def test_it_passes_over_real_sockets_without_the_control_routes(tmp_path):
    with running_sandbox() as sandbox:
        public = {k: v for k, v in sandbox.variables.items() if k != "SPOTLIGHT_SANDBOX_URL"}
        env_file = tmp_path / "public.env"
        env_file.write_text("\n".join(f"{k}={shlex.quote(v)}" for k, v in public.items()))
        result, doctor = (
            CliRunner(env={"COLUMNS": "100"}).invoke(app, [name, "--env-file", str(env_file)])
            for name in ("smoke", "doctor")
        )
    assert result.exit_code == 0, result.output
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert {f"confirmed {part.value}" for part in set(Part) - {Part.E_INVOICE}} < set(lines)
    assert f"not tried {Assumption.NOTE_ON_TAXED_INVOICE.value} (no tax)" in lines
    assert "a stand-in for Stripe" in lines[-1]
    assert "A sale ...\n  handed over smoke-" in result.stderr
    assert doctor.exit_code == 0, doctor.output


def test_it_confirms_everything_on_free_days_and_keeps_every_promise(smoke):
    with Sandbox(start=START, tax_percent=19) as box:
        checker, creatives = Checker(box), box.objects("creatives")
        taken = {"auction_id": "real", "day": "2027-03-03", "currency": "eur", "bids": []}
        assert box.http("POST", "/auctions", taken).status == 202
        box.system.ses.has_production_access = False
        report = smoke(box)

        assert (report.exit_code, report.json["passed"]) == (0, True)
        assert len(report.ids("confirmed")) == len(Part) + len(Assumption)
        assert box.wiring.store.get(keys.auction_of_day("2027-03-03")) == "real"
        assert box.wiring.store.get(keys.auction_of_day("2027-03-04")) is None
        assert box.objects("creatives") == creatives
        assert {mail.to for mail in box.mail} == {"success@simulator.amazonses.com"}
        assert_nothing_is_left(box)
        assert checker.at_rest() == []


def test_it_refuses_a_live_environment_and_a_paused_one(box, command):
    before = box.changes
    result = command(box, "smoke", variables={"SPOTLIGHT_STRIPE_MODE": "live"})
    assert (result.exit_code, "dev is a live environment" in result.output) == (2, True)
    result = command(box, "smoke", "--clean-up", "nosuchrun")
    assert (result.exit_code, "no auction of a smoke run" in result.output) == (2, True)
    assert box.changes == before

    set_pause(box.wiring.pause, "ada", "restoring")
    result = command(box, "smoke")
    assert (result.exit_code, "paused" in result.output) == (2, True)
    assert box.stripe.all("customer") == []


def test_a_wrong_webhook_secret(box, smoke):
    box.client("secretsmanager").put_secret_value(
        SecretId="spotlight-dev-stripe-webhook", SecretString="whsec_another"
    )
    report = smoke(box)
    assert (report.exit_code, report.ids("wrong")) == (1, {"webhook"})
    assert "the stored webhook secret is not the one" in report.says("webhook")
    assert "setup --rotate webhook" in report.says("webhook")
    assert_nothing_is_left(box)


def test_a_read_only_r2_token_and_the_clean_up_once_it_is_replaced(box, smoke):
    def read_only(call, effect):
        if call.service == "r2" and call.writes:
            raise ServiceError("AccessDenied", "Access Denied", 403)
        return effect()

    as_usual, box.system.traffic.intercept = box.system.traffic.intercept, read_only
    report = smoke(box)
    assert (report.exit_code, report.ids("wrong")) == (1, {"archive", "clean_up"})
    assert "R2 answered AccessDenied" in report.says("archive")
    assert "Object Read & Write" in report.says("archive")
    assert "mail" in report.ids("not_tried")
    assert "pdf_link" in report.ids("confirmed")
    assert f"--clean-up {report.json['run']}" in report.says("clean_up")

    box.system.traffic.intercept = as_usual
    assert smoke(box, "--clean-up", report.json["run"]).ids("confirmed") == {"clean_up"}
    assert_nothing_is_left(box)


@pytest.mark.parametrize(
    ("principal", "action", "part", "named"),
    [
        ("steps", "secretsmanager:GetSecretValue", "sale", "secretsmanager:GetSecretValue"),
        ("auction", "lambda:InvokeFunction", "sale", "lambda:Invoke"),
        ("webhook", "states:SendTaskSuccess", "webhook", "stepfunctions:SendTaskSuccess"),
    ],
)
def test_a_missing_grant(box, smoke, monkeypatch, principal, action, part, named):
    deny(monkeypatch, box, principal, action)
    report = smoke(box)
    assert (report.exit_code, part in report.ids("wrong")) == (1, True)
    assert f"spotlight-dev-{principal} may not {named}" in report.says(part)
    assert "lacks the grant" in report.says(part)
    assert "clean_up" in report.ids("confirmed")
    assert not report.ids("wrong") & {each.name.lower() for each in Assumption}


@pytest.mark.parametrize(
    ("quirks", "wrong", "advice"),
    [
        (
            Quirks(out_of_band_note_on_disputed_invoice=False),
            ["credit_note", "out_of_band_note"],
            "credit_note_refused",
        ),
        (
            Quirks(notes_limit_plain_refunds=True),
            ["dispute_won", "refund_after_full_note", "clean_up"],
            "refund_owed",
        ),
    ],
)
def test_a_stripe_that_refuses_what_we_assume(smoke, quirks, wrong, advice):
    with Sandbox(start=START, quirks=quirks) as box:
        report = smoke(box)
        assert (report.exit_code, report.ids("wrong")) == (1, set(wrong))
        assert "logged: Stripe refused (400" in report.says(wrong[0])
        assert advice in report.says(wrong[1])
        assert "refund_after_full_note" not in report.ids("confirmed")
        assert box.wiring.cases.open_ids() == []


def test_a_sweep_that_is_never_triggered_is_named(box, smoke, monkeypatch):
    for principal in ("steps", "webhook"):
        deny(monkeypatch, box, principal, "lambda:InvokeFunction")
    report = smoke(box, in_each_pause=ctrl_c_when(lambda: len(box.stripe.all("customer")) > 1))
    assert "no sweep was triggered for them: archive" in report.says("archive")


def test_a_sender_that_is_not_verified_is_named_and_its_case_closed(box, smoke):
    box.system.ses.verified.clear()
    report = smoke(box, in_each_pause=ctrl_c_when(lambda: len(box.stripe.all("customer")) > 1))
    assert "SES answered MessageRejected. " in report.says("mail")
    assert "Verify the sender" in report.says("mail")
    assert box.wiring.cases.open_ids() == []


def test_a_handover_that_was_interrupted_and_lands_late_is_cancelled(box, smoke, monkeypatch):
    http, late = box.http, []

    def hold_the_first(*request):
        if not late:
            late.append(request)
            raise KeyboardInterrupt
        return http(*request)

    monkeypatch.setattr(box, "http", hold_the_first)
    assert smoke(box).ids("confirmed") == {"clean_up"}
    http(*late[0])
    assert_nothing_is_left(box)


def test_a_missing_house_ad_file_is_named(box, smoke):
    settings = box.wiring.settings
    key = settings.house_creative.asset_key
    box.client("s3").delete_object(Bucket=settings.creative_bucket, Key=key)
    report = smoke(box)
    assert report.ids("wrong") == {"sale", "public_ad"}
    assert f"Upload {key}" in report.says("sale")


def waits_for_a_challenge(box):
    return any(each["status"] == "requires_action" for each in box.stripe.all("payment_intent"))


@pytest.mark.parametrize(
    "is_time",
    [
        lambda box: True,
        waits_for_a_challenge,
        # The chargeback is there, and its webhook is not.
        lambda box: box.stripe.all("dispute"),
    ],
    ids=["at once", "in the challenge", "in the chargeback"],
)
def test_ctrl_c_leaves_nothing(box, smoke, is_time):
    box.system.webhooks.plan = lambda event: [(5, event)]
    report = smoke(box, in_each_pause=ctrl_c_when(lambda: is_time(box)))
    assert (report.exit_code, report.json["passed"], report.ids("wrong")) == (130, False, set())
    assert "dispute_won" in report.ids("not_tried")
    assert "clean_up" in report.ids("confirmed")
    assert_nothing_is_left(box)


def test_sigterm_leaves_nothing(box, smoke):
    box.system.webhooks.plan = lambda event: [(5, event)]
    sent, unhandled = [], lambda *_: pytest.fail("SIGTERM would have ended the process")

    def send_once():
        if not sent:
            sent.append(True)
            signal.raise_signal(signal.SIGTERM)

    usual = signal.signal(signal.SIGTERM, unhandled)
    try:
        report = smoke(box, in_each_pause=send_once)
    finally:
        assert signal.signal(signal.SIGTERM, usual) is unhandled
    assert (report.exit_code, "clean_up" in report.ids("confirmed")) == (130, True)
    assert_nothing_is_left(box)


def test_a_second_ctrl_c_says_how_to_finish(box, smoke):
    def press():
        raise KeyboardInterrupt

    report = smoke(box, in_each_pause=press)
    assert (report.exit_code, report.ids("wrong")) == (130, {"clean_up"})
    assert f"spotlight smoke --clean-up {report.json['run']}" in report.says("clean_up")
    assert smoke(box, "--clean-up", report.json["run"]).exit_code == 0
    assert_nothing_is_left(box)


def test_it_cleans_up_although_ctrl_c_has_ended_the_reader_of_its_output(box, smoke, monkeypatch):
    echo = typer.echo

    def broken(*line, err=False):
        if err:
            raise BrokenPipeError
        echo(*line)

    def press():
        if typer.echo is echo:
            monkeypatch.setattr(typer, "echo", broken)
            raise KeyboardInterrupt

    assert "clean_up" in smoke(box, in_each_pause=press).ids("confirmed")
    assert_nothing_is_left(box)
