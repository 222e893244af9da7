"""`dispute list` and `accept`, and what the other commands say about a dispute."""

import io
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from PIL import Image
from pypdf import PdfReader

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.transaction import put_record
from spotlight_cli.evidence.attachments import picture_of
from spotlight_sandbox.scenarios.story import Bid
from spotlight_sandbox.stripe_double import Fault


def status_of(desk):
    return desk.json("status", exit_code=1)


def test_the_list_goes_by_deadline_and_reads_only_what_is_open(desk):
    ada, bob, cy = (
        desk.sell(Bid(user, 50_000), day=date(2027, 3, day))
        for day, user in ((1, "ada"), (2, "bob"), (4, "cy"))
    )
    assert "No dispute is open." in desk.run("dispute list")
    desk.until(54)
    asked = desk.happen("inquiry", bob)
    never_ran = desk.happen("dispute", cy, 20_000)
    ran = desk.happen("dispute", ada, reason="duplicate")
    desk.happen("foreign_dispute")
    facts = ("dispute_id", "invoice_number", "amount_cents", "reason", "status", "ad_ran")
    assert [tuple(map(row.get, facts)) for row in desk.json("dispute list")] == [
        (asked, "SPOT-0002", 50_000, "fraudulent", "warning_needs_response", "live_now"),
        (never_ran, "SPOT-0003", 20_000, "fraudulent", "needs_response", "never"),
        (ran, "SPOT-0001", 50_000, "duplicate", "needs_response", "whole_day"),
    ]
    assert f"{asked} awaits an answer by 2027-03-16 06:00 UTC, and 1 more" in desk.run("status", 1)
    assert desk.run("dispute list").count("The ad never ran") == 1
    assert sum(each.message.count("The ad never ran") for each in desk.box.notifications) == 1

    desk.run(f"dispute contest {asked} --submit --yes")
    desk.run(f"dispute accept {never_ran} --yes")
    desk.stripe.inject(Fault.ERROR_AFTER, "GET", f"/v1/disputes/{never_ran}")
    listed = desk.json("dispute list")
    assert [(row["dispute_id"], row["due_by"]) for row in listed] == [
        (ran, "2027-03-16T06:02:00Z"),
        (asked, None),
    ]
    desk.stripe.outage(600)
    assert status_of(desk)["next_deadline"] == {"due_by": listed[0]["due_by"], "dispute_id": ran}


def test_status_names_a_deadline_only_if_there_is_something_to_contest(desk):
    never_ran, refunded = (
        desk.sell(Bid(user, 50_000), day=date(2027, 3, day))
        for day, user in ((1, "ada"), (2, "bob"))
    )
    desk.happen("dispute", never_ran)
    assert desk.json("status")["next_deadline"] is None
    desk.happen("refund", refunded, 10_000)
    dispute = desk.happen("dispute", refunded)
    assert status_of(desk)["next_deadline"]["dispute_id"] == dispute


def test_a_dispute_stored_without_its_deadline_is_listed_and_brought_up_to_date(desk):
    invoice = desk.sell()
    desk.until(50)
    dispute, store = desk.happen("dispute", invoice), desk.box.wiring.store
    seen = store.require(keys.dispute_seen(dispute))
    put_record(store, keys.dispute_seen(dispute), replace(seen, due_by=None))
    assert status_of(desk)["next_deadline"]["due_by"] == "2027-03-16T02:00:00Z"
    desk.until(76)
    assert store.require(keys.dispute_seen(dispute)) == seen


def test_accepting_asks_first_and_is_recorded_once_even_if_its_reply_is_lost(desk):
    invoice = desk.sell()
    desk.until(50)
    dispute = desk.happen("dispute", invoice)
    assert "ran for its whole day" in desk.run(f"dispute accept {dispute}", 2, answer="n\n")
    assert (desk.stripe.get(dispute)["status"], desk.trail("dispute_accepted")) == (
        "needs_response",
        [],
    )
    desk.stripe.inject(Fault.ERROR_AFTER, "POST", "/v1/disputes/*/close")
    desk.run(f"dispute accept {dispute} --yes --reason 'a good customer'", 2)
    repeat = desk.json(f"dispute accept {dispute} --yes")
    assert (repeat["status"], repeat["new"]) == ("lost", False)
    (order,) = desk.trail("dispute_accepted")
    assert (order["reason"], "arn:aws:" in order["by"]) == ("a good customer", True)
    story = desk.run("auction show 2027-03-01")
    assert f"give up dispute {dispute}: a good customer (by " in story
    assert "arn:" not in story
    assert desk.broken_promises() == []


