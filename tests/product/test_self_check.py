"""What the sweep finds by itself: in the public rows, in Stripe's lists, and after an outage."""

from dataclasses import replace
from datetime import UTC, date, datetime

import pytest

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.pause import clear_pause, set_pause
from spotlight.adapters.dynamodb.transaction import atomically, put_record
from spotlight.domain import audit
from spotlight.domain.calendar import HOUR
from spotlight.domain.sale import SaleStatus
from spotlight.domain.slot import SpotlightRow
from spotlight.services import deactivation, revocation
from spotlight_sandbox.runtime.traffic import ServiceError
from spotlight_sandbox.sandbox import Sandbox

DAY = date(2027, 3, 1)
ROW = keys.spotlight_row(DAY)
PAID = "invoice.paid"


@pytest.fixture
def play(box, play_in):
    """These tests break the tables themselves, so the promises are checked only at the end."""
    played = play_in(box)
    box.system.traffic.after_write.clear()
    return played


def delete(play, *doomed):
    atomically(play.store, lambda tx: [tx.delete(key) for key in doomed])


def missed(play):
    events = play.box.wiring.audit_log.events(play.id, audit.AdMissed)
    return [f"{each.details.since:%d %R} to {each.details.until:%d %R}" for each in events]


def refuse(play, table, code, hours):
    def refusing(call, effect):
        if call.service == "dynamodb" and table in str(call.params) and play.box.now < until:
            raise ServiceError(code)
        return effect()

    until = play.box.now + hours * HOUR
    play.box.system.traffic.intercept = refusing
    play.box.system.schedule.skips_idle = False


