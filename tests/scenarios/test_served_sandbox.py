"""`spotlight sandbox` in a child process, used over its ports as any client would."""

import json
import re
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import boto3
import pytest
import requests
import stripe
from typer.testing import CliRunner

from spotlight_cli.main import app
from spotlight_cli.sandbox_remote import running_sandbox


@pytest.fixture(scope="module")
def served():
    with running_sandbox() as sandbox:
        yield sandbox


def command(served, *arguments):
    return CliRunner().invoke(app, ["sandbox", *arguments, "--env-file", str(served.env_file)])


def aws(served, service):
    variables = served.variables
    return boto3.client(
        service,
        endpoint_url=variables["AWS_ENDPOINT_URL"],
        region_name=variables["AWS_REGION"],
        aws_access_key_id=variables["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=variables["AWS_SECRET_ACCESS_KEY"],
    )


def test_from_a_webhook_at_the_real_time_to_a_reclaim(served):
    variables, api = served.variables, served.variables["SPOTLIGHT_API_URL"]
    earlier = served.now()
    assert earlier < served.now() < datetime.now(UTC) + timedelta(minutes=1)
    event = {"id": "evt_1", "type": "plan.created", "livemode": False, "created": 1}
    body = json.dumps(event | {"object": "event", "data": {"object": {"id": "plan_1"}}})
    signature = stripe.WebhookSignature.generate_signature_header(
        body, variables["STRIPE_WEBHOOK_SECRET"]
    )
    hook = f"{api}/webhooks/stripe"
    assert requests.post(hook, body, headers={"Stripe-Signature": signature}).status_code == 200
    assert requests.post(hook, body).status_code == 400

    handover = command(served, "handover").stdout
    assert requests.post(f"{api}/auctions", handover).status_code == 202
    assert command(served, "play", "dispute", "--user", "alice").exit_code == 0
    moved = command(served, "clock", "--to", "slot").stdout
    assert moved == f"{json.loads(handover)['day']}T00:00:00Z\n"
    assert requests.get(f"{api}/spotlight").json()["creative"]["id"] == "cr-bob"

    client = stripe.StripeClient(
        variables["STRIPE_API_KEY"], base_addresses={"api": variables["STRIPE_API_BASE"]}
    )
    note = client.v1.credit_notes.list().data[-1]
    assert note.out_of_band_amount == 50_000
    assert requests.get(note.pdf).content.startswith(b"%PDF-")
    listed = aws(served, "s3").list_objects_v2(Bucket=variables["SPOTLIGHT_INVOICE_BUCKET"])
    assert any(note.id in each["Key"] for each in listed["Contents"])
    machine = variables["SPOTLIGHT_AUCTION_SAGA_ARN"]
    executions = aws(served, "stepfunctions").list_executions(stateMachineArn=machine)
    assert [each["status"] for each in executions["executions"][:2]] == ["SUCCEEDED"] * 2


def test_added_customers_and_assets_can_bid_and_an_event_can_wait_for_a_state(served):
    added = json.loads(command(served, "add-customer", "zed", "--card", "challenges").stdout)
    assert added in json.loads(command(served, "customers").stdout)
    assert command(served, "add-asset", "own/file.png").exit_code == 0
    body = json.loads(command(served, "handover", "zed=900", "newcomer=800").stdout)
    body["bids"][0]["creative"]["asset_key"] = "own/file.png"
    served.play("authenticate", user="zed", before="main.AWAIT_PAYMENT")
    assert served.hand_over(body).status_code == 202
    served.move_clock(to=body["day"])
    shown = requests.get(f"{served.variables['SPOTLIGHT_API_URL']}/spotlight").json()
    assert shown["creative"]["asset_key"] == "own/file.png"


def test_an_operator_follows_the_notices_with_the_commands_that_they_name(served, tmp_path):
    def run(line):
        words = [*line.split()[1:], "--env-file", str(served.env_file)]
        main = "from spotlight_cli.main import main; main()"
        done = subprocess.run(
            [sys.executable, "-c", main, *words], cwd=tmp_path, capture_output=True, text=True
        )
        assert not done.stderr
        return done.stdout

    def last_named(command):
        mails = " ".join(mail["body"] for mail in served.mail())
        return re.findall(rf"(spotlight {command} .*) --env ", mails)[-1]

    body = served.handover(bids=[{"user": "una", "cents": 70_000}])
    assert served.hand_over(body).status_code == 202
    served.move_clock(to=body["day"])
    served.move_clock(by="25h")
    served.play("dispute", user="una", cents=30_000)
    contest = last_named("dispute contest")
    served.move_clock(by="1h")
    served.play("dispute", user="una", cents=10_000)
    assert contest in run("spotlight dispute list")
    assert "awaits an answer by" in run("spotlight status")
    assert "Sent." in run(f"{contest} --submit --yes")
    assert "Accepted." in run(f"{last_named('dispute accept')} --yes")
    listed = json.loads(run("spotlight dispute list --json"))
    assert [each["status"] for each in listed if each["user_id"] == "una"] == ["under_review"]

    unpaid = served.handover(bids=[{"user": "vic", "cents": 900, "card": "declines"}])
    assert served.hand_over(unpaid).status_code == 202
    served.move_clock(by="1m")
    assert "Cancelled." in run(f"{last_named('auction cancel')} --yes")


def test_one_mail_is_read_as_plain_text(served):
    assert served.hand_over(served.handover(bids=[{"user": "wil", "cents": 900}])).ok
    mails = json.loads(command(served, "mail").stdout)
    assert [each["number"] for each in mails] == list(range(1, len(mails) + 1))
    (sent,) = (each for each in mails if each["to"].startswith("wil@"))
    (pdf,) = sent["attachments"]

    assert command(served, "mail", str(sent["number"])).stdout == (
        f"Date: {sent['at']}\nTo: {sent['to']}\nSubject: {sent['subject']}\n"
        f"Attachment: {pdf}\n\n{sent['body']}"
    )
    assert command(served, "mail", "last").stdout == command(served, "mail", str(len(mails))).stdout
    for wrong in ("0", str(len(mails) + 1), "first"):
        run = command(served, "mail", wrong)
        assert (run.exit_code, f"from 1 to {len(mails)}, or last" in run.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["play", "dispute", "--user", "nobody"], "unknown bidder 'nobody'"),
        (["play", "dispute", "--user", "dave"], "dave has not been invoiced"),
        (["play", "foreign_dispute", "--auction", "none"], "unknown auction 'none'"),
        (["play", "outage", "--service", "stripe"], "for: is missing"),
        (["clock", "soon"], "'soon' is not a duration"),
        (["clock", "--to", "2001-01-01"], "must be within 730 days after"),
        (["handover", "alice=5.00"], "write whole cents"),
        (["handover", "--day", "Monday"], "not a date"),
        (["add-customer", "alice"], "exists already"),
    ],
)
def test_a_mistake_gets_one_line(served, arguments, message):
    run = command(served, *arguments)
    assert (run.exit_code, run.stderr.count("\n")) == (2, 1)
    assert message in run.stderr


