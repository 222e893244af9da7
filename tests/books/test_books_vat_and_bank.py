"""What a VAT return, the bank statement and DATEV need of `spotlight books`."""

import csv
import json
from datetime import timedelta
from pathlib import Path
from typing import get_args

import pytest
from outside_readers import datev_balances

from spotlight_cli.bookkeeping.datev_accounts import DEFAULT_ACCOUNTS
from spotlight_sandbox.scenarios.story import Bid
from stacks.tax_settings import AccountName


def balance_of(office):
    return office.stripe.call("GET", "/v1/balance")["available"][0]["amount"]


def set_datev(office, **changes):
    value = json.dumps({"adviser": 1001, "client": 1, "chart": "SKR03"} | changes)
    with office.env_file.open("a") as file:
        file.write(f"SPOTLIGHT_DATEV='{value}'\n")


def test_a_quarter_by_treatment_and_vat_id(office):
    office.sell(Bid("de", 50_000))
    french = office.sell(Bid("fr", 40_000, country="FR", vat_id="FR40303265045"))
    office.sell(Bid("ch", 30_000, country="CH"))
    office.stripe.refund(french, 5_000)
    office.stripe.register_for_tax("DE", 0)
    unclear = office.sell(Bid("unregistered", 20_000))

    result = office.run("books q1/2027")

    rows = [row for row in csv.DictReader(result.stdout.splitlines()) if row["kind"] == "invoice"]
    assert [(r["country"], r["vat_id"], r["tax_rate"], r["treatment"]) for r in rows] == [
        ("DE", "", "19", "domestic"),
        ("FR", "FR40303265045", "0", "eu_reverse_charge"),
        ("CH", "", "0", "outside_eu"),
        ("DE", "", "0", "unclear"),
    ]
    assert rows[1]["customer_id"] == office.stripe.get(french)["customer"]
    shown = " ".join(result.stderr.split())
    assert "domestic 19% 500.00 95.00 595.00 EUR eu_reverse_charge 0% 350.00 0.00 350.00" in shown
    assert "EU sales by VAT id Net FR40303265045 350.00 EUR" in shown
    assert (result.exit_code, rows[3]["status"]) == (1, "open_case")
    assert "There is no e-invoice: Stripe charged no tax to a customer in DE" in rows[3]["remark"]
    assert [each["problem"] for each in office.json("archive verify", 1)["problems"]] == [
        "incomplete"
    ]

    case_id = f"invoice_incomplete:invoice_xml.{unclear}"
    assert office.run(f"cases close {case_id} --reason 'On paper' --yes").exit_code == 0
    assert office.json("books 2027-Q1")["matches"]
    assert office.json("archive verify")["checked"] == 9


def test_documents_from_before_the_seller_was_set_are_no_fault(office):
    steps = office.box.system.functions["steps"]
    seller = steps.environ.pop("SPOTLIGHT_SELLER")
    office.sell()
    steps.environ["SPOTLIGHT_SELLER"] = seller
    del steps.wiring
    key = office.key_of(office.sell(), "xml")
    assert office.json("archive verify") == {"checked": 3, "intact": 3, "problems": []}

    office.delete(key)

    (row,) = office.faults("2027-03")
    assert row["remark"] == "The e-invoice was archived, and is gone."


def test_a_month_ties_to_the_balance_whatever_came_after_it(office):
    stripe = office.stripe
    stripe.foreign_payment(100_000)
    office.go_to("2027-03-31T22:00")
    opening = balance_of(office)
    invoice_id = office.sell()
    stripe.call("POST", f"/v1/disputes/{stripe.dispute(invoice_id, 100)}", submit=True)
    stripe.charge_fee(300)
    stripe.refund(stripe.foreign_payment(10_000), 1_000)
    stripe.fail_payout(stripe.pay_out(7_000))
    payout_id = stripe.pay_out(50_000)
    office.go_to("2027-04-30T22:00")
    closing = balance_of(office)
    stripe.pay_out()

    books = office.json("books 2027-04 --datev EXTF_april.csv")

    (tie_out,) = books["tie_out"]
    assert {name: cents for name, cents in tie_out.items() if name.endswith("_cents")} == {
        "opening_cents": opening,
        "ours_cents": 59_500 - 918 - 100 - 2_000,
        "unassigned_fees_cents": -2_300,
        "other_products_cents": 9_000 - 175,
        "payouts_cents": -50_000,
        "closing_cents": closing,
    }
    last = tie_out["payouts"][-1]
    assert (last["stripe_id"], last["cents"], last["arrives_on"]) == (
        payout_id,
        -50_000,
        "2027-04-04",
    )
    _, balances = datev_balances("EXTF_april.csv")
    assert balances == {
        10000: 0,
        8400: -59_400,
        1201: closing - opening,
        4970: 918 + 2_000 + 2_300,
        1360: 50_000,
        1590: -8_825,
    }


def test_other_products_cost_no_request_of_their_own(office):
    office.sell()
    for _ in range(30):
        office.stripe.refund(office.stripe.foreign_payment())
    before = office.stripe.account.store.next_number("req")

    assert len(office.rows("2027-03")) == 3

    assert office.stripe.account.store.next_number("req") - before < 12


