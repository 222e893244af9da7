"""Notices: mails to the operator that need no closing."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from spotlight.domain.amounts import money
from spotlight.domain.auction_report import AuctionReport
from spotlight.domain.calendar import slot_start
from spotlight.domain.contesting import NOTHING_TO_CONTEST, AdRun, DisputedSale

REMINDER_LEAD = timedelta(days=3)

_AD_RUNS = {
    AdRun.WHOLE_DAY: "The ad ran for its whole day.",
    AdRun.IN_PART: "The ad ran for part of its day.",
    AdRun.LIVE_NOW: "The ad is running now.",
    AdRun.NOT_YET: "The ad has not run yet.",
    AdRun.NEVER: "The ad never ran.",
}


class Notice(NamedTuple):
    """`commands` are shown after the text, each with the words that lead to it."""

    title: str
    text: str
    commands: tuple[tuple[str, str], ...] = ()


def ad_run_in_words(ad_run: AdRun) -> str:
    return _AD_RUNS[ad_run]


def chargeback_notice(disputed: DisputedSale, *, is_reminder: bool) -> Notice:
    dispute, sale = disputed.dispute, disputed.sale
    amount = money(dispute.amount_cents, dispute.currency)
    deadline = f"{dispute.due_by:%Y-%m-%d %H:%M} UTC" if dispute.due_by else "none"
    ad_run = "" if disputed.has_nothing_to_contest else f" {ad_run_in_words(disputed.ad_run)}"
    lines = [
        f"{sale.user_id} has charged back {amount} of invoice"
        f" {sale.invoice_number or sale.invoice_id}.{ad_run}",
        "",
        f"Dispute: {dispute.id}",
        f"Reason: {dispute.reason}",
        f"Deadline: {deadline}",
        "",
        disputed.objection or _if_nobody_answers(disputed),
    ]
    contest = "To see our evidence and contest it:", f"spotlight dispute contest {dispute.id}"
    accept = "To give it up now:", f"spotlight dispute accept {dispute.id}"
    commands = {None: (contest, accept), NOTHING_TO_CONTEST: (accept,)}.get(disputed.objection, ())
    title = (
        f"answer the chargeback of {amount} by {deadline}"
        if is_reminder
        else f"chargeback of {amount}"
    )
    return Notice(title, "\n".join(lines), commands)


def house_ad_notice(report: AuctionReport, now: datetime) -> Notice:
    auction = report.auction
    lines = [f"{auction.day} had bids, and gets the house ad.", "", *_bidders_in_words(report)]
    title = f"house ad on {auction.day}"
    if now >= slot_start(auction.day):
        lines += ["", "The day has begun, so it is too late to sell it again."]
        return Notice(title, "\n".join(lines))
    cancel = f"spotlight auction cancel {auction.auction_id} --reason TEXT"
    commands = (
        ("To sell the day again, cancel this auction before the day begins (UTC):", cancel),
        ("Then hand over an auction with a new id:", "spotlight auction submit FILE"),
    )
    return Notice(title, "\n".join(lines), commands)


def _if_nobody_answers(disputed: DisputedSale) -> str:
    if disputed.dispute.may_be_answered_for_us and disputed.ad_run is not AdRun.NEVER:
        return "If you do nothing, Stripe's Smart Disputes may answer, for a share of a win."
    return "If you do nothing, the money is lost at the deadline."


def _bidders_in_words(report: AuctionReport) -> Iterator[str]:
    for bidder in report.bidders:
        why = bidder.reason.text if bidder.reason else bidder.outcome.replace("_", " ")
        yield f"  {bidder.user_id}: {why}"
    if left := report.auction.bidder_count - len(report.bidders):
        yield f"  Bidders whose turn did not come: {left}"
