"""The runbook's procedures, played in the sandbox."""

import json
from datetime import timedelta
from pathlib import Path

import pytest
from restoring import TABLES, WHY, back_up, delete, empty, follow_the_runbook, scan

from spotlight.adapters.dynamodb.transaction import atomically
from spotlight.domain.cases import CaseDetails, CaseKind
from spotlight.domain.names import NO_AUCTION
from spotlight_sandbox.promises import Checker
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.scenarios.bidders import stage
from spotlight_sandbox.scenarios.files import load
from spotlight_sandbox.scenarios.observation import Observer
from spotlight_sandbox.scenarios.player import Player
from spotlight_sandbox.scenarios.simulation import SLOT_DAY

SCENARIOS = Path(__file__).parent.parent / "scenarios"


class Story:
    def __init__(self, box: Sandbox, name):
        self.box, self.scenario = box, load(SCENARIOS / f"{name}.toml")
        self.auction = stage(box, SLOT_DAY, self.scenario.bids)
        self.checker, self.observer = Checker(box), Observer(box, self.auction)
        self.player = Player(box, self.auction, self.scenario.events)

    def go_to(self, hours):
        self.box.advance_to(self.auction.closes_at + timedelta(hours=hours))

    def assert_ends_as_if_nothing_had_happened(self):
        self.player.play_to_end()
        observed = self.observer.result()
        for key in ("users", "archive", "cases"):
            assert observed[key] == self.scenario.expect[key]
        paid_ads = [user for user in observed["shown"] if user != "house"]
        assert set(paid_ads) == set(self.scenario.expect["shown"]) - {"house"}


def stripe_writes(box):
    return [call for call in box.calls if call.service == "stripe" and call.operation != "GET"]


def test_nothing_is_charged_while_paused_and_the_sale_goes_on_afterwards(box, command):
    command(box, "money", "pause", *WHY)
    story = Story(box, "core/01-winner-pays")
    story.go_to(0.5)
    assert stripe_writes(box) == []

    command(box, "money", "resume", "--reason", "fixed", input="y\n")
    story.assert_ends_as_if_nothing_had_happened()
    trail = box.wiring.audit_log.trail(NO_AUCTION)
    assert [(entry.type, entry.details.reason) for entry in trail] == [
        ("money_paused", "a script emptied the table"),
        ("money_resumed", "fixed"),
    ]
    assert all("user/sandbox" in entry.details.by for entry in trail)


def test_a_restore_reports_in_json_whether_or_not_it_finishes(box, command):
    Story(box, "core/01-winner-pays").go_to(1)
    options = back_up(box)
    delete(box, "ledger", lambda _, sk: sk == "auction")
    command(box, "money", "pause", *WHY)
    assert "give --yes" in command(box, "restore", *options[:2], "--json").output
    runs = [command(box, "restore", *given, "--json") for given in (options[:3], options)]
    without_copies, whole = (json.loads(run.stdout) for run in runs)
    assert [run.exit_code for run in runs] == [1, 0]
    assert (without_copies["is_complete"], *without_copies["missing"]) == (False, f"auc-{SLOT_DAY}")
    assert (whole["is_complete"], whole["copied"]) == (True, {"daily": 0, "ledger": 1})
    assert "Restored. Money can be resumed." in whole["messages"]


def test_a_disputed_ad_comes_down_while_paused(box, command):
    story = Story(box, "core/01-winner-pays")
    story.go_to(25)
    command(box, "money", "pause", *WHY)
    box.stripe.dispute(box.stripe.all("charge")[0]["id"])
    box.rest()
    assert box.http("GET", "/spotlight").json()["creative"]["id"] == "house"
    assert box.stripe.all("credit_note") == []


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_without_a_yes_the_switch_stays(box, command, answer):
    assert command(box, "money", "pause", "--reason", "why", input=answer).exit_code == 2
    assert box.wiring.pause.current() is None
    command(box, "money", "pause", *WHY)
    assert command(box, "money", "resume", "--reason", "why", input=answer).exit_code == 2
    assert "Already paused" in command(box, "money", "pause", *WHY).output


@pytest.mark.parametrize("lost", [("ledger",), ("ledger", "daily")], ids=["ledger", "both"])
@pytest.mark.parametrize(
    ("name", "restore_time", "loss", "noticed"),
    [
        # The copy is from just before the loss, and the world goes on until someone notices.
        ("core/06-reclaim", 1, 1, 3),
        ("core/01-winner-pays", 23, 23, 24.2),
        ("core/10-mid-serve", 25, 25, 26),
        # The copy is too old: it lacks a charge, a showing, a reclaim, a pull or a refund.
        ("core/05-challenge-missed", 0.1, 5, 5),
        ("core/01-winner-pays", 1, 30, 30),
        ("core/01-winner-pays", 1, 50, 50),
        ("core/06-reclaim", 1, 3, 3),
        ("core/06-reclaim", 1, 30, 30),
        ("core/10-mid-serve", 25, 40, 40),
        ("core/15-creative-revoked", 0.1, 30, 30),
    ],
)
def test_after_a_restore_nobody_is_charged_or_repaid_again(
    box, command, name, restore_time, loss, noticed, lost
):
    story = Story(box, name)
    story.go_to(restore_time)
    options = back_up(box)
    story.go_to(loss)
    empty(box, *lost)
    story.go_to(noticed)
    follow_the_runbook(box, command, options)
    follow_the_runbook(box, command, options)
    story.assert_ends_as_if_nothing_had_happened()
    # An ACTIVATE that meets the empty ledger must fail aloud, and that is all the checker may find.
    expected = ["StepFailed: there is no item", "failed with StepFailed"]
    found = [violation.what for violation in story.checker.at_rest()]
    assert len(found) == (len(expected) if loss < 24 < noticed else 0), found
    assert all(words in what for words, what in zip(expected, found, strict=False))


