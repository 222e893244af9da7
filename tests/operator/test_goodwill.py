"""`invoice refund`: money that an operator gives back although it was earned."""

from datetime import timedelta

import pytest

from spotlight.domain.errors import ChargeDisputed
from spotlight.services import goodwill
from spotlight_cli.lookup import find_invoiced_sale
from spotlight_sandbox.scenarios.story import Bid


def refunds(desk):
    return [each["amount"] for each in desk.stripe.all("refund")]


def notes(desk):
    return [(each["total"], each["memo"]) for each in desk.stripe.all("credit_note")]


def test_a_goodwill_refund_is_made_once_with_its_note_and_leaves_the_ad_up(desk):
    invoice = desk.sell()
    desk.until(30)
    command = "invoice refund spot-0001 --cents 5000 --reason 'a slow page'"
    assert "Nothing was changed" in desk.run(command, 2, "n\n")
    assert "50.00 EUR, with any tax, will go back to ada" in desk.run(command, answer="y\n")
    assert desk.json(f"{command} --yes") == {
        "invoice_id": invoice,
        "new": False,
        "kept_cents": 45_000,
        "booked_cents": 45_000,
        "trouble": None,
    }
    desk.run("invoice refund SPOT-0001 --cents 5000 --reason 'a second slow page' --yes")

    assert notes(desk) == [(5_000, "Refunded as a goodwill.")] * 2
    assert refunds(desk) == [5_000, 5_000]
    assert all("sandbox" in each["by"] for each in desk.trail("refund_ordered"))
    assert desk.box.http("GET", "/spotlight").json()["creative"]["id"] == "cr-ada"
    assert "400.00 EUR of this invoice is left" in desk.run(
        "invoice refund SPOT-0001 --cents 40001 --reason more --yes", 2
    )
    assert "either" in desk.run("invoice refund SPOT-0001 --yes", 2)
    assert "--reason" in desk.run("invoice refund SPOT-0001 --cents 1 --yes", 2)
    assert "no time that this ad missed" in desk.run("invoice refund SPOT-0001 --missed --yes", 2)
    assert (desk.broken_promises(), desk.cases()) == ([], {})


def test_the_command_in_a_short_served_case_refunds_the_missed_time_and_closes_it(desk):
    desk.sell(Bid("ada", 48_000, credit=2_000))
    desk.until(42)
    desk.run("creative revoke cr-ada --reason complaint --yes")
    assert desk.cases() == {"short_served": 12_000}
    command = desk.command_for("short_served")

    desk.run(f"{command} --yes")
    assert "made before" in desk.run(f"{command} --yes")

    assert ([total for total, _ in notes(desk)], refunds(desk)) == ([12_000], [10_000])
    assert (desk.broken_promises(), desk.cases()) == ([], {})


def test_money_that_a_chargeback_holds_is_not_refunded_as_well(desk):
    invoice = desk.sell()
    desk.until(50)
    desk.happen("dispute", invoice)

    said = desk.run("invoice refund SPOT-0001 --cents 5000 --reason sorry --yes", 2)

    assert "a chargeback has already given the payer 500.00 EUR" in said
    assert refunds(desk) == desk.trail("refund_ordered") == []


def test_after_a_lost_partial_chargeback_it_names_the_way_that_stripe_leaves(desk):
    invoice = desk.sell()
    desk.until(50)
    dispute = desk.happen("dispute", invoice, 20_000)
    desk.happen("lose", dispute)
    assert desk.stripe.get(dispute)["is_charge_refundable"] is False

    said = desk.run("invoice refund SPOT-0001 --cents 5000 --reason sorry --yes", 2)

    assert "given the payer 200.00 EUR" in said
    assert "Stripe refunds no part of a charge whose dispute is open or lost" in said
    assert "send a bank transfer and record it with `spotlight invoice repaid`" in said
    desk.run("invoice repaid SPOT-0001 --cents 5000 --reason sorry --yes")
    assert ([total for total, _ in notes(desk)], refunds(desk)) == ([20_000, 5_000], [])
    assert (desk.broken_promises(), desk.cases()) == ([], {})


@pytest.mark.parametrize(("outcome", "sent"), [("lose", []), ("win", [5_000])])
def test_a_chargeback_that_overtakes_the_refund_counts_towards_it(desk, monkeypatch, outcome, sent):
    invoice = desk.sell()
    desk.until(50)
    wiring, disputes = desk.box.wiring, []
    send = wiring.balances.send

    def overtaken(balance, write):
        disputes.extend([] if disputes else [desk.stripe.dispute(invoice)])
        return send(balance, write)

    monkeypatch.setattr(wiring.balances, "send", overtaken)
    sale = find_invoiced_sale(wiring, invoice)
    with pytest.raises(ChargeDisputed):
        goodwill.order_refund(wiring, sale, goodwill.GoodwillRefund(5_000, "sorry"), "me")
    desk.box.advance(timedelta(hours=2))
    assert (refunds(desk), desk.cases()) == ([], {})

    desk.happen(outcome, disputes[0])

    assert refunds(desk) == sent
    assert desk.cases() == ({"reinvoice": 45_000} if sent else {})
    assert desk.broken_promises() == []


def test_refunding_all_before_the_day_gives_it_to_the_house_ad_as_the_plan_says(desk):
    desk.sell()

    said = desk.run("invoice refund SPOT-0001 --cents 50000 --reason regret --yes")
    desk.until(25)

    assert "2027-03-01 will show the house ad" in said
    assert desk.box.http("GET", "/spotlight").json()["creative"]["id"] != "cr-ada"
    assert (refunds(desk), desk.broken_promises()) == ([50_000], [])


def test_what_has_gone_back_since_a_short_served_case_opened_counts_towards_it(desk):
    invoice = desk.sell(Bid("ada", 48_000))
    desk.run("invoice refund SPOT-0001 --cents 1000 --reason earlier --yes")
    desk.until(42)
    desk.run("creative revoke cr-ada --reason complaint --yes")
    desk.happen("refund", invoice, 5_000)
    assert "70.00 EUR, with any tax" in desk.run("invoice refund SPOT-0001 --missed", 2, "n\n")

    desk.run("invoice refund SPOT-0001 --cents 7000 --reason 'the rest' --yes")

    assert desk.cases() == {}
    assert "made before" in desk.run("invoice refund SPOT-0001 --missed --yes")
    assert (sum(refunds(desk)), desk.broken_promises()) == (13_000, [])


def test_an_ad_stays_off_when_its_full_refund_fails(desk):
    invoice = desk.sell()
    desk.run("invoice refund SPOT-0001 --cents 50000 --reason regret --yes")
    desk.happen("fail_refund", invoice)
    desk.until(25)

    assert desk.box.http("GET", "/spotlight").json()["creative"]["id"] != "cr-ada"
    assert (desk.cases(), desk.broken_promises()) == ({"refund_owed": 50_000}, [])
