"""Rows that are changed, and tables that are down or lost at the worst time."""

from datetime import timedelta

from spotlight_sandbox.explorer.outlines.outline import (
    ANN,
    BOB,
    CAT,
    CHALLENGED,
    DAYS,
    OTHER_PART,
    PART,
    at,
    inside,
    outline,
)
from spotlight_sandbox.explorer.story import FIRST_PAYER

OUTLINES = {
    "the table is down for hours": outline(
        at(27, "outage", service="dynamodb", lasts=1), at(33, "outage", service="dynamodb", lasts=2)
    ),
    "the row is lost while money is paused": outline(
        at(30, "lose_row"), at(30, "pause_money", lasts=0.6)
    ),
    "the row is lost just before a chargeback": outline(at(30, "lose_row"), at(30, "dispute")),
    "the row is lost just before a revocation": outline(at(30, "lose_row"), at(30, "revoke")),
    "a revoked ad is put back": outline(at(28, "revoke"), at(30, "put_ad_up")),
    "a loser's ad replaces the live one": outline(
        at(2, "dispute"), at(30, "put_ad_up", user=FIRST_PAYER)
    ),
    "an ad that never ran is put up": outline(at(23.3, "dispute"), at(30, "put_ad_up")),
    "a restore is under way at midnight": outline(
        at(2, "revoke"), at(23.7, "lose_tables"), interrupts_restore=True
    ),
    "a revocation is lost before midnight": outline(
        at(2, "revoke"),
        at(23.7, "lose_daily", delay=timedelta(minutes=19)),
        interrupts_restore=True,
    ),
    "a chargeback comes while the ledger is lost": outline(
        at(1, "lose_ledger", lasts=29, delay=timedelta(minutes=30)),
        at(30.2, "dispute"),
        interrupts_restore=True,
    ),
    "the row is lost for hours": outline(at(26, "lose_tables", lasts=2, delay=timedelta(hours=2))),
    "a late start and a revocation are lost": outline(
        at(23.9, "keep_failing", saga="ACTIVATE", lasts=2),
        at(1, "lose_all_but_the_trail", lasts=36),
        at(27, "restart"),
        at(30, "revoke"),
    ),
    "a repayment and a takeover are lost": outline(
        at(1, "lose_all_but_the_trail", lasts=9),
        at(2, "dispute", PART),
        at(3, "close_case"),
        at(4, "repaid", OTHER_PART, user=FIRST_PAYER),
        at(12, "win", user=FIRST_PAYER),
    ),
    "a cancellation is lost": outline(at(1, "lose_all_but_the_trail", lasts=9), at(2, "cancel")),
    "a refund of all is lost": outline(at(1, "lose_ledger", lasts=22.8), at(2, "refund")),
    "a copy and a revision are lost": outline(
        at(0.5, "lose_ledger", lasts=4),
        at(1, "revise"),
        at(2, "pay_on_page"),
        at(3, "duplicate"),
        bids=CHALLENGED,
    ),
    "tables are lost months later": outline(
        at(30, "dispute", PART),
        at(31, "lose"),
        at(36 * DAYS, "lose_some_items", lasts=3),
        at(36 * DAYS + 1, "win"),
    ),
    "a reclaim is lost": outline(
        at(1, "lose_tables", lasts=9), at(2, "dispute", PART), at(3, "win", user=FIRST_PAYER)
    ),
    "a pull is lost": outline(at(1, "lose_tables", lasts=32), at(30, "dispute"), at(34, "win")),
    "a late start is lost": outline(
        at(1, "lose_ledger", lasts=28), at(23.9, "outage", service="dynamodb", lasts=1.5)
    ),
    "a transfer is lost": outline(
        at(26, "lose_ledger", lasts=3, delay=timedelta(minutes=5)),
        at(27, "repaid", PART),
        at(29.02, "refund", OTHER_PART),
    ),
    "a replacement and a revocation after the day are lost": outline(
        at(1, "lose_all_but_the_trail", lasts=56),
        at(26, "goodwill", PART),
        at(50, "dispute"),
        at(52, "win"),
        at(53, "reissue"),
        at(54, "lift_strike"),
        at(55, "revoke"),
    ),
    "a replacement is lost with the ledger": outline(
        at(1, "lose_ledger", lasts=54), at(50, "dispute"), at(52, "win"), at(53, "reissue")
    ),
    "a pull is found lost after the day": outline(
        at(1, "lose_ledger", lasts=50), at(30, "dispute", PART)
    ),
    "a showing is lost with its execution unfinished": outline(
        at(1, "lose_ledger", lasts=23.03),
        inside("ACTIVATE dynamodb UpdateItem idempotency", "abort"),
        at(50, "dispute"),
    ),
    "a saga that has no sale yet is lost": outline(
        at(1, "lose_tables", lasts=1.3),
        at(1.9, "keep_failing", saga="NEXT_BIDDER", lasts=0.5),
        at(2, "dispute"),
        at(5, "abort", saga="reclaim"),
    ),
    "a takeover is lost with the ledger": outline(
        at(1, "lose_ledger", lasts=8),
        at(2, "dispute", PART),
        at(3, "close_case"),
        at(12, "win", user=FIRST_PAYER),
    ),
    "a takeover after a failed refund is lost": outline(
        at(1, "lose_ledger", lasts=29),
        at(2, "delete_asset"),
        at(26, "fail_refund"),
        at(27, "close_case"),
    ),
    "a revocation is unreadable": outline(at(1, "garble_daily", lasts=3), at(2, "revoke")),
    "two markers and two strikes are rolled back": outline(
        at(3, "roll_back_tables", lasts=4),
        at(2, "dispute", PART),
        at(4, "dispute", PART),
        at(5, "close_case"),
        at(6, "lift_strike"),
        bids=(ANN, BOB, CAT),
    ),
    "a showing and a pull are rolled back": outline(
        at(25, "roll_back_tables", lasts=9),
        at(1, "verify", 2),
        at(1, "save_card"),
        at(26, "goodwill", PART),
        at(27, "verify"),
        at(27, "save_card"),
        at(30, "revoke"),
    ),
    "a sale is rolled back to its draft": outline(
        inside("* stripe POST /v1/invoiceitems", "roll_back_some_items", lasts=3),
        at(1, "revise"),
        bids=CHALLENGED,
    ),
    "a case is closed after the copy": outline(
        at(1, "fraud_warning"),
        at(1, "repaid", PART),
        at(2, "lose_all_but_the_trail", lasts=3),
        at(3, "close_case"),
        at(4, "revoke"),
        bids=(ANN,),
    ),
    "a sale is unreadable, and its copy is old": outline(
        inside("* stripe POST /v1/invoiceitems", "garble_some_items", lasts=30)
    ),
    "a closed case opens again while its closing is lost": outline(
        at(29, "roll_back_tables", lasts=3, delay=timedelta(minutes=30)),
        at(30, "inquiry"),
        at(31, "close_case"),
    ),
}