def test_a_month_long_past_is_closed_without_reading_all_that_came_since(open_office):
    office = open_office("2027-03-10")
    office.stripe.charge_fee(300)
    office.box.system.schedule.period_ms *= 10_000
    office.box.advance(timedelta(days=500))

    result = office.run("books 2027-03")

    shown = " ".join(result.stderr.split())
    assert "Opening balance unknown Our rows 0.00 EUR Fees that name no payment -3.00 EUR" in shown


def test_every_kind_of_money_in_skr04_with_accounts_of_ones_own(office):
    set_datev(office, chart="SKR04", account_length=5, accounts={"stripe": 18100})
    auction = office.auction(
        Bid("dave", 60_000, "declines"), Bid("a", 50_000, "challenges", credit=9_500)
    )
    name = 'Cafe\u0301 "東京";\r\n,=1+1 ' + "x" * 80
    office.stripe.pay_on_hosted_page(first := office.stripe.all("invoice")[-1]["id"])
    office.stripe.call("POST", f"/v1/customers/{auction.bidders['a'].customer_id}", name=name)
    office.box.advance(timedelta(days=3))
    office.stripe.credit_note(first, 1_190, "out_of_band")
    office.stripe.refunds_pend = True
    office.stripe.refund(first, 11_900)
    french = office.sell(Bid("fr", 40_000, country="FR", vat_id="FR40303265045"))
    office.stripe.dispute(french, 10_000)
    office.stripe.adjust_exchange(french, -50)
    office.stripe.finalize(office.stripe.duplicate(first))
    office.go_to("2027-04-02")
    office.stripe.finish_refund(first)

    fees = -sum(
        int(row["gross"].replace(".", ""))
        for row in office.rows("2027-03 --datev EXTF_3.csv")
        if row["book"] == "fees"
    )
    assert "starts with EXTF_" in office.run("books 2027-04 --datev april.csv").stderr

    header, balances = datev_balances("EXTF_3.csv")
    assert header.skr == "04"
    assert balances == {
        100000: 0,
        44000: -59_500 + 1_190 + 11_900,
        43360: -30_000,
        18100: 50_000 + 30_000 - 50 - fees,
        35000: 9_500 - 11_900,
        14600: -1_190,
        68550: fees,
        68800: 50,
    }
    assert datev_balances("april.csv")[1] == {18100: -11_900, 35000: 11_900}
    # What that reader lets pass:
    first_line, names, *lines = Path("EXTF_3.csv").read_bytes().decode("cp1252").split("\r\n")[:-1]
    assert [len(line.split(";")) for line in (first_line, names)] == [31, 125]
    cells = list(csv.reader(lines, delimiter=";"))
    assert {len(row) for row in cells} == {125}
    assert {row[10] for row in cells} == {f"SPOT-000{number}" for number in (1, 2, 3, 4)}
    assert {row[8] for row in cells} == {""}, "8400 and 4400 take no BU key"
    assert {(row[7], row[39]) for row in cells if row[39]} == {("43360", "FR40303265045")}
    assert max((row[13] for row in cells), key=len) == f'Rechnung Café "??"; ,\'=1+1 {"x" * 33}'


def test_a_replacement_invoice_is_booked_under_its_originals_voucher(office):
    invoice_id = office.sell()
    office.stripe.dispute(invoice_id)
    office.go_to("2027-03-20")
    office.stripe.win(invoice_id)
    office.go_to("2027-04-02")
    assert office.run(f"invoice reissue {invoice_id} --reason won --yes").exit_code == 0

    # April has no row of the original, so its number must be looked up.
    (replacement,) = office.rows("2027-04 --datev EXTF_april.csv")
    office.rows("2027 --datev EXTF_year.csv")

    def bookings(name):
        return list(csv.reader(Path(name).read_text("cp1252").splitlines()[2:], delimiter=";"))

    (booking,) = bookings("EXTF_april.csv")
    assert (replacement["number"], booking[10]) == ("SPOT-0002", "SPOT-0001")
    assert booking[13].startswith("Ersatzrechnung SPOT-0002 ")
    assert datev_balances("EXTF_april.csv")[1] == {10000: 59_500, 8400: -59_500}
    assert {row[10] for row in bookings("EXTF_year.csv") if "10000" in row[6:8]} == {"SPOT-0001"}
    assert datev_balances("EXTF_year.csv")[1][10000] == 0


@pytest.mark.parametrize(
    ("settings", "period", "message"),
    [
        (None, "2027-03", 'needs the setting "datev"'),
        ({"fiscal_year_starts": 7}, "2027", "A fiscal year starts on 2027-07-01"),
        ({}, "2027-03", "is in EUR, and these books have USD"),
        ({}, "2027-03 -o EXTF_.csv", "name the same file"),
    ],
)
def test_a_datev_file_that_would_be_wrong_is_not_written(office, settings, period, message):
    if settings is None:
        lines = office.env_file.read_text().splitlines()
        office.env_file.write_text("\n".join(line for line in lines if "DATEV" not in line))
    else:
        set_datev(office, **settings)
    if "USD" in message:
        office.stripe.settle_in("usd", 1.1)
        office.auction()

    result = office.run(f"books {period} --datev EXTF_.csv")

    assert (result.exit_code, Path("EXTF_.csv").exists()) == (2, False)
    assert message in result.stderr


def test_every_account_is_a_setting():
    assert set(get_args(AccountName)) == DEFAULT_ACCOUNTS.keys()