def test_a_sweep_in_the_middle_of_a_restore_does_not_refund_an_ad_that_ran(box, command):
    story = Story(box, "core/01-winner-pays")
    story.go_to(1)
    options = back_up(box)
    story.go_to(50)
    empty(box, "ledger")
    command(box, "money", "pause", *WHY)
    for item in scan(box, f"{TABLES['ledger']}-copy"):
        box.client("dynamodb").put_item(TableName=TABLES["ledger"], Item=item)
    box.invoke("sweep", {})
    follow_the_runbook(box, command, options)
    story.assert_ends_as_if_nothing_had_happened()


def test_an_old_row_does_not_put_a_disputed_ad_back(box, command):
    story = Story(box, "core/10-mid-serve")
    story.go_to(25)
    options = back_up(box)
    story.go_to(40)
    empty(box, "daily")
    follow_the_runbook(box, command, options)
    assert box.http("GET", "/spotlight").json()["creative"]["id"] == "house"


def test_an_invoice_of_a_lost_auction_is_named_and_found_again_after_a_new_handover(box, command):
    options = back_up(box)
    story = Story(box, "core/01-winner-pays")
    story.go_to(1)
    empty(box, "ledger")
    command(box, "money", "pause", *WHY)
    result = command(box, "restore", *options)
    assert result.exit_code == 1
    assert f"{box.stripe.all('invoice')[0]['id']}. The ledger lacks auc-2027-03-01" in result.output

    assert box.http("POST", "/auctions", story.auction.handover("eur")).status == 202
    follow_the_runbook(box, command, options)
    story.assert_ends_as_if_nothing_had_happened()


def test_a_damaged_item_is_listed_and_replaced_only_on_request(box, command):
    Story(box, "core/01-winner-pays").go_to(1)
    options = back_up(box)
    [good] = [item for item in scan(box, TABLES["ledger"]) if item["pk"]["S"] == "days"]
    box.client("dynamodb").put_item(TableName=TABLES["ledger"], Item=good | {"data": {"S": '"x"'}})
    command(box, "money", "pause", *WHY)

    assert "days day#2027-03-01" in command(box, "restore", *options).output
    assert good not in scan(box, TABLES["ledger"])
    command(box, "restore", *options, "--overwrite", "days")
    assert good in scan(box, TABLES["ledger"])


def test_a_case_closed_since_the_restore_time_stays_closed(box, command):
    cause, wiring = CaseDetails(CaseKind.SHORT_SERVED, "in_1", None), box.wiring
    atomically(wiring.store, lambda tx: wiring.cases.open(tx, cause))
    options = back_up(box)
    atomically(wiring.store, lambda tx: wiring.cases.dismiss(tx, cause.id, "ada", "agreed"))
    follow_the_runbook(box, command, options)
    assert wiring.cases.open_ids() == []


@pytest.mark.parametrize(
    ("options", "why"),
    [
        (("--as-of", "yesterday"), "is not a time"),
        (("--as-of", "2027-02-27T10:00:00"), "no time zone"),
        (("--as-of", "2028-01-01T00:00:00Z"), "in the future"),
        (("--ledger-from", "spotlight-prod-ledger-copy"), "must be named spotlight-dev-ledger-"),
        (("--ledger-from", "spotlight-dev-ledger-typo"), "ResourceNotFound"),
        (("--overwrite", "days"), "no copy has an item"),
        (("--overwrite", ""), "no copy has an item"),
        (("--overwrite", "\ud83d" * 3000), "no copy has an item"),
        (("--as-of", "0001-01-01T00:00:00Z"), "over 10 years ago"),
        (("--as-of", "0001-01-01T00:00:00+14:00"), "over 10 years ago"),
        (("--as-of", "9999-12-31T23:59:59-12:00"), "in the future"),
        (("--daily-from", ""), "must be named"),
        (("--give-up", "auc#1"), "an auction's id"),
    ],
)
def test_a_slip_is_refused_in_one_line(box, command, options, why):
    command(box, "money", "pause", *WHY)
    result = command(box, "restore", "--as-of", "2027-02-27t10:00z", "--yes", *options)
    assert (result.exit_code, why in result.output) == (2, True)
    assert box.wiring.pause.current().restore is None


@pytest.mark.parametrize(
    "slip", [("--overwrite", "auction#typo"), ("--ledger-from", "spotlight-dev-ledger-typo")]
)
def test_a_slip_is_refused_before_anything_is_copied(box, command, slip):
    Story(box, "core/01-winner-pays").go_to(25)
    options = back_up(box)
    empty(box, "daily")
    command(box, "money", "pause", *WHY)
    assert command(box, "restore", *options, *slip).exit_code == 2
    assert scan(box, TABLES["daily"]) == []


def test_without_a_ledger_money_can_be_paused_but_not_resumed(box, command):
    box.client("dynamodb").delete_table(TableName=TABLES["ledger"])
    result = command(box, "money", "pause", *WHY)
    assert (result.exit_code, "not in the audit trail" in result.output) == (0, True)
    assert command(box, "money", "resume", *WHY).exit_code == 2
    assert box.wiring.pause.current()


def test_a_restore_needs_the_pause(box, command):
    result = command(box, "restore", *back_up(box))
    assert (result.exit_code, "Pause first" in result.output) == (2, True)
