import json
from datetime import date, timedelta

import pytest
import stripe

from spotlight.adapters.dynamodb.pause import set_pause
from spotlight.domain.stripe_events import EVENT_TYPES
from spotlight_sandbox.scenarios.bidders import stage
from spotlight_sandbox.scenarios.events import hand_over
from spotlight_sandbox.scenarios.story import Bid
from spotlight_sandbox.stripe_double import Fault, StripeDouble

SECRETS = ("stripe-key", "stripe-webhook", "invoice-keys", "creative-keys")
SAMPLE_AD = json.dumps(
    dict.fromkeys(("id", "asset_key", "headline", "description"), "house")
    | {"target_url": "https://example.com/advertise"}
)
TYPED = {
    "STRIPE_API_KEY": " sk_test_double\r\n",
    "R2_INVOICE_ACCESS_KEY_ID": "invoices",
    "R2_INVOICE_SECRET_ACCESS_KEY": "hush-1",
    "R2_CREATIVE_ACCESS_KEY_ID": "creatives",
    "R2_CREATIVE_SECRET_ACCESS_KEY": "hush-2",
}
MINUTE = timedelta(seconds=61)


def secret(box, name):
    reply = box.client("secretsmanager").get_secret_value(SecretId=f"spotlight-dev-{name}")
    return reply["SecretString"]


def store(box, name, value):
    box.client("secretsmanager").put_secret_value(
        SecretId=f"spotlight-dev-{name}", SecretString=value
    )


def endpoints(box):
    return box.stripe.all("webhook_endpoint")


def change_endpoint(box, **changes):
    box.stripe.call("POST", f"/v1/webhook_endpoints/{endpoints(box)[0]['id']}", **changes)


def statuses_of_a_new_event(box):
    before = len(box.deliveries)
    box.stripe.save_card(box.stripe.add_customer("ada"))
    box.rest()
    return [delivery.status for delivery in box.deliveries[before:]]


@pytest.fixture
def bare(box):
    """As it is just after `cdk deploy`."""
    for name in SECRETS:
        box.client("secretsmanager").delete_secret(SecretId=f"spotlight-dev-{name}")
    box.stripe.call("DELETE", f"/v1/webhook_endpoints/{endpoints(box)[0]['id']}")
    return box


@pytest.fixture
def ready(bare, command):
    assert command(bare, "setup", env=TYPED).exit_code == 0
    return bare


@pytest.fixture
def faults(command):
    def run(box, **variables):
        result = command(box, "doctor", variables=variables)
        lines = result.output.splitlines()
        found = [f"{line} {lines[n + 1]}" for n, line in enumerate(lines) if line[:5] == "FAULT"]
        assert result.exit_code == (1 if found else 0)
        assert all("->" in line for line in found)
        return found

    return run


def test_setup_stores_everything_and_shows_no_secret(bare, command):
    result = command(bare, "setup", env=TYPED)

    assert result.exit_code == 0
    assert secret(bare, "stripe-key") == "sk_test_double"
    assert json.loads(secret(bare, "invoice-keys"))["secret_access_key"] == "hush-1"
    [endpoint] = endpoints(bare)
    assert endpoint["enabled_events"] == list(EVENT_TYPES)
    assert endpoint["api_version"] == stripe.api_version
    assert statuses_of_a_new_event(bare) == [200]
    assert not [word for word in ("sk_test", "whsec", "hush") if word in result.output]


def test_setup_again_changes_nothing_whatever_the_shell_holds(ready, command):
    before = [secret(ready, name) for name in SECRETS], json.dumps(endpoints(ready))
    result = command(ready, "setup", env=dict.fromkeys(TYPED, "sk_test_stray"))
    assert result.output.count("kept") == 4
    assert ([secret(ready, name) for name in SECRETS], json.dumps(endpoints(ready))) == before


