"""What we hold about one advertiser. Nothing here writes."""

from dataclasses import dataclass

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.items import to_record
from spotlight.adapters.dynamodb.partition import Partition
from spotlight.adapters.dynamodb.store import Snapshot, Store
from spotlight.domain import audit
from spotlight.domain.advertiser import SavedCard, Strike, Verification
from spotlight.domain.auction import Auction, SealedBid
from spotlight.domain.auction_report import BidderReport, report_on
from spotlight.domain.audit import AuditDetails, AuditEvent, AuditEventType, of_kind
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
    bids: list[StoredBid] = []
    skips: list[AuditEvent[audit.Skipped]] = []
    creative_ids: list[str] = []
    for item in store.items_that_mention(user_id):
        owner, _, id_ = item["pk"]["S"].partition("#")
        kind, _, rest = item["sk"]["S"].partition("#")
        if (owner, kind) == ("auction", "bids"):
            bids += _bids_on_page(store, id_, int(rest), user_id)
        elif (owner, kind, rest) == ("auction", "audit", f"{AuditEventType.SKIPPED}/{user_id}"):
            skips += of_kind([to_record(keys.audit_event(id_), item)], audit.Skipped)
        elif (owner, kind) == ("creative", "owner"):
            creative_ids.append(id_)
    placed = [*(each.sale.bid for each in histories), *(each.bid for each in bids)]
    customer_ids = sorted({bid.stripe_customer_id for bid in placed})
    return PersonalData(
        sales=histories,
        bids=sorted(bids, key=lambda each: each.auction.day),
        skips=sorted(skips, key=lambda each: each.at),
        creative_ids=sorted(creative_ids),
        revocations=list(filter(None, map(store.get, map(keys.revocation, sorted(creative_ids))))),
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


def _bids_on_page(store: Store, auction_id: str, page: int, user_id: str) -> list[StoredBid]:
    is_cancelled = (store.get(keys.slot(auction_id)) or Slot()).cancelled_at is not None
    first_rank = page * keys.BIDS_PER_PAGE + 1
    ranked = enumerate(store.get(keys.bid_page(auction_id, first_rank)) or (), first_rank)
    return [
        StoredBid(store.require(keys.auction(auction_id)), rank, bid, is_cancelled)
        for rank, bid in ranked
        if bid.user_id == user_id
    ]
