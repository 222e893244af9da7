from datetime import timedelta

import pytest

from spotlight.domain import audit
from spotlight.services import money_pause
from spotlight_sandbox.stripe_double import Fault

DAYS = 24


def notices(play, about=""):
    play.box.rest()
    prefix = f"[spotlight {play.box.wiring.settings.env}] Notice: {about}"
    return [each for each in play.box.notifications if each.subject.startswith(prefix)]


def recorded(play):
    return [each.subject for each in play.box.wiring.audit_log.events(play.id, audit.NoticeSent)]


def charged_back_after_its_day(play, **options):
    play.sell().until(50)
    dispute = play.stripe.dispute(play.customer(), **options)
    play.box.rest()
    return dispute


def test_a_chargeback_gets_one_notice_and_one_reminder(play):
    dispute = charged_back_after_its_day(play, reason="product_not_received")
    (first,) = notices(play)
    for fact in (
        "500.00 EUR of invoice SPOT-0001",
        "Reason: product_not_received",
        "Deadline: 2027-03-16 02:00 UTC",
        "The ad ran for its whole day.",
        f"spotlight dispute contest {dispute} --env ",
    ):
        assert fact in first.message
    play.until(50 + 15 * DAYS)
    _, reminder = notices(play)
    assert timedelta() <= reminder.at - first.at - timedelta(days=11) <= timedelta(minutes=15)
    assert f"dispute contest {dispute}" in reminder.message
    assert recorded(play) == [f"chargeback/{dispute}", f"dispute_deadline/{dispute}"]
    assert play.cases() == {}


@pytest.mark.parametrize("ending", ["", "/close"])
def test_a_chargeback_that_was_answered_or_given_up_gets_no_reminder(play, ending):
    dispute = charged_back_after_its_day(play)
    answer = {} if ending else {"evidence": {"uncategorized_text": "It ran."}}
    with play.stripe.silently():
        play.stripe.call("POST", f"/v1/disputes/{dispute}{ending}", **answer)
    play.until(50 + 12 * DAYS)
    assert recorded(play) == [f"chargeback/{dispute}"]


def test_an_inquiry_gets_its_notice_only_once_it_is_a_chargeback(play):
    play.sell().until(30)
    play.stripe.inquiry(play.customer())
    assert notices(play) == []
    play.stripe.escalate(play.customer())
    (notice,) = notices(play)
    assert "The ad ran for part of its day." in notice.message


def test_a_notice_outlasts_an_outage_of_sns(play):
    play.sell().until(50)
    play.box.outage("sns", timedelta(hours=9))
    play.stripe.dispute(play.customer())
    play.until(62)
    assert (len(notices(play)), play.cases()) == (1, {})


def test_a_compliance_case_is_sent_to_the_dashboard(play):
    dispute = charged_back_after_its_day(play, reason="noncompliant")
    play.until(50 + 12 * DAYS)
    (notice,) = notices(play)
    assert f"https://dashboard.stripe.com/test/disputes/{dispute}" in notice.message
    assert "dispute contest" not in notice.message


def test_smart_disputes_does_not_answer_for_an_ad_that_never_ran(play):
    play.stripe.smart_disputes = True
    play.sell().stripe.inject(Fault.ERROR_AFTER, "POST", "/v1/disputes/*")
    never_ran = play.stripe.dispute(play.customer())
    play.until(50)
    ran = play.stripe.dispute(play.customer("second"))
    play.until(50 + 15 * DAYS)
    details = (play.stripe.get(each)["evidence_details"] for each in (never_ran, ran))
    assert [each["submission_method"] for each in details] == ["not_submitted", "smart_disputes"]
    first, second = notices(play, "chargeback")
    assert "nothing to contest" in first.message
    assert "Smart Disputes may answer" in second.message
    assert f"dispute_deadline/{never_ran}" not in recorded(play)
    assert play.checker.at_rest() == []


def test_a_pause_holds_back_no_notice(play):
    play.sell().until(50)
    money_pause.pause(play.box.wiring, "me", "a drill")
    play.stripe.dispute(play.customer())
    play.until(51)
    assert len(notices(play, "chargeback")) == 1


def test_a_day_that_nobody_pays_for_names_each_bidders_reason(play):
    play.sell(first="declines", second="missing")
    (notice,) = notices(play, "house ad on 2027-03-01")
    assert "  first: " in notice.message
    assert "  second: no card" in notice.message
    assert f"spotlight auction cancel {play.id} --reason TEXT --env " in notice.message
    assert play.keeps_every_promise()
    assert recorded(play) == [f"house_ad/{play.id}"]


@pytest.mark.parametrize(
    ("loss", "reason"),
    [
        (lambda play: play.revoke(), "the creative is revoked"),
        (lambda play: play.stripe.refund(play.customer()), "all of the payment has been refunded"),
        (lambda play: play.stripe.dispute(play.customer()), "charged back"),
    ],
)
def test_a_winner_who_drops_out_is_told_of_while_the_day_can_be_sold(play, loss, reason):
    play.sell(first="pays").until(2)
    loss(play)
    (notice,) = notices(play, "house ad")
    assert f"first: {reason}" in notice.message
    assert "auction cancel" in notice.message
    play.until(50)
    assert len(notices(play, "house ad")) == 1


@pytest.mark.parametrize(
    ("loss", "reason"),
    [
        (lambda play: play.revoke(), "the creative is revoked"),
        (lambda play: play.stripe.refund(play.customer()), "all of the payment has been refunded"),
    ],
)
def test_a_payer_who_drops_out_just_before_the_win_is_told_of_at_once(play, loss, reason):
    def before(_execution, state):
        if state == "WON_SLOT":
            loss(play)
            play.box.rest()

    play.box.before_state(before)
    play.sell(first="pays")
    (notice,) = notices(play, "house ad")
    assert notice.at - play.auction.closes_at < timedelta(minutes=1)
    assert f"first: {reason}" in notice.message
    assert "auction cancel" in notice.message
    assert play.keeps_every_promise(50)
    assert len(notices(play, "house ad")) == 1


def test_a_day_that_is_lost_at_midnight_is_not_offered_for_sale(play):
    play.sell().until(2)
    bucket = play.box.environ["SPOTLIGHT_CREATIVE_BUCKET"]
    play.box.client("s3").delete_object(Bucket=bucket, Key=play.sale().bid.creative.asset_key)
    play.until(25)
    (notice,) = notices(play)
    assert (
        "first: the creative's file is gone\n  Bidders whose turn did not come: 1" in notice.message
    )
    assert "auction cancel" not in notice.message


@pytest.mark.parametrize("story", ["no bids", "cancelled", "reclaimed", "partly refunded"])
def test_other_days_get_no_notice_of_the_house_ad(play, story):
    play.stage()
    if story == "no bids":
        play.body["bids"] = []
    play.hand_over()
    if story == "cancelled":
        assert play.box.http("POST", f"/auctions/{play.id}/cancel", {"reason": "typo"}).status < 300
    elif story == "reclaimed":
        play.stripe.dispute(play.customer())
    elif story == "partly refunded":
        play.stripe.refund(play.customer(), 1_000)
    play.until(50)
    assert notices(play, "house ad") == []
