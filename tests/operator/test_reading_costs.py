"""What the commands about one advertiser ask of DynamoDB."""

import json
from datetime import date

import pytest
from stored_items import as_release_0_1_0_stored_it, everything_stored

from spotlight.adapters.dynamodb import keys
from spotlight.services import erasure, migration
from spotlight_sandbox.scenarios.bidders import stage
from spotlight_sandbox.scenarios.events import hand_over
from spotlight_sandbox.scenarios.story import Bid


@pytest.fixture
def operations(desk, monkeypatch):
    """operations(command) runs it, and returns the names of its calls to AWS."""
    names, serve = [], desk.box.serve_aws

    def noting(method, target, headers, body):
        names.extend(v.partition(".")[2] for k, v in headers.items() if k.lower() == "x-amz-target")
        return serve(method, target, headers, body)

    def run(command):
        names.clear()
        desk.run(command)
        return list(names)

    monkeypatch.setattr(desk.box, "serve_aws", noting)
    desk.box.invoke("sweep", {})
    return run


def sell_days(desk, days, *bids):
    known = {}
    for day in days:
        hand_over(desk.box, auction := stage(desk.box, date(2027, 3, day), bids, known))
        desk.box.rest()
        known = auction.bidders


def test_a_sale_costs_one_request_to_show_and_none_to_plan_a_revocation(desk, operations):
    sell_days(desk, [1], Bid("ada", 900))
    sell_days(desk, [2, 3, 4], Bid("ben", 900))
    desk.until(121)
    for command, more in (
        ("advertiser show {}", 2),
        ("advertiser export {}", 2),
        ("creative revoke cr-{} --reason abuse --yes", 0),
    ):
        one, three = (operations(command.format(user)) for user in ("ada", "ben"))
        assert (len(three) - len(one), "Scan" in one + three) == (more, False), command


def test_an_erasure_of_more_than_fits_one_transaction_leaves_nothing(desk, operations, monkeypatch):
    monkeypatch.setattr(erasure, "_CHANGES_PER_TRANSACTION", 2)
    declined = Bid("declined", 950, "declines")
    others = (Bid(f"other{rank}", 900 - rank) for rank in range(10))
    sell_days(desk, [1, 2, 3], Bid("barred", 999, strikes=3), declined, *others, Bid("zed", 100))
    desk.until(97)
    assert [bid["rank"] for bid in desk.json("advertiser export zed")["bids"]] == [13, 13, 13]
    assert len(desk.json("advertiser export barred")["skips"]) == 3
    for user in ("zed", "barred", "declined"):
        assert "Scan" not in operations(f"advertiser erase {user} --yes")
    stored = everything_stored(desk)
    assert [w for w in ("cr-zed", "cr-barred", "skipped/", "with declined") if w in stored] == []


def test_only_the_first_request_scans_for_what_the_first_release_stored(
    desk, operations, monkeypatch
):
    monkeypatch.setattr(migration, "_INDEX_LAG_SECONDS", 0)
    sell_days(desk, [1], Bid("cem", 999, strikes=3), Bid("ada", 900))
    before, page = desk.json("advertiser export cem"), keys.bid_page("auc-2027-03-01", 1)
    expiry = desk.box.wiring.store.read(page)["expires_at"]
    as_release_0_1_0_stored_it(desk)
    desk.box.invoke("sweep", {})
    assert ["Scan" in operations("advertiser export ada") for _ in "12"] == [True, False]
    after = json.loads(desk.run("advertiser export cem"))
    for part in ("bids", "skips", "creative_ids"):
        assert after[part] == before[part] != []
    assert desk.box.wiring.store.read(page)["expires_at"] == expiry
