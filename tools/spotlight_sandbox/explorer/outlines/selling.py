"""From the handover to the slot."""

from spotlight_sandbox.explorer.outlines.outline import (
    ANN,
    BOB,
    CAT,
    CHALLENGED,
    IN_FLIGHT,
    PART,
    across_midnight,
    at,
    inside,
    outline,
)
from spotlight_sandbox.explorer.story import FIRST_PAYER, Cue, Fault
from spotlight_sandbox.scenarios.story import Bid, Event


def _commits(table: str) -> list[str]:
    """A request comes by a route or by a command."""
    return [f"{caller} dynamodb TransactWriteItems {table}" for caller in ("control", "operator")]


def _twins(state: str) -> tuple[Cue, ...]:
    """An execution is stopped, and then both restarted and redriven."""
    return inside(state, "abort"), at(0.02, "restart"), at(0.02, "redrive")


OUTLINES = {
    "requests against the rules": outline(
        at(1, "ask_the_impossible"),
        at(2, "hand_over_another"),
        at(30, "cancel"),
        at(50, "hand_over"),
        settings=("MAX_BID_CENTS=90000",),
    ),
    "the runners-up become ineligible": outline(
        at(1, "delete_asset", user="bob"),
        at(1, "revoke", user="cat"),
        at(2, "void"),
        bids=(*CHALLENGED, CAT, Bid("dan", 20_000)),
    ),
    "the runner-up is the same customer": outline(
        at(2, "dispute"), bids=(ANN, BOB, CAT), shares_a_customer=True, settings=("STRIKE_LIMIT=1",)
    ),
    "a strike is lifted in time": outline(
        at(1, "lift_strike"), at(2, "void"), bids=(CHALLENGED[0], Bid("bob", 42_000, strikes=3))
    ),
    "nobody can pay": outline(
        at(1, "sell_again"),
        bids=(
            Bid("ann", 50_000, "declines"),
            Bid("bob", 42_000, "missing"),
            Bid("cat", 30_000, "deleted"),
        ),
    ),
    "a window of two hours": outline(
        at(1, "send"),
        bids=(CHALLENGED[0], Bid("bob", 42_000, "challenges")),
        settings=("PAYMENT_WINDOW_HOURS=2",),
    ),
    "the platform sends the mail": outline(
        at(1, "send"),
        at(2, "authenticate"),
        at(30, "refund", PART),
        bids=CHALLENGED,
        settings=("MAIL_FROM=platform",),
    ),
    "the link cannot be mailed": outline(at(0, "outage", service="ses", lasts=13), bids=CHALLENGED),
    "the link goes out late": outline(at(0, "outage", service="ses", lasts=2), bids=CHALLENGED),
    "a payment is stuck and then fails": outline(
        bids=IN_FLIGHT,
        bank_seconds=2.7 * 3600,
        bank_declines=True,
        settings=("PAYMENT_WINDOW_HOURS=1",),
    ),
    "a payment is stuck until the day has begun": outline(
        at(22.5, "dispute"), bids=(ANN, Bid("bob", 42_000, "processing")), bank_seconds=1.8 * 3600
    ),
    "a payment in flight fails, and the link is used": outline(
        at(3, "pay_on_page"), bids=IN_FLIGHT, bank_seconds=600, bank_declines=True
    ),
    "a revocation ends the window": outline(
        at(2, "revoke"), bids=CHALLENGED, quirks=("challenge_code=authentication_required",)
    ),
    "a draft is left when its creative is revoked": outline(
        inside("* stripe POST /v1/invoiceitems", "outage", service="stripe", lasts=0.5),
        at(0.2, "revoke"),
    ),
    "a draft is left when the auction is cancelled": outline(
        inside("* stripe POST */finalize", "outage", service="stripe", lasts=0.5), at(0.2, "cancel")
    ),
    "a cancellation ends the window": outline(at(2, "sell_again"), bids=CHALLENGED),
    "a cancellation meets the payment": outline(inside("* stripe POST */pay", "cancel")),
    "a paid auction is cancelled and sold again": outline(
        at(2, "sell_again"), at(3, "dispute", user=FIRST_PAYER), at(4, "hand_over")
    ),
    "a payment in flight outlasts its auction": outline(
        at(1, "cancel"), bids=IN_FLIGHT, bank_seconds=1.5 * 3600
    ),
    "the winner is revoked before the day": outline(at(2, "revoke"), at(12, "revoke", user="bob")),
    "the winner's file is gone": outline(
        at(2, "delete_asset"), at(26, "fail_refund"), at(28, "take_over")
    ),
    "the ad goes up late": outline(
        at(23.9, "keep_failing", saga="ACTIVATE", lasts=2),
        at(27, "restart"),
        at(30, "refund_missed"),
        at(31, "refund_missed"),
    ),
    "the ad never goes up": outline(
        at(23.9, "keep_failing", saga="ACTIVATE", lasts=2), at(27, "close_case")
    ),
    "the saga cannot void": outline(
        at(0, "keep_failing", saga="CHECK_PAYMENT", lasts=14), at(15, "restart"), bids=CHALLENGED
    ),
    "the saga cannot record its win": outline(
        at(0, "keep_failing", saga="WON_SLOT", lasts=2), at(30, "restart")
    ),
    "two executions make one sale": outline(
        *_twins("NEXT_BIDDER"),
        bids=(Bid("dan", 60_000, strikes=3), Bid("cat", 55_000, "declines"), ANN),
        order="at random",
    ),
    "two executions wait for one payment": outline(
        *_twins("NEXT_BIDDER"), at(2, "revise"), bids=CHALLENGED, order="at random"
    ),
    "another currency is deployed": outline(
        at(11.5, "change_currency", lasts=1.5), bids=CHALLENGED
    ),
    "the archive is down": outline(at(0, "outage", service="r2", lasts=3)),
    "a document cannot be mailed": outline(at(0, "outage", service="ses", lasts=8), at(9, "send")),
    "an advertiser is verified and saves cards": outline(
        at(1, "verify"),
        at(2, "save_card"),
        at(3, "verify_customer", 2),
        at(4, "save_card"),
        at(30, "erase"),
        at(52, "send"),
    ),
    "nobody bids": outline(bids=()),
    "a new card is saved before the turn": outline(
        inside("* stripe POST */finalize", "save_card"), at(2, "save_card")
    ),
    "a revocation crosses midnight": across_midnight("revoke", *_commits("daily_spotlight")),
    "a cancellation crosses midnight": across_midnight("cancel", *_commits("ledger")),
    "two executions keep in step": outline(
        inside("NEXT_BIDDER", "abort"),
        at(0.02, "restart"),
        Cue(Event("redrive"), during="operator stepfunctions StartExecution"),
        bids=(Bid("dan", 60_000, strikes=3), Bid("cat", 55_000, "declines"), *CHALLENGED),
        order="at random",
    ),
    "a revocation meets the activation": outline(
        inside("ACTIVATE dynamodb TransactWriteItems *", "revoke")
    ),
    "Stripe keeps turning a bidder's requests away": outline(
        faults=tuple(
            Fault("stripe_429", site, 1, times=10)
            for site in (
                "INVOICE_FINALIZE stripe POST /v1/invoices",
                "PAY stripe POST /v1/invoices/*/pay",
            )
        )
    ),
}
