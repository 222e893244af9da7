"""Erasing what no law makes us keep about an advertiser."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.keys import Key
from spotlight.adapters.dynamodb.store import Store
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain import audit
from spotlight.domain.advertiser import Strike
from spotlight.domain.auction import BIDS_KEPT_FOR, Creative, SealedBid
from spotlight.domain.audit import of_kind
from spotlight.domain.calendar import slot_end, timestamp, utc_now
from spotlight.domain.errors import Conflict, require
from spotlight.domain.names import NO_AUCTION
from spotlight.domain.retention import BOOKS, CLAIMS, CONTRACT, Retained
from spotlight.domain.sale import Sale, SaleStatus
from spotlight.services import advertisers, migration, revocation, sales
from spotlight.services.advertisers import PersonalData, StoredBid
from spotlight.wiring import Wiring

T = TypeVar("T")

# Each change touches two items at most, and a transaction holds 100.
_CHANGES_PER_TRANSACTION = 50
# Stands in for an erased bid, so that the other bidders keep their ranks. No user can have this id.
_NOBODY = "@erased"


def obstacles(data: PersonalData) -> list[str]:
    """What must end before anything is erased."""
    now = utc_now()
    days = sorted({each.auction.day for each in data.bids if not each.is_cancelled})
    coming = (day for day in days if now < slot_end(day))
    found = [f"their bid for {day} can still win or is being shown" for day in coming]
    for history in data.sales:
        if not history.sale.is_closed:
            found.append(f"their sale for {history.sale.day} is open")
        found += [f"dispute {id_} is open" for id_ in history.open_dispute_ids]
        found += [f"case {case.id} is open" for case in history.cases if case.is_open]
    return found


def retained(data: PersonalData) -> list[Retained]:
    """What an erasure leaves, by today's date."""
    documents = [each.document for history in data.sales for each in history.documents]
    periods = [
        (
            "Invoices, credit notes, the money records and the audit trail of their sales",
            BOOKS,
            [*(each.issued_at.date() for each in documents), *(h.sale.day for h in data.sales)],
        ),
        (
            "The ads that they paid for, which are no longer public, and the times that they ran",
            CONTRACT,
            [each.sale.day for each in data.sales if _keeps_creative(each.sale)],
        ),
        ("Their strikes", CLAIMS, [s.struck_at.date() for s in data.strikes if _keeps_strike(s)]),
    ]
    return [Retained(what, rule.why, rule.until(max(days))) for what, rule, days in periods if days]


def erase(wiring: Wiring, user_id: str, by: str, reason: str) -> PersonalData:
    """Returns what there was. A repeat is safe, and finishes an erasure that was cut short."""
    migration.migrate_for_a_data_request(wiring)
    data = advertisers.read_personal_data(wiring, user_id)
    if found := obstacles(data):
        raise Conflict(user_id, f"nothing was erased, because {', and '.join(found)}")
    order, subject = audit.Erased(by, reason), f"{user_id}/{timestamp(utc_now())}"
    atomically(
        wiring.store,
        lambda tx: wiring.audit_log.record(tx, NO_AUCTION, subject, order, user_id=user_id),
    )
    _remove(wiring, data, by)
    return data


def repeat_since(wiring: Wiring, since: datetime) -> None:
    """After a restore, whose copies hold what was erased since they were made."""
    for order in wiring.audit_log.events(NO_AUCTION, audit.Erased):
        if order.at >= since:
            migration.migrate_for_a_data_request(wiring)
            data = advertisers.read_personal_data(wiring, require(order.user_id, "user"))
            _remove(wiring, _as_of(data, order.at), order.details.by)


def _as_of(data: PersonalData, at: datetime) -> PersonalData:
    """Without what an advertiser who has come back since has given us anew."""
    bids = [each for each in data.bids if each.auction.received_at <= at]
    earlier = replace(
        data,
        sales=[each for each in data.sales if any(event.at <= at for event in each.events)],
        bids=bids,
        skips=[each for each in data.skips if each.at <= at],
    )
    if bids == data.bids:
        return earlier
    return replace(earlier, creative_ids=[], verifications={}, saved_cards={})


def _remove(wiring: Wiring, data: PersonalData, by: str) -> None:
    store = wiring.store
    in_a_sale = {each.sale.bid.creative.id for each in data.sales}
    unneeded: list[Key[Any]] = [
        *map(keys.verification, data.verifications),
        *map(keys.saved_cards, data.saved_cards),
        *(keys.audit_event(each.auction_id, each.name) for each in data.skips),
        *(keys.creative_owner(id_) for id_ in data.creative_ids if id_ not in in_a_sale),
    ]
    for strike in data.strikes:
        if not _keeps_strike(strike):
            if strike.customer_id:
                unneeded.append(keys.customer_strike(strike.customer_id, strike.invoice_id))
            unneeded.append(keys.strike(strike.user_id, strike.invoice_id))
    _in_batches(store, unneeded, _delete)
    shown = (each.sale for each in data.sales if of_kind(each.events, audit.Live))
    for creative_id in dict.fromkeys(sale.bid.creative.id for sale in shown):
        revocation.revoke(wiring, creative_id, by, "its advertiser was erased")
    expired = [each.sale for each in data.sales if not _keeps_creative(each.sale)]
    _in_batches(store, expired, _blank_creatives)
    # Last, because a bid leads to its Stripe customer, under which the cards are filed.
    _in_batches(store, data.bids, _blank_bids)


def _in_batches(
    store: Store, things: Sequence[T], change: Callable[[Sequence[T], Transaction], None]
) -> None:
    for start in range(0, len(things), _CHANGES_PER_TRANSACTION):
        atomically(store, partial(change, things[start : start + _CHANGES_PER_TRANSACTION]))


def _keeps_creative(sale: Sale) -> bool:
    return sale.status is SaleStatus.WON and utc_now().date() <= CONTRACT.until(sale.day)


def _keeps_strike(strike: Strike) -> bool:
    return utc_now().date() <= CLAIMS.until(strike.struck_at.date())


def _delete(unneeded: Sequence[Key[Any]], tx: Transaction) -> None:
    for key in unneeded:
        tx.delete(key)


def _blank_creatives(expired: Sequence[Sale], tx: Transaction) -> None:
    tx.prefetch(*map(sales.key_of, expired), *(keys.spotlight_row(sale.day) for sale in expired))
    for sale in expired:
        stored = tx.require(sales.key_of(sale))
        blank = Creative(sale.bid.creative.id, "", "", "", "")
        tx.put(sales.key_of(sale), replace(stored, bid=replace(stored.bid, creative=blank)))
        row = tx.get(keys.spotlight_row(sale.day))
        if row and row.creative and row.invoice_id == sale.invoice_id:
            tx.put(keys.spotlight_row(sale.day), replace(row, creative=blank))


def _blank_bids(bids: Sequence[StoredBid], tx: Transaction) -> None:
    by_page = {keys.bid_page(each.auction.auction_id, each.rank): each for each in bids}
    tx.prefetch(*by_page)
    for key, stored in by_page.items():
        auction = stored.auction
        nobody = SealedBid(_NOBODY, "", 0, auction.received_at, Creative("", "", "", "", ""))
        if page := tx.get(key):
            blanked = tuple(nobody if bid.user_id == stored.bid.user_id else bid for bid in page)
            tx.put(key, blanked, slot_end(auction.day) + BIDS_KEPT_FOR)
