"""How an auction and an advertiser stand, from our own tables alone. Nothing here writes."""

from collections.abc import Iterable

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.partition import Partition
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.domain import reasons
from spotlight.domain.advertiser import Standing, Verification
from spotlight.domain.auction_report import AuctionRecords, AuctionReport, report_on
from spotlight.domain.calendar import utc_now
from spotlight.domain.errors import NotFound
from spotlight.domain.reasons import Explanation
from spotlight.domain.sale import Sale, SaleStatus
from spotlight.domain.slot import DeliveryStatus, Slot, delivery_status
from spotlight.services import strikes
from spotlight.services.balances import settlement_of
from spotlight.wiring import Wiring


def read_report(wiring: Wiring, auction_id: str) -> AuctionReport:
    return report_on(read_records(wiring, auction_id), utc_now())


def read_records(wiring: Wiring, auction_id: str) -> AuctionRecords:
    return records_in(Partition(wiring.store, keys.auction(auction_id)), auction_id)


def records_in(reader: Partition, auction_id: str) -> AuctionRecords:
    if (auction := reader.get(keys.auction(auction_id))) is None:
        raise NotFound("id", f"no auction has the id {auction_id}")
    slot = reader.get(keys.slot(auction_id)) or Slot()
    stored_sales = reader.starting_with(keys.sale(auction_id))
    trail = sorted(reader.starting_with(keys.audit_event(auction_id)), key=lambda event: event.at)
    obstacles = {
        sale.user_id: obstacle
        for sale in stored_sales
        if sale.status is SaleStatus.WON
        and delivery_status(slot, sale) is DeliveryStatus.UNDECIDED
        and (obstacle := _obstacle(reader, sale))
    }
    return AuctionRecords(auction, slot, stored_sales, trail, obstacles)


def read_months(wiring: Wiring, months: Iterable[str]) -> list[AuctionReport]:
    """Months are YYYY-MM. Cancelled auctions too, in the order of their days."""
    ids = [id_ for month in months for id_ in wiring.store.list(keys.auction_of_day(month))]
    found = [read_report(wiring, auction_id) for auction_id in ids]
    return sorted(found, key=lambda each: (each.auction.day, each.auction.received_at))


def read_standing(wiring: Wiring, user_id: str) -> tuple[Standing, Verification | None]:
    """Also by the Stripe customer of their latest sale, as their next bid would be judged."""
    store = wiring.store
    latest = store.last(keys.user_sale(user_id))
    sale = store.get(keys.sale(latest, user_id)) if latest else None
    customer_id = sale.bid.stripe_customer_id if sale else None
    reported = (store.get(keys.verification(id_)) for id_ in (user_id, customer_id) if id_)
    verification = max(filter(None, reported), key=lambda each: each.recency, default=None)
    return strikes.standing_of(wiring, user_id, customer_id), verification


def _obstacle(reader: Snapshot, sale: Sale) -> Explanation | None:
    if reader.get(keys.revocation(sale.bid.creative.id)):
        return reasons.CREATIVE_REVOKED
    return reasons.REFUNDED if settlement_of(reader, sale).is_fully_repaid else None