def test_odd_requests_leave_it_serving(served):
    controls, api = (served.variables[f"SPOTLIGHT_{name}_URL"] for name in ("SANDBOX", "API"))
    assert requests.post(f"{controls}/events", b"\xff").status_code == 400
    assert requests.get(f"{controls}/nothing").status_code == 404
    assert requests.post(f"{api}/auctions", b" " * (10 * 2**20 + 1)).status_code == 413
    assert requests.get(f"{api}/spotlight").status_code == 200


def test_an_env_file_that_cannot_be_written_is_refused(tmp_path):
    run = CliRunner().invoke(app, ["sandbox", "--env-file", str(tmp_path)])
    assert run.exit_code == 2
    assert "must name a plain file" in run.stderr


def test_ctrl_c_stops_it_cleanly(tmp_path):
    main = "from spotlight_cli.main import main; main()"
    arguments = [sys.executable, "-c", main, "sandbox", "--env-file", tmp_path / "sandbox.env"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            assert b"ready" in child.stdout.readline()
            assert [path.name for path in tmp_path.iterdir()] == ["sandbox.env"]
        finally:
            child.send_signal(signal.SIGINT)
        _, errors = child.communicate()
    assert (child.returncode, errors, list(tmp_path.iterdir())) == (0, b"", [])


def test_reading_a_mail_before_any_was_sent_says_so(served, monkeypatch):
    monkeypatch.setattr(type(served), "mail", lambda _self: [])
    run = command(served, "mail", "last")
    assert (run.exit_code, "No mail has been sent yet." in run.stderr) == (2, True)