@pytest.mark.parametrize("kind", ["appeal", "compliance case"])
def test_an_appeal_and_a_compliance_case_are_left_to_the_dashboard(desk, kind):
    invoice = desk.sell()
    desk.until(50)
    dispute = desk.happen(
        "dispute", invoice, reason="general" if kind == "appeal" else "noncompliant"
    )
    if kind == "appeal":
        desk.run(f"dispute contest {dispute} --submit --yes")
        desk.happen("offer_appeal", dispute)
    before = desk.stripe.get(dispute)
    for command in (f"contest {dispute} --submit", f"accept {dispute}"):
        said = desk.run(f"dispute {command} --yes", 2)
        assert kind in said
        assert f"https://dashboard.stripe.com/test/disputes/{dispute}" in said
    assert desk.stripe.get(dispute) == before


def test_an_inquiry_names_its_deadline_until_it_is_answered(desk):
    dispute = desk.happen("inquiry", desk.sell())
    assert "Answer it by 2027-03-14 00:00 UTC" in desk.run("cases list")
    assert "no loss to accept" in desk.run(f"dispute accept {dispute} --yes", 2)
    assert "costs no fee" in desk.run(f"dispute contest {dispute} --submit --yes")
    listed = desk.run("cases list")
    assert ("It has been answered" in listed, "Answer it" in listed) == (True, False)
    assert listed.endswith("1 case is open.\n")


def test_a_double_loss_names_its_deadline_until_it_is_answered(desk):
    invoice = desk.sell()
    desk.until(50)
    desk.happen("refund", invoice, 10_000)
    dispute = desk.happen("dispute", invoice)
    assert "Contest the later dispute by 2027-03-16" in desk.run("cases list")
    assert "fee of about 20.00 EUR" in desk.run(f"dispute contest {dispute} --submit --yes")
    assert "takes no answer now" in desk.run("cases list")


def test_a_fraud_warning_advises_a_refund_only_until_the_ad_runs(desk):
    desk.happen("fraud_warning", desk.sell())
    assert "auction cancel auc-2027-03-01" in desk.command_for("fraud_warning")
    desk.until(24.5)
    assert "Do not refund an ad that has run" in desk.run("cases list")


def test_the_evidence_answers_each_reason(desk):
    invoice = desk.sell()
    desk.sell(day=date(2027, 3, 2))
    desk.until(80)
    for reason, field, words in (
        ("fraudulent", "uncategorized_text", "without a dispute: SPOT-0002 (the ad of 2027-03-02)"),
        ("product_not_received", "uncategorized_text", "Nothing is shipped"),
        ("product_unacceptable", "uncategorized_text", "that the customer submitted"),
        ("duplicate", "duplicate_charge_explanation", "500.00 EUR, with one payment"),
        ("credit_not_processed", "refund_refusal_explanation", "no refund of this payment"),
        ("subscription_canceled", "cancellation_rebuttal", "does not recur"),
    ):
        dispute = desk.happen("dispute", invoice, 1_000, reason)
        sent = desk.json(f"dispute contest {dispute} --submit --yes")
        assert (sent["status"], sent["new"]) == ("under_review", True)
        assert words in desk.stripe.get(dispute)["evidence"][field]
        printed = " ".join(page.extract_text() for page in PdfReader(sent["pdf"]).pages)
        assert words in " ".join(printed.split())
        assert "identity check" not in printed


def test_the_evidence_for_a_copy_of_the_invoice_claims_no_ad(desk):
    invoice = desk.sell()
    desk.until(50)
    with desk.stripe.silently():
        copy = desk.stripe.duplicate(invoice)
        desk.stripe.finalize(copy)
        desk.stripe.pay_on_hosted_page(copy)
    dispute = desk.happen("dispute", copy, reason="duplicate")
    answer = desk.json(f"dispute contest {dispute}")
    assert "service_date" not in answer["evidence"]
    assert "did not buy the ad" in answer["evidence"]["duplicate_charge_explanation"]
    assert "nothing to contest" in answer["objection"]


def test_a_command_replaces_only_a_file_that_it_wrote(desk):
    dispute = desk.happen("inquiry", desk.sell())
    for command in (f"dispute contest {dispute} --yes --pdf", "auction show 2027-03-01 --html"):
        Path("mine").write_text("a contract")
        assert "mine exists" in desk.run(f"{command} mine", 2)
        assert Path("mine").read_text() == "a contract"
        Path("mine").unlink()
        desk.run(f"{command} mine")
        desk.run(f"{command} mine")


def test_a_small_file_of_huge_dimensions_is_not_decoded(box):
    bucket = box.environ["SPOTLIGHT_CREATIVE_BUCKET"]
    for width, is_used in ((4096, True), (4097, False)):
        Image.new("1", (width, 4096)).save(png := io.BytesIO(), "PNG")
        box.client("s3").put_object(Bucket=bucket, Key="huge.png", Body=png.getvalue())
        assert (picture_of(box.wiring, "huge.png") is not None) == is_used
