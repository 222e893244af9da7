"""Which ad a day has, or is set to have, for `spotlight status`."""

from dataclasses import dataclass
from datetime import date

from spotlight.adapters.dynamodb import keys
from spotlight.domain.amounts import money
from spotlight.domain.auction import Creative
from spotlight.domain.auction_report import AuctionStatus, BidderOutcome
from spotlight.domain.calendar import slot_start, utc_now
from spotlight.domain.errors import NotFound
from spotlight.services import reports
from spotlight.services.public_ad import paid_creative
from spotlight.wiring import Wiring


@dataclass(frozen=True)
class Outlook:
    """`creative` is the paid ad that is live, or is set to be."""

    day: date
    auction_id: str | None
    state: str
    creative: Creative | None = None
    detail: str = ""

    def __str__(self) -> str:
        ad = f'"{self.creative.headline}" ({self.creative.id})' if self.creative else ""
        about = "; ".join(filter(None, (ad, self.detail)))
        return f"{self.day}  {self.state}" + (f": {about}" if about else "")


def read_outlook(wiring: Wiring, day: date) -> Outlook:
    store = wiring.store
    if (auction_id := store.get(keys.auction_of_day(day))) is None:
        was_cancelled = store.list(keys.cancelled_auction(day))
        why = "its auction was cancelled" if was_cancelled else "no auction was handed over"
        return Outlook(day, None, "house ad", detail=why)
    if live := paid_creative(store, day):
        return Outlook(day, auction_id, "live", live)
    try:
        report = reports.read_report(wiring, auction_id)
    except NotFound:
        return Outlook(day, auction_id, "house ad", detail="the ledger has lost its auction")
    if report.status is AuctionStatus.HOUSE_AD:
        withdrawn = (each for each in report.bidders if each.outcome is BidderOutcome.WITHDRAWN)
        why = "; ".join(f"{each.user_id}: {each.reason.text}" for each in withdrawn if each.reason)
        return Outlook(day, auction_id, "house ad", detail=why)
    pending = (each.sale for each in report.bidders if each.outcome is BidderOutcome.PENDING)
    if (sale := report.winner or next(pending, None)) is None:
        return Outlook(day, auction_id, "collecting")
    sold = "sold, not live yet" if utc_now() >= slot_start(day) else "sold"
    bid = f"{sale.user_id} bid {money(sale.bid.amount_cents, report.auction.currency)}"
    return Outlook(day, auction_id, sold if report.winner else "collecting", sale.bid.creative, bid)
