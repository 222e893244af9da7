"""What we hold about one advertiser. Nothing here writes."""

from dataclasses import dataclass, replace
from itertools import starmap

from spotlight.adapters.dynamodb import keys, user_index
from spotlight.adapters.dynamodb.items import BID_PAGES
from spotlight.adapters.dynamodb.partition import Partition
from spotlight.adapters.dynamodb.store import Snapshot, Store
from spotlight.domain import audit
from spotlight.domain.advertiser import SavedCard, Strike, Verification
from spotlight.domain.auction import Auction, SealedBid
from spotlight.domain.auction_report import BidderReport, report_on
from spotlight.domain.audit import AuditDetails, AuditEvent, of_kind
from spotlight.domain.calendar import utc_now
from spotlight.domain.cases import Case
from spotlight.domain.dispute import CLOSED_STATUSES
from spotlight.domain.documents import ArchiveReceipt
from spotlight.domain.errors import require
from spotlight.domain.sale import Sale
from spotlight.domain.slot import Revocation, Slot
from spotlight.services import reports, strikes
from spotlight.wiring import Wiring


@dataclass(frozen=True)
class SaleHistory:
    report: BidderReport
    sale: Sale
    currency: str
    events: list[AuditEvent[AuditDetails]]
    documents: list[ArchiveReceipt]
    cases: list[Case]

    def replaced_number(self, invoice_id: str) -> str | None:
        """That invoice's number, if it was the sale's own until a revision took its place."""
        issued = {e.invoice_id: e.details.number for e in of_kind(self.events, audit.Invoiced)}
        return None if invoice_id == self.sale.invoice_id else issued.get(invoice_id)

    @property
    def open_dispute_ids(self) -> list[str]:
        latest = {
            e.details.dispute_id: e.details.status
            for e in of_kind(self.events, audit.DisputeChanged)
        }
        return [id_ for id_, status in latest.items() if status not in CLOSED_STATUSES]


@dataclass(frozen=True)
class StoredBid:
    auction: Auction
    rank: int
    bid: SealedBid
    is_cancelled: bool


@dataclass(frozen=True)
class PersonalData:
    """Beyond their sales: what they bid without being invoiced, and what Stripe has told us."""

    sales: list[SaleHistory]
    bids: list[StoredBid]
    skips: list[AuditEvent[audit.Skipped]]
    creative_ids: list[str]
    revocations: list[Revocation]
    strikes: tuple[Strike, ...]
    # By the user id or the Stripe customer that each is filed under.
    verifications: dict[str, Verification]
    saved_cards: dict[str, tuple[SavedCard, ...]]


def read_sales(wiring: Wiring, user_id: str) -> list[SaleHistory]:
    """Oldest first, at a cost that depends only on this user's own sales."""
    auction_ids = wiring.store.list(keys.user_sale(user_id))
    return [read_sale_history(wiring, auction_id, user_id) for auction_id in auction_ids]


def read_sales_of_creative(wiring: Wiring, user_id: str, creative_id: str) -> list[Sale]:
    """Oldest first and without their histories, so a hundred take one request."""
    reader = Snapshot(wiring.store)
    wanted = [keys.sale(id_, user_id) for id_ in wiring.store.list(keys.user_sale(user_id))]
    reader.prefetch(*wanted)
    return [sale for sale in map(reader.require, wanted) if sale.bid.creative.id == creative_id]


def read_sale_history(wiring: Wiring, auction_id: str, user_id: str) -> SaleHistory:
    reader = Partition(wiring.store, keys.auction(auction_id))
    records = reports.records_in(reader, auction_id)
    (bidder,) = (
        b for b in report_on(records, utc_now()).bidders if b.user_id == user_id and b.sale
    )
    sale = require(bidder.sale, "sale")
    events = [event for event in records.trail if event.user_id == user_id]
    replacement_ids = (event.subject for event in of_kind(events, audit.Reissued))
    invoice_ids = {sale.invoice_id, *sale.other_invoice_ids, *replacement_ids}
    receipts = reader.starting_with(keys.archived(auction_id))
    documents = [each for each in receipts if each.document.invoice_id in invoice_ids]
    case_ids = dict.fromkeys(e.details.case_id for e in of_kind(records.trail, audit.CaseOpened))
    # Release 0.1.0 stored a case without its advertiser.
    dispute_ids = (e.details.dispute_id for e in of_kind(events, audit.DisputeChanged))
    subjects = {*invoice_ids, *dispute_ids}
    reader.prefetch(*map(keys.case, case_ids))
    cases = [
        case
        for case in map(reader.require, map(keys.case, case_ids))
        if case.details.user_id == user_id or {case.details.subject, case.details.detail} & subjects
    ]
    documents.sort(key=lambda each: (each.document.issued_at, each.key))
    return SaleHistory(bidder, sale, records.auction.currency, events, documents, cases)


def read_personal_data(wiring: Wiring, user_id: str) -> PersonalData:
    store, histories = wiring.store, read_sales(wiring, user_id)
    bids, filed = _read_bids(store, user_id), user_index.addresses_under(store, user_id)
    skip_keys = [replace(keys.audit_event(""), pk=pk, sk=sk) for pk, sk in filed if sk != "owner"]
    ids = [pk.partition("#")[2] for pk, sk in filed if sk == "owner"]
    reader = Snapshot(store)
    reader.prefetch(*skip_keys, *map(keys.creative_owner, ids), *map(keys.revocation, ids))
    skips = of_kind(filter(None, map(reader.get, skip_keys)), audit.Skipped)
    creative_ids = [id_ for id_ in ids if reader.get(keys.creative_owner(id_)) == user_id]
    placed = [*(each.sale.bid for each in histories), *(each.bid for each in bids)]
    customer_ids = sorted({bid.stripe_customer_id for bid in placed})
    return PersonalData(
        sales=histories,
        bids=sorted(bids, key=lambda each: each.auction.day),
        skips=sorted(skips, key=lambda each: each.at),
        creative_ids=creative_ids,
        revocations=list(filter(None, map(reader.get, map(keys.revocation, creative_ids)))),
        strikes=strikes.standing_of(wiring, user_id).strikes,
        verifications={
            id_: found
            for id_ in (user_id, *customer_ids)
            if (found := store.get(keys.verification(id_)))
        },
        saved_cards={
            id_: cards for id_ in customer_ids if (cards := store.get(keys.saved_cards(id_)))
        },
    )


def _read_bids(store: Store, user_id: str) -> list[StoredBid]:
    """Reads every page of bids. Pages expire, so their number does not grow with history."""
    pages = [
        (pk.partition("#")[2], int(sk.partition("#")[2]) * keys.BIDS_PER_PAGE + 1)
        for pk, sk in user_index.addresses_under(store, BID_PAGES)
    ]
    reader = Snapshot(store)
    reader.prefetch(*starmap(keys.bid_page, pages))
    found = [
        (auction_id, rank, bid)
        for auction_id, first in pages
        for rank, bid in enumerate(reader.get(keys.bid_page(auction_id, first)) or (), first)
        if bid.user_id == user_id
    ]
    reader.prefetch(*(key(id_) for id_, _, _ in found for key in (keys.auction, keys.slot)))
    return [
        StoredBid(
            reader.require(keys.auction(auction_id)),
            rank,
            bid,
            is_cancelled=(reader.get(keys.slot(auction_id)) or Slot()).cancelled_at is not None,
        )
        for auction_id, rank, bid in found
    ]
