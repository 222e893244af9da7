"""Taking a handover back, finding a sale, and an advertiser's data request."""

import json
from datetime import date
from pathlib import Path

from stored_items import as_release_0_1_0_stored_it, everything_stored

from spotlight.adapters.dynamodb import keys
from spotlight_sandbox.scenarios.story import Bid

ADA, BEN = Bid("ada", 50_000), Bid("ben", 42_000)


def test_a_mistyped_bid_is_taken_back_and_the_day_is_sold_again(desk):
    body = desk.stage(Bid("ada", 5_950_000))
    desk.box.http("POST", "/auctions", body)
    desk.box.rest()
    assert "Nothing was changed" in desk.run("auction cancel tomorrow --reason typo", 2, "n\n")
    said = desk.run("auction cancel 2027-03-01 --reason typo", answer="y\n")
    assert "ada's invoice SPOT-0001 for 59,500.00 EUR will be refunded" in said
    assert [refund["amount"] for refund in desk.stripe.all("refund")] == [5_950_000]
    assert desk.json("auction cancel 2027-03-01 --reason typo --yes")["new"] is False
    assert [(each["reason"], "sandbox" in each["by"]) for each in desk.trail("cancelled")] == [
        ("typo", True)
    ]

    Path("same.json").write_text(json.dumps(body))
    assert "was cancelled" in desk.run("auction submit same.json --yes", 2)
    assert desk.box.http("POST", "/auctions", body).json()["cancelled"] is True
    assert "was cancelled" in desk.run("status")

    body["bids"][0]["amount"] = 59_500
    Path("again.json").write_text(json.dumps(body | {"auction_id": "auc-again"}))
    desk.run("auction submit again.json --yes")
    desk.until(25)
    assert desk.box.http("GET", "/spotlight").json()["creative"]["id"] == "cr-ada"
    assert "has begun" in desk.run("auction cancel today --reason late --yes", 2)
    listed = [
        (a["auction_id"], a["status"], a["winner"], a["amount_cents"])
        for a in desk.json("auction list")
    ]
    assert listed == [
        ("auc-2027-03-01", "cancelled", None, None),
        ("auc-again", "live", "ada", 59_500),
    ]
    assert "595.00 EUR" in desk.run("auction list 2027-3")
    assert "No auction" in desk.run("auction list 2027-04")
    assert "not a month" in desk.run("auction list March", 2)
    assert desk.broken_promises() == []


def test_a_cancelled_bid_holds_up_no_erasure(desk):
    desk.sell()
    desk.run("auction cancel tomorrow --reason typo --yes")
    assert "Erased." in desk.run("advertiser erase ada --yes")
    assert desk.broken_promises() == []


def test_a_sale_whose_ad_was_pulled_is_still_listed(desk):
    desk.sell()
    desk.until(36)
    desk.run("creative revoke cr-ada --reason complaint --yes")
    assert desk.run("auction list").split()[-4:] == ["ada", "500.00", "EUR", "pulled"]


def test_an_invoice_is_found_by_its_number_its_notes_number_or_its_id(desk):
    invoice = desk.sell()
    desk.until(50)
    desk.happen("dispute", invoice)
    for name in ("SPOT-0001", "spot-0001", "SPOT-0001-CN-01", invoice):
        assert desk.json(f"invoice show {name}")["invoice_id"] == invoice
    assert "ada charges back 500.00 EUR" in desk.run("invoice show SPOT-0001")
    assert "Lifted" in desk.run("strikes lift ada SPOT-0001 --reason sorry --yes")
    assert "No auction made" in desk.run("invoice show SPOT-0008", 2)


def test_the_old_number_of_a_revised_invoice_says_what_replaced_it(desk):
    original = desk.sell(Bid("ada", 50_000, "challenges"))
    revision = desk.happen("finalize", desk.stripe.revise(original))
    desk.happen("pay_on_hosted_page", revision)
    replaced = "SPOT-0001 was revised in Stripe, and SPOT-0002 replaced it."
    assert replaced in desk.run("invoice show spot-0001")
    assert replaced not in desk.run("invoice show SPOT-0002")
    old, new = (desk.json(f"invoice show SPOT-000{number}") for number in (1, 2))
    assert (old["invoice_id"], old["replaces"], new["replaces"]) == (revision, "SPOT-0001", None)


def test_an_advertisers_money_is_shown_also_for_a_sale_of_the_first_release(desk):
    invoice = desk.sell(ADA, BEN)
    desk.until(50)
    desk.happen("refund", invoice, 7_000)
    as_release_0_1_0_stored_it(desk)
    said = desk.run("advertiser show ada")
    for words in (
        "ada bid 500.00 EUR (won)",
        "70.00 EUR goes back",
        "mailed the credit note",
        "no strikes",
    ):
        assert words in said
    assert desk.json("invoice show SPOT-0001")["gross_cents"] == 50_000
    assert desk.json("advertiser show ben")["sales"] == []


def test_a_losing_bidder_is_exported_whole_and_then_erased_whole(desk):
    desk.sell(ADA, BEN, Bid("cem", 60_000, strikes=3))
    customer = desk.auction.bidders["ben"].customer_id
    card = desk.happen("save_card", customer)
    desk.happen("verify_identity", customer, metadata={"user_id": "ben"})
    exported = desk.run("advertiser export ben")
    assert all(word in exported for word in (card, customer, "verified", "A day with ben"))
    assert "ada" not in exported.replace("metadata", "")
    assert "can still win" in desk.run("advertiser erase ben --yes", 2)
    desk.until(49)
    desk.run("advertiser erase ben --yes")
    assert not any(
        word in everything_stored(desk) for word in (card, customer, "cr-ben", "verified")
    )
    assert everything_stored(desk).count("ben") == 3  # The record of the erasure itself.
    assert "We hold nothing" in desk.run("advertiser erase ben --yes")
    assert len(desk.json("advertiser export cem")["skips"]) == 1
    assert desk.box.wiring.store.require(keys.bid_page("auc-2027-03-01", 1))[1].user_id == "ada"


def test_erasing_a_winner_keeps_the_books_and_takes_the_ad_off_the_public_route(desk):
    invoice = desk.sell()
    desk.until(50)
    desk.happen("dispute", invoice)
    assert "is open" in desk.run("advertiser erase ada --yes", 2)
    desk.happen("lose", invoice)
    retained = desk.json("advertiser erase ada --yes")["retained"]
    assert [each["until"] for each in retained] == [
        str(date(year, 12, 31)) for year in (2037, 2033, 2030)
    ]
    assert desk.box.http("GET", "/spotlight/2027-03-01").json()["creative"]["id"] == "house"
    assert "stay until 2037-12-31" in desk.run("advertiser erase ada --yes")
    for command in ("books 2027-02", "books 2027-03", "archive verify"):
        desk.run(command)
    assert desk.broken_promises() == []