@pytest.mark.parametrize(
    ("key", "why"),
    [
        ("sk_live_double", "needs a test key"),
        ("pk_test_double", "needs a test key"),
        ("sk_test_mistyped", "does not accept"),
        ("sk_test_dóuble", "ASCII"),
        (None, "Set STRIPE_API_KEY"),
    ],
)
def test_a_bad_key_never_replaces_a_good_one(ready, command, key, why):
    result = command(ready, "setup", "--rotate", "stripe-key", env={"STRIPE_API_KEY": key})
    assert (result.exit_code, why in result.output) == (2, True)
    assert secret(ready, "stripe-key") == "sk_test_double"


def test_a_key_that_may_be_another_accounts_needs_a_yes(ready, command):
    rotate = ("setup", "--rotate", "stripe-key")
    assert command(ready, *rotate, env=TYPED).exit_code == 0

    store(ready, "stripe-key", "sk_test_old")
    ready.stripe.call("DELETE", f"/v1/webhook_endpoints/{endpoints(ready)[0]['id']}")
    result = command(ready, *rotate, env=TYPED)
    assert (result.exit_code, "another Stripe account" in result.output) == (2, True)
    assert "the first invoice would tie dev to it for good" in result.output
    assert (secret(ready, "stripe-key"), endpoints(ready)) == ("sk_test_old", [])

    ready.advance(MINUTE)
    assert command(ready, *rotate, "--yes", env=TYPED).exit_code == 0
    assert secret(ready, "stripe-key") == "sk_test_double"


def test_once_it_has_sold_an_invoice_tells_whose_key_it_is_and_nobody_is_asked(ready, command):
    def rotate_to(key, *options):
        return command(
            ready, "setup", "--rotate", "stripe-key", *options, env={"STRIPE_API_KEY": key}
        )

    hand_over(ready, stage(ready, date(2027, 3, 1), [Bid("ada", 50_000)]))
    ready.rest()
    other, own_handle = StripeDouble("sk_test_other", account_id="acct_other"), ready.stripe.handle
    ready.stripe.handle = other.handle
    refused = rotate_to(other.api_key, "--yes")
    assert (refused.exit_code, secret(ready, "stripe-key")) == (2, "sk_test_double")
    assert "the Stripe key is another account's" in refused.output

    ready.stripe.handle, ready.stripe.api_key = own_handle, "sk_test_rotated"
    ready.stripe.call("DELETE", f"/v1/webhook_endpoints/{endpoints(ready)[0]['id']}")
    stored = rotate_to("sk_test_rotated")
    assert (stored.exit_code, secret(ready, "stripe-key")) == (0, "sk_test_rotated")
    assert ("another Stripe account" in stored.output, len(endpoints(ready))) == (False, 1)


def test_a_live_environment_refuses_a_test_key(bare, command):
    result = command(bare, "setup", env=TYPED, variables={"SPOTLIGHT_STRIPE_MODE": "live"})
    assert (result.exit_code, "needs a live key" in result.output) == (2, True)


@pytest.mark.parametrize("path", ["/v1/webhook_endpoints", "/v1/webhook_endpoints/*"])
def test_setup_that_was_cut_short_is_finished_by_the_next(bare, command, path):
    bare.client("secretsmanager").create_secret(
        Name="spotlight-dev-stripe-webhook", SecretString="whsec_stale"
    )
    bare.stripe.inject(Fault.ERROR_AFTER, "POST", path)
    assert command(bare, "setup", env=TYPED).exit_code == 2
    assert command(bare, "setup", env=TYPED).exit_code == 0
    assert statuses_of_a_new_event(bare) == [200]


def test_rotating_the_webhook_leaves_no_gap_and_then_retires_the_old_secret(ready, command):
    old = secret(ready, "stripe-webhook")
    assert statuses_of_a_new_event(ready) == [200]
    command(ready, "setup", "--rotate", "webhook")
    assert "not in use yet" in command(ready, "setup").output
    assert command(ready, "setup", "--rotate", "webhook").exit_code == 2
    assert sorted(statuses_of_a_new_event(ready)) == [200, 400]

    ready.advance(2 * MINUTE)
    assert statuses_of_a_new_event(ready) == [200, 200]
    command(ready, "setup")
    assert statuses_of_a_new_event(ready) == [200]
    assert old not in secret(ready, "stripe-webhook")