@pytest.mark.parametrize("wrong", ["missing", "house", "another"])
def test_the_row_of_a_live_ad_comes_back_and_the_time_is_recorded(play, wrong):
    play.sell().until(30)
    row = play.store.require(ROW)
    other = replace(row, creative=replace(row.creative, id="cr-second"), invoice_id="in_other")
    if wrong == "missing":
        delete(play, ROW)
    else:
        house = replace(row, creative=None, invoice_id=None)
        put_record(play.store, ROW, other if wrong == "another" else house)
    play.until(30.2)
    assert (play.store.get(ROW), missed(play)) == (row, ["01 05:52 to 01 06:07"])
    assert play.cases() == {"short_served": 50_000 // 96}
    assert play.keeps_every_promise()


@pytest.mark.parametrize("cause", ["chargeback", "revocation", "lost revocation"])
def test_a_row_that_a_decision_forbids_goes(play, cause):
    play.sell().until(30)
    row = play.store.require(ROW)
    play.stripe.dispute(play.customer()) if cause == "chargeback" else play.revoke()
    play.until(31)
    cases = play.cases()
    put_record(play.store, ROW, row)
    if cause == "lost revocation":
        delete(play, keys.revocation("cr-first"))
    play.until(31.2)
    assert (play.shown(), missed(play), play.cases()) == ("house", [], cases)
    assert bool(play.store.get(keys.revocation("cr-first"))) == (cause != "chargeback")
    assert play.keeps_every_promise()


@pytest.mark.parametrize("cause", ["chargeback", "revocation"])
@pytest.mark.parametrize("when", ["before the sweep", "inside its repair"])
def test_a_lost_row_stays_down_after_a_decision_that_found_no_row(play, cause, when):
    def decide():
        if cause == "revocation":
            revocation.revoke(play.box.wiring, "cr-first", "operator", "a complaint")
        else:
            pointer = play.store.require(keys.sale_pointer(play.sale().invoice_id))
            deactivation.deactivate(play.box.wiring, pointer, "dp_1", 50_000)
        decided.append(cause)

    def just_before_the_commit(call, effect):
        is_repair = call.writes and "cr-first" in str(call.params) and call.function == "sweep"
        if is_repair and not decided:
            decide()
        return effect()

    decided = []
    play.sell().until(30)
    delete(play, ROW)
    play.box.after_write(lambda: shown.append(play.shown()))
    shown, play.box.system.traffic.intercept = [], just_before_the_commit
    if when == "before the sweep":
        decide()
    play.until(31)
    (pull,) = play.box.wiring.audit_log.events(play.id, audit.Pulled)
    assert (decided, set(shown), f"{pull.at:%R}") == ([cause], {"house"}, "06:07")
    rest_of_day = 50_000 * (18 * 60 + 8) // 1440
    assert play.cases() == ({"short_served": rest_of_day} if cause == "revocation" else {})


def test_no_ad_is_put_back_while_money_is_paused_and_all_that_time_counts(play):
    play.sell().until(30)
    set_pause(play.box.wiring.pause, "operator", "restoring")
    delete(play, ROW)
    play.until(33)
    assert play.shown() == "house"
    clear_pause(play.box.wiring.pause)
    play.until(33.2)
    assert (play.shown(), play.cases()) == ("first", {"short_served": 50_000 * 197 // 1440})


def test_tomorrows_row_goes_if_its_sale_has_lost_and_is_a_case_if_nothing_is_known(play):
    play.sell(first="declines", second="pays").until(1)
    lost = play.sale("first")
    row = SpotlightRow(DAY, play.id, lost.bid.creative, lost.invoice_id)
    put_record(play.store, ROW, row)
    play.until(2)
    assert (play.store.require(ROW).creative, play.cases()) == (None, {})

    put_record(play.store, ROW, replace(row, invoice_id="in_unknown"))
    play.until(3)
    assert "day#2027-03-01 in daily_spotlight" in play.box.notifications[-1].message
    delete(play, ROW)
    play.until(4)
    assert play.cases() == {}
    assert play.keeps_every_promise()


@pytest.mark.parametrize("fault", ["down", "AccessDeniedException", "ResourceNotFoundException"])
def test_hours_of_an_unreadable_table_are_short_served_for_their_gross_worth(play_in, fault):
    with Sandbox(datetime(2027, 2, 28, tzinfo=UTC), tax_percent=19) as box:
        play = play_in(box).sell()
        play.until(29.9)
        box.system.schedule.sweep_now()
        play.until(30)
        box.outage("dynamodb", 6 * HOUR) if fault == "down" else refuse(play, "daily", fault, 6)
        play.until(35.9)
        assert play.cases() == {}
        play.until(37)
        assert missed(play) == ["01 05:54 to 01 12:07"]
        assert play.cases() == {"short_served": 59_500 * 373 // 1440}


def test_an_outage_that_outlasts_the_day_counts_until_its_end(play):
    play.sell().until(42)
    play.box.outage("dynamodb", 8 * HOUR)
    play.until(51)
    assert (missed(play), list(play.cases())) == (["01 17:50 to 02 00:00"], ["short_served"])


@pytest.mark.parametrize(("table", "hours"), [("ledger", 3), ("daily", 0.2)])
def test_the_ledger_alone_or_one_failed_sweep_is_no_outage(play, table, hours):
    play.sell().until(30)
    refuse(play, table, "AccessDeniedException", hours)
    play.until(35)
    assert any(each.error for each in play.box.invocations)
    assert (missed(play), play.cases()) == ([], {})


def test_a_time_without_sweeps_or_before_the_ad_went_live_is_no_outage(play):
    play.sell().until(23)
    play.box.outage("dynamodb", 1.5 * HOUR)
    play.until(26)
    play.unswept_until(40)
    play.until(41)
    assert (play.shown(), missed(play), play.cases()) == ("first", [], {})


@pytest.mark.parametrize("news", ["inquiry", "fraud_warning"])
def test_what_expired_events_would_have_told_is_found(play, news):
    play.box.system.webhooks.mode = "lost"
    play.sell().until(50)
    stripe, invoice = play.stripe, play.invoices()[0]["id"]
    stripe.refund(invoice, 10_000)
    getattr(stripe, news)(invoice)
    stripe.finalize(copy := stripe.duplicate(invoice))
    play.unswept_until(50 + 35 * 24)
    assert stripe.call("GET", "/v1/events")["data"] == []
    play.box.advance(HOUR)
    assert [note["total"] for note in stripe.all("credit_note")] == [10_000]
    assert stripe.get(copy)["status"] == "void"
    assert play.cases() == {news: 50_000}


def test_a_refund_of_a_part_payment_whose_events_have_expired_gets_its_note(play):
    play.box.system.webhooks.mode = "lost"
    play.sell(first="challenges")
    with play.stripe.silently():
        play.stripe.collect_part(play.customer(), 50_000)
    play.until(30)
    play.stripe.refund(play.customer(), 10_000)
    play.unswept_until(36 * 24)
    play.box.advance(HOUR)
    assert [note["total"] for note in play.stripe.all("credit_note")] == [10_000]


def test_an_old_refund_that_failed_while_nobody_listened_is_found(play):
    play.sell().revoke()
    play.until(20 * 24)
    play.box.system.webhooks.mode = "lost"
    play.stripe.fail_refund(play.customer())
    play.unswept_until(55 * 24)
    play.box.advance(HOUR)
    assert play.cases() == {"refund_owed": 50_000}


def test_a_note_that_no_event_told_of_is_archived_and_then_costs_nothing(play):
    play.sell().until(50)
    with play.stripe.silently():
        play.stripe.credit_note(play.customer(), 5_000, "refund")
    play.until(74)
    assert len(play.box.objects("invoices")) == 2
    play.box.calls.clear()
    play.until(98)
    asked = [call.target for call in play.box.calls if call.service == "stripe"]
    assert len([target for target in asked if target != "/v1/events"]) == 5
    assert play.keeps_every_promise()


@pytest.mark.parametrize("metadata", [{"user_id": "nobody"}, {"replaces": "in_unknown"}], ids=str)
def test_an_invoice_with_our_identity_and_no_sale_is_a_case(play, metadata):
    play.sell().until(1)
    with play.stripe.silently():
        copy = play.stripe.duplicate(play.invoices()[0]["id"])
        play.stripe.call("POST", f"/v1/invoices/{copy}", metadata=metadata)
        play.stripe.finalize(copy)
    play.until(25)
    assert play.cases() == {"changed_in_stripe": 50_000}
    with play.stripe.silently():
        play.stripe.void(copy)
    play.until(49)
    assert play.cases() == {}


def test_a_paid_invoice_whose_sale_has_lost_its_saga_and_its_job_is_repaid(play):
    play.box.before_state(lambda run, state: state == "WON_SLOT" and play.box.fail(run))
    play.box.system.webhooks.mode = "lost"
    play.sell()
    delete(play, *(keys.job(job.id) for job in play.box.wiring.jobs.pending()))
    play.until(49)
    assert [refund["amount"] for refund in play.stripe.all("refund")] == [50_000]


def test_a_win_on_a_void_invoice_is_a_case(play):
    play.sell(first="declines", second="pays").until(1)
    put_record(play.store, keys.sale(play.id, "first"), replace(play.sale(), status=SaleStatus.WON))
    play.until(25)
    assert play.cases() == {"changed_in_stripe": 50_000}
    assert "it is void, and yet its bidder has won" in play.box.notifications[-1].message


def test_the_comparison_reads_no_old_invoices_and_gets_through_a_busy_week(play):
    def slow(call, effect):
        if call.target == "/v1/invoices" and not call.writes and call.function == "sweep":
            pages.append(call)
            play.box.system.traffic.sleep(60)
        return effect()

    box, pages = play.box, []
    play.sell().until(1)
    play.stripe.foreign_events(2_000, box.now - 99 * 24 * HOUR, box.now - 8 * 24 * HOUR, PAID)
    play.stripe.foreign_events(1_000, box.now - 2 * HOUR, box.now - 2 * HOUR, PAID)
    with play.stripe.silently():
        play.stripe.finalize(copy := play.stripe.duplicate(play.invoices()[0]["id"]))
    box.system.traffic.intercept = slow
    play.until(26)
    assert (play.stripe.get(copy)["status"], play.store.require(keys.cursor()).backlog) == (
        "void",
        (),
    )
    assert 11 <= len(pages) < 30
    assert not any(each.error for each in box.invocations)
