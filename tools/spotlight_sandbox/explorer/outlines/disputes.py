"""Chargebacks, inquiries and fraud warnings."""

from spotlight_sandbox.explorer.outlines.outline import (
    ANN,
    BOB,
    CAT,
    CHALLENGED,
    DAYS,
    OTHER_PART,
    PART,
    across_midnight,
    at,
    inside,
    outline,
)
from spotlight_sandbox.explorer.story import FIRST_PAYER, Fault
from spotlight_sandbox.scenarios.story import Bid

OUTLINES = {
    "the runner-up is charged back too": outline(
        at(2, "dispute"), at(4, "dispute"), bids=(ANN, BOB, CAT)
    ),
    "the slot closes in the runner-up's window": outline(
        at(2, "dispute", PART),
        at(3, "dispute", OTHER_PART, user=FIRST_PAYER),
        at(4, "authenticate"),
        bids=(ANN, Bid("bob", 42_000, "challenges"), CAT),
    ),
    "a chargeback comes too late for a reclaim": outline(at(23.3, "dispute"), at(30, "win")),
    "a chargeback while another ad is live": outline(
        at(2, "dispute", PART),
        at(30, "dispute", OTHER_PART, user=FIRST_PAYER),
        at(33, "accept", user=FIRST_PAYER),
    ),
    "a part payment is charged back": outline(
        at(1, "collect_part", PART), at(2, "dispute"), bids=CHALLENGED
    ),
    "a chargeback waits for its answer": outline(at(30, "dispute"), at(16 * DAYS, "contest")),
    "a chargeback is contested and appealed": outline(
        at(50, "dispute"),
        at(52, "contest"),
        at(53, "offer_appeal"),
        at(54, "contest"),
        at(55, "accept"),
    ),
    "an answered chargeback needs no reminder": outline(
        at(50, "dispute"), at(52, "contest"), at(14 * DAYS, "sweep")
    ),
    "Smart Disputes would answer for an ad that never ran": outline(
        at(2, "dispute"),
        at(3, "contest", user=FIRST_PAYER),
        at(14 * DAYS, "sweep"),
        smart_disputes=True,
    ),
    "a lost chargeback is won without an event": outline(
        at(30, "dispute"), at(33, "lose"), at(60, "win"), quirks=("late_win_event=none",)
    ),
    "a chargeback abroad is partly won": outline(
        at(50, "dispute"),
        at(52, "adjust_exchange"),
        at(54, "partly_win", PART),
        at(56, "reissue"),
        settles_abroad=True,
    ),
    "an inquiry is answered and closed": outline(
        at(30, "inquiry"), at(31, "accept"), at(32, "contest"), at(50, "close_inquiry")
    ),
    "an inquiry becomes a chargeback": outline(
        at(20, "inquiry"), at(21, "close_case"), at(30, "escalate")
    ),
    "a dispute is prevented": outline(at(30, "prevent_dispute")),
    "a dispute's executions keep failing": outline(
        at(1, "keep_failing", saga="CREDIT_NOTE", lasts=4), at(2, "dispute"), at(6, "close_case")
    ),
    "a reclaim keeps failing": outline(
        at(1, "keep_failing", saga="NEXT_BIDDER", lasts=4), at(2, "dispute"), at(6, "restart")
    ),
    "disputes of other products": outline(
        at(2, "dispute_elsewhere"), at(3, "dispute_in_yen"), at(5, "silent_win_foreign")
    ),
    "a dispute under a flood of events": outline(
        at(30, "dispute"), at(30.05, "flood"), webhooks="lost"
    ),
    "a fraud warning before the day": outline(at(2, "fraud_warning"), at(30, "refund")),
    "changes that make no event": outline(
        at(26, "silent_fraud_warning"),
        at(27, "silent_credit_note", PART),
        at(28, "silent_refund", PART),
    ),
    "no sweep runs until the events have expired": outline(
        at(50, "stop_sweeps", lasts=33 * DAYS),
        at(52, "refund", PART),
        at(53, "duplicate"),
        at(54, "dispute", PART, user=FIRST_PAYER),
        webhooks="lost",
    ),
    "the slot closes just before the runner-up is charged": outline(
        at(2, "dispute", PART),
        inside("* stripe POST */finalize", "dispute", OTHER_PART, call=2, user=FIRST_PAYER),
    ),
    "a refunded ad that never ran is charged back": outline(
        at(2, "revoke"), at(50, "dispute"), at(14 * DAYS, "contest")
    ),
    "a chargeback crosses midnight": across_midnight(
        "dispute", "DEACTIVATE dynamodb TransactWriteItems ledger"
    ),
    "a prevented dispute takes the money": outline(
        at(2, "prevent_dispute"), quirks=("resolution_is_a=withdrawal",)
    ),
    "a chargeback is found days before its deadline": outline(
        at(50, "stop_sweeps", lasts=12 * DAYS), at(51, "dispute"), webhooks="lost"
    ),
    "a chargeback meets the activation": outline(
        inside("ACTIVATE dynamodb TransactWriteItems *", "dispute")
    ),
    "a note that waited out a pause lands late": outline(
        at(30, "pause_money", lasts=0.25),
        at(30, "dispute", PART),
        faults=(Fault("stripe_500_late", "SETTLE stripe POST /v1/credit_notes", 1, 200),),
    ),
    "a chargeback is won in part, and then adjusted": outline(
        at(50, "dispute"), at(52, "partly_win", PART), at(53, "adjust_exchange"), at(54, "win")
    ),
}