def test_setup_leaves_other_endpoints_of_the_stripe_account_alone(bare, command):
    bare.stripe.add_endpoint("https://staging.invalid/webhooks/stripe")
    command(bare, "setup", env=TYPED)
    command(bare, "setup")
    assert len(endpoints(bare)) == 2


def test_doctor_passes_what_setup_made_and_changes_nothing_but_by_its_sweep(ready, faults):
    before = ready.changes
    assert faults(ready) == []
    by_the_sweep = [call for call in ready.calls if call.function == "sweep" and call.writes]
    assert ready.changes - before == len(by_the_sweep) > 0


def test_doctor_goes_on_after_a_fault(bare, faults):
    assert len(faults(bare)) == 8


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"disabled": True}, "is disabled"),
        ({"enabled_events": list(EVENT_TYPES[1:])}, "does not send charge.dispute.created"),
        ({"url": "https://old.invalid/webhooks/stripe"}, "points to https://old.invalid"),
        ({"metadata": {"secret_sha256": "another"}}, "signs with the stored secret"),
    ],
)
def test_doctor_finds_a_broken_endpoint_and_setup_fixes_it(ready, command, faults, changes, why):
    change_endpoint(ready, **changes)
    [fault] = faults(ready)
    assert why in fault
    command(ready, "setup")
    ready.advance(MINUTE)
    assert faults(ready) == []
    assert statuses_of_a_new_event(ready) == [200]


@pytest.mark.parametrize(
    ("name", "value", "why"),
    [
        ("stripe-key", "sk_live_double", "is not a test key"),
        ("stripe-key", "sk_test_revoked", "does not accept"),
        ("stripe-webhook", "not a secret", "a signed event got"),
        ("invoice-keys", "{}", "holds no R2 keys"),
    ],
)
def test_doctor_finds_a_bad_secret(ready, faults, name, value, why):
    store(ready, name, value)
    assert why in " ".join(faults(ready))


@pytest.mark.parametrize(
    ("variables", "why"),
    [
        ({"SPOTLIGHT_CREATIVE_BUCKET": "misnamed"}, "Creative bucket"),
        ({"SPOTLIGHT_INVOICE_BUCKET": "misnamed"}, "Invoice bucket"),
        ({"SPOTLIGHT_R2_ENDPOINT": "https://your-account-id.invalid"}, "still the sample"),
        (
            {"SPOTLIGHT_STRIPE_MODE": "live", "SPOTLIGHT_HOUSE_AD": SAMPLE_AD},
            "still links to the sample",
        ),
    ],
)
def test_doctor_finds_a_bad_setting(ready, faults, variables, why):
    assert why in " ".join(faults(ready, **variables))


def test_doctor_finds_one_token_shared_by_both_buckets(ready, faults):
    store(ready, "creative-keys", secret(ready, "invoice-keys"))
    fault, no_picture = faults(ready)
    assert ("the same keys" in fault, "Public ad" in no_picture) == (True, True)


def test_doctor_finds_an_unconfirmed_address(ready, faults):
    topic = ready.environ["SPOTLIGHT_CASES_TOPIC_ARN"]
    listed = ready.system.topics.on_list_subscriptions_by_topic({"TopicArn": topic})
    listed["Subscriptions"][0]["SubscriptionArn"] = "PendingConfirmation"
    [fault] = faults(ready)
    assert "reach nobody" in fault
    assert f"aws sns subscribe --region eu-central-1 --topic-arn {topic} " in fault


def test_doctor_reminds_of_a_pause(ready, faults):
    set_pause(ready.wiring.pause, "ada", "restoring\x1b[2J")
    [fault] = faults(ready)
    assert "by ada: restoring [2J" in fault


def test_doctor_says_that_it_cannot_check_the_secret_of_an_endpoint_made_by_hand(box, command):
    assert "its secret cannot be checked" in " ".join(command(box, "doctor").output.split())


def test_doctor_advises_no_change_to_somebody_who_only_lacks_rights(ready, command):
    said = command(ready, "doctor", person="bookkeeper").output
    assert "This was not checked" in said
    assert "money resume" not in said
