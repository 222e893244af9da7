"""A chargeback's path leaves work out to be quick, and must leave out only what is done."""

from datetime import timedelta

import pytest

from spotlight.services import settling
from spotlight.services.balances import read_balance


def stripe_calls(play, function, since):
    calls = play.box.calls[since:]
    return [each.target for each in calls if (each.function, each.service) == (function, "stripe")]


def charge_back_with_its_second_event_late(play):
    """Returns a function that delivers that event, and gives SETTLE's calls to Stripe."""
    play.sell().until(50)
    with play.stripe.silently():
        dispute = play.stripe.dispute(play.customer())
    entered = []
    play.box.before_state(
        lambda _, state: state == "SETTLE" and entered.append(len(play.box.calls))
    )

    def deliver(kind):
        event = play.event(f"charge.dispute.{kind}", len(entered), id=dispute)
        runs_before = len(entered)
        assert play.deliver(event).status == 200
        play.box.rest()
        assert len(entered) == runs_before + 1
        return stripe_calls(play, "steps", entered[-1])

    assert "/v1/disputes" in deliver("created")
    return deliver


def test_settle_reads_nothing_from_stripe_for_a_version_that_is_settled(play):
    deliver = charge_back_with_its_second_event_late(play)
    assert deliver("funds_withdrawn") == []
    assert (play.notes(), play.cases(), play.keeps_every_promise()) == ([50_000], {}, True)


def test_settle_runs_again_when_the_dispute_has_changed_in_between(play):
    deliver = charge_back_with_its_second_event_late(play)
    with play.stripe.silently():
        play.stripe.win(play.customer())
    assert "/v1/disputes" in deliver("funds_withdrawn")
    assert play.cases() == {"reinvoice": 50_000}


def test_a_change_between_the_note_and_settle_is_settled_by_the_same_execution(play):
    def win(_execution, state):
        if state == "DEACTIVATE" and not won:
            with play.stripe.silently():
                won.append(play.stripe.win(play.customer()))

    won = []
    play.sell().until(50)
    play.box.before_state(win)
    play.stripe.dispute(play.customer())
    assert (play.cases(), play.notes()) == ({"reinvoice": 50_000}, [50_000])


@pytest.fixture
def settlings(monkeypatch):
    """The invoices that the job queue has settled."""
    settled, settle = [], settling.settle

    def counted(wiring, sale):
        settled.append(sale.invoice_id)
        return settle(wiring, sale)

    monkeypatch.setattr(settling, "settle", counted)
    return settled


def test_only_somebody_elses_note_has_the_invoice_settled_again(play, settlings):
    play.sell().until(50)
    settlings.clear()
    play.happen("dispute", 20_000)
    (ours,) = play.stripe.all("credit_note")
    again = play.event("credit_note.created") | {"data": {"object": ours}}
    assert play.deliver(again).status == 200
    play.box.advance(timedelta(minutes=30))
    assert settlings == []

    play.stripe.credit_note(play.customer(), 5_000, "out_of_band")
    play.box.rest()
    assert settlings == [play.sale().invoice_id]
    play.box.advance(timedelta(minutes=30))
    issued = [each.detail for each in play.box.published if each.detail_type == "document_issued"]
    assert [each["amount_cents"] for each in issued] == [50_000, 20_000, 5_000]


def test_our_own_note_has_the_invoice_settled_if_its_writer_never_recorded_it(play, settlings):
    play.sell().until(50)
    invoice_id = play.sale().invoice_id
    note = {"amount": 5_000, "out_of_band_amount": 5_000, "metadata": {"write_key": "lost"}}
    play.stripe.call("POST", "/v1/credit_notes", invoice=invoice_id, **note)
    play.box.rest()
    assert settlings == [invoice_id]


@pytest.mark.parametrize(("count", "lists"), [(10, 0), (11, 1)])
def test_the_refunds_of_a_disputed_charge_are_summed_whole(play, count, lists):
    play.sell().until(50)
    with play.stripe.silently():
        for _ in range(count):
            play.stripe.refund(play.customer(), 1_000)
    play.happen("dispute", 20_000)

    before = len(play.box.calls)
    balance = read_balance(play.box.system.functions["steps"].wiring, play.sale())

    assert stripe_calls(play, "steps", before).count("/v1/refunds") == lists
    assert (balance.refunded_cents, balance.kept_cents) == (1_000 * count, 30_000 - 1_000 * count)
    assert sorted(play.notes()) == [1_000] * count + [20_000]
    assert (play.cases(), play.keeps_every_promise()) == ({}, True)


def test_the_event_has_the_disputes_amount_when_a_smaller_note_was_refused(open_play):
    play = open_play(out_of_band_note_on_disputed_invoice=False).sell()
    play.until(30)
    play.happen("refund", 10_000)
    play.happen("dispute", 50_000)

    (event,) = (each.detail for each in play.box.published if each.detail_type == "charged_back")
    assert event["amount_cents"] == 50_000
    assert play.cases() == {"credit_note_refused": 40_000, "double_loss": 10_000}
    assert (play.notes(), play.shown()) == ([10_000], "house")
