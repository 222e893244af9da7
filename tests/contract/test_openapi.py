"""docs/openapi.json, against the code, the stack and real replies."""

import json
import re
import subprocess
import sys
from datetime import date, timedelta

from jsonschema_rs import Draft202012Validator
from stripe import WebhookSignature

from spotlight_cli.contract.openapi import openapi_document
from spotlight_cli.contract.operations import OPERATIONS
from spotlight_cli.sandbox_remote import running_sandbox
from spotlight_sandbox.scenarios.bidders import stage
from spotlight_sandbox.scenarios.story import Bid
from stacks import PROJECT_ROOT

FILE = PROJECT_ROOT / "docs/openapi.json"
DOCUMENT = json.loads(FILE.read_text())
# Not the checks that a valid body is accepted, as a handover has rules that no schema can state,
# or that auth is enforced, as the served sandbox checks no AWS signature.
CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "negative_data_rejection",
)


def described(route):
    method, path = route.split()
    return DOCUMENT["paths"][path][method.lower()]


def validate(value, schema):
    whole = schema | {"components": DOCUMENT["components"]}
    Draft202012Validator(whole, validate_formats=True).validate(value)


def test_the_file_is_what_the_types_give():
    assert openapi_document() == DOCUMENT, "Run `make contract`."


def test_it_has_the_stacks_routes_with_their_auth(box):
    routes = (each.properties for each in box.system.stack.of("AWS::ApiGatewayV2::Route"))
    assert {route["RouteKey"]: route["AuthorizationType"] == "AWS_IAM" for route in routes} == {
        route: operation.auth == "iam" for route, operation in OPERATIONS.items()
    }


def test_each_reply_of_each_handler_is_as_described(box):
    seen = set()

    def ask(route, body=None, headers=None, signed=True, **parameters):
        reply = box.http(*route.format(**parameters).split(), body, headers, signed)
        content = described(route)["responses"][str(reply.status)]["content"]
        if schema := content[reply.headers["content-type"]].get("schema"):
            validate(reply.json(), schema)
        seen.add((route, reply.status))

    good = stage(box, date(2027, 3, 1), [Bid("ada", 500)]).handover("eur")
    validate(
        good, described("POST /auctions")["requestBody"]["content"]["application/json"]["schema"]
    )
    for body in (good, good, good | {"bids": []}, good | {"day": 1}, b"{", " " * 6_000_001):
        ask("POST /auctions", body, {"content-type": "text/plain"})
    ask("POST /auctions", good, signed=False)
    later = stage(box, date(2027, 3, 5), []).handover("eur")
    ask("POST /auctions", later)
    box.advance(timedelta(hours=25))

    for auction_id in (good["auction_id"], later["auction_id"], "unknown", "no.id"):
        ask("POST /auctions/{id}/cancel", id=auction_id)
        ask("GET /auctions/{id}", id=auction_id)
    for body in (b"[]", b" " * 10_001):
        ask("POST /auctions/{id}/cancel", body, id=later["auction_id"])
    for user_id in ("ada", "no.id"):
        ask("GET /advertisers/{user_id}", user_id=user_id)

    ask("GET /spotlight")
    for day in ("2027-03-01", "2027-03-02", "today"):
        ask("GET /spotlight/{day}", day=day)
        ask("GET /spotlight/images/{day}/{id}", day=day, id="cr-ada")
    ask("GET /spotlight/images/house")
    box.system.buckets.objects[box.wiring.settings.creative_bucket].clear()
    ask("GET /spotlight/images/house")

    for body in (None, b"[]", b" " * 10_001):
        ask("POST /creatives/{id}/revoke", body, id="cr-ada")
    event = '{"id": "evt_1", "type": "plan.created", "created": 1, "livemode": false, "data": {}}'
    signature = WebhookSignature.generate_signature_header(event, box.webhook_secret)
    ask("POST /webhooks/stripe", event, {"Stripe-Signature": signature})
    ask("POST /webhooks/stripe", event)
    box.outage("dynamodb", timedelta(minutes=1))
    ask("POST /auctions", good)

    own = {(route, status) for route, each in OPERATIONS.items() for status in each.replies}
    assert seen == own | {("POST /auctions", 403), ("POST /auctions", 503)}


def test_schemathesis_finds_no_fault_in_the_served_sandbox(tmp_path):
    with running_sandbox() as sandbox:
        sandbox.hand_over(sandbox.handover())
        today = sandbox.move_clock(to="slot").date()
        # Without these, no request would find the paid ad or its image.
        (tmp_path / "schemathesis.toml").write_text(f"""
            [dictionaries]
            days = {{ values = ["{today}"] }}
            ids = {{ values = ["cr-alice"] }}
            [[operations]]
            include-method = "GET"
            parameters.day = {{ dictionary = "days", probability = 0.7 }}
            parameters.id = {{ dictionary = "ids", probability = 0.7 }}
        """)
        command = [sys.executable, "-m", "schemathesis.cli", "run", FILE, "--seed", "1"]
        command += ["--url", sandbox.variables["SPOTLIGHT_API_URL"], "--checks", ",".join(CHECKS)]
        command += ["--phases", "coverage,fuzzing", "--max-examples", "100"]
        command += ["--generation-database", "none"]
        command += ["--generation-with-security-parameters", "false"]
        run = subprocess.run(
            command,
            cwd=tmp_path,
            env={"no_proxy": "*"},
            capture_output=True,
            text=True,
            timeout=300,
        )
    assert run.returncode == 0, run.stdout + run.stderr
    assert f"Tested: {len(OPERATIONS)}" in run.stdout


def test_the_help_of_make_contract_names_every_file_that_it_writes(tmp_path):
    subprocess.run([sys.executable, "-m", "spotlight_cli.contract", tmp_path], check=True)
    makefile = (PROJECT_ROOT / "Makefile").read_text(encoding="utf-8")
    (line,) = (each for each in makefile.splitlines() if each.startswith("contract:"))
    assert set(re.findall(r"docs/(\S+)", line)) == {each.name for each in tmp_path.iterdir()}
