"""Stories that once failed, written out because a seed's story changes with the explorer."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from spotlight_sandbox.explorer import Story, play
from spotlight_sandbox.explorer.outlines import OUTLINES
from spotlight_sandbox.explorer.outlines.outline import CHALLENGED, at, inside, outline
from spotlight_sandbox.explorer.run import staged
from spotlight_sandbox.explorer.story import Cue, Fault
from spotlight_sandbox.scenarios.story import Bid, Event

ANN = Bid("ann", 50_000)
MID_SLOT = timedelta(hours=30)

STORIES = {
    "a chargeback's webhook is held past its timeout": Story(
        0,
        ((ANN,),),
        (
            Cue(Event("dispute", MID_SLOT, user="ann")),
            Cue(Event("sweep"), during="webhook", call=6, hold_seconds=30),
        ),
    ),
    "a note that waited out a pause is sent, fails, and lands late": Story(
        0,
        ((ANN,),),
        (
            Cue(Event("pause_money", MID_SLOT, lasting=timedelta(minutes=15))),
            Cue(Event("dispute", MID_SLOT, user="ann", cents=5_001)),
        ),
        (Fault("stripe_500_late", "SETTLE stripe POST /v1/credit_notes", 1, seconds=200),),
    ),
    "a chargeback's note is refused, and its event still has the chargeback's amount": outline(
        at(2, "refund", 5_001),
        at(30, "dispute"),
        quirks=("out_of_band_note_on_disputed_invoice=False",),
    ),
    "a creative is revoked just before its win": outline(inside("WON_SLOT", "revoke")),
    "a refund fails before the day, and is to be invoiced again once the ad is up": outline(
        at(2, "refund", 5_001), at(4, "fail_refund")
    ),
    "a chargeback is won while its case is closed twice": outline(
        at(2, "dispute", 5_001),
        at(2 + 1 / 3, "close_case"),
        Cue(Event("win", user="ann"), during="operator", call=18, hold_seconds=0.001),
        bids=(ANN,),
        repeats_commands=True,
    ),
    "a note's receipt is lost, and settling remembers having asked for it": outline(
        at(1, "lose_receipts", lasts=30), at(26, "refund", 5_001)
    ),
    "a restored job does not know of the operator's restart": OUTLINES[
        "a late start and a revocation are lost"
    ],
    "a chargeback is won in the second of its note, and the tables are lost": outline(
        at(2, "dispute"), inside("DEACTIVATE", "win"), at(4, "lose_tables"), webhooks="lost"
    ),
    "a lost pull is recorded before its chargeback's notice goes out again": OUTLINES[
        "a pull is lost"
    ],
    "the saga sees a write-off before the chargeback that caused it is recorded": replace(
        OUTLINES["a part payment is charged back"],
        faults=(Fault("stall", "CREDIT_NOTE dynamodb TransactWriteItems ledger", 1, 3),),
    ),
    "a voided note is not taken off the price of missed time": outline(
        at(1, "credit_invoice", 5_001),
        at(2, "void_note"),
        at(3, "pay_on_page"),
        at(39, "revoke"),
        bids=CHALLENGED,
    ),
    "a saga ends while its sale is lost, and its winner still gets the day": outline(
        at(23.9, "lose_sales", delay=timedelta(minutes=40))
    ),
    "a restored job has used up the restarts of a saga that is running": outline(
        at(1, "keep_failing", saga="NEXT_BIDDER", lasts=4),
        at(2, "dispute"),
        at(5.3, "lose_all_but_the_trail", lasts=1.3),
        at(6, "restart"),
        at(6.8, "abort", saga="reclaim"),
    ),
    "a rebuilt sale keeps its payment window": outline(
        inside("* stripe POST /v1/invoiceitems", "lose_sales", lasts=2),
        at(3, "revise"),
        bids=CHALLENGED,
    ),
    "the sweep's cursor is lost, and no sweep runs for a month": outline(
        inside("NEXT_BIDDER", "lose_all_but_the_trail", lasts=53),
        at(50, "stop_sweeps", lasts=33 * 24),
        at(54, "dispute"),
        webhooks="lost",
    ),
    "all is repaid by bank before the day, and the operator hears of the house ad": outline(
        at(15, "repaid", 50_000)
    ),
    "a revision is revised while the saga follows it": outline(
        at(2, "revise"),
        Cue(Event("revise", user="ann"), during="CHECK_PAYMENT", call=5, hold_seconds=0.001),
        bids=CHALLENGED,
    ),
    "the sweep leaves a live ad up when its sale is rolled back": outline(
        inside(
            "* stripe POST /v1/invoices", "roll_back_sales", lasts=30, delay=timedelta(minutes=20)
        )
    ),
    "an execution is aborted while its step stores the task token": Story(
        0,
        ((Bid("ann", 50_000, "challenges"),),),
        (
            Cue(Event("abort"), during="AWAIT_PAYMENT", call=1, hold_seconds=3),
            Cue(Event("authenticate", user="ann"), during="AWAIT_PAYMENT", call=3, hold_seconds=3),
        ),
    ),
}


@pytest.mark.parametrize("name", STORIES)
def test_it_keeps_the_promises(name):
    story = STORIES[name]
    outcome = play(story, with_trace=True)
    assert outcome.violations == ()
    happened = [line for line in outcome.trace if "EVENT" in line and "did not" not in line]
    assert len(happened) == len(story.cues) + 1
    assert outcome.story.faults == story.faults


def test_one_failed_void_does_not_mark_a_payment_in_flight_as_failing():
    refused = Fault("stripe_409", "sweep stripe POST /v1/invoices/*/void", 1)
    in_flight = ((Bid("ann", 50_000, "processing"),),)
    with staged(Story(0, in_flight, faults=(refused,), bank_seconds=86_400)) as run:
        run.box.advance(timedelta(hours=14))
        assert [fault for _, fault in run.injector.injected] == [refused]
        assert [work for work in run.box.wiring.jobs.pending() if work.failing_since] == []


@pytest.mark.parametrize("seconds", [3, 20])
def test_a_key_outlives_a_late_copy_of_its_request(seconds):
    """Stripe keeps a key for a day, so no fault may forget one that is seconds old."""
    site = "CREDIT_NOTE stripe POST /v1/credit_notes"
    faults = Fault("late_request", site, 1, seconds), Fault("expired_keys", site, 2)
    with staged(outline(at(30, "dispute", 5_001), faults=faults)) as run:
        outcome = run.finish(with_trace=False)
        assert (outcome.violations, outcome.story.faults) == ((), faults)
        assert [note["total"] for note in run.box.stripe.all("credit_note")] == [5_001]


def test_a_write_whose_key_has_really_expired_is_not_made_again():
    fault = Fault("expired_keys", "CREDIT_NOTE stripe POST /v1/credit_notes", 1)
    with staged(outline(at(30, "dispute", 5_001), faults=(fault,))) as run:
        assert run.finish(with_trace=False).violations == ()
        (note,) = run.box.stripe.all("credit_note")
        made_at = datetime.fromtimestamp(note["created"], UTC) + timedelta(seconds=1)
        answered = (c.at for c in run.box.calls if c.service == "stripe" and c.outcome == "ok")
        assert min(each for each in answered if each > made_at) > made_at + timedelta(hours=23.99)
