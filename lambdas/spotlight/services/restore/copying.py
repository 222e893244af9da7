"""Merging restored copies into the live tables. DynamoDB restores only into a new table."""

from functools import partial
from typing import Any

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.backups import readable, replace_damaged
from spotlight.adapters.dynamodb.items import Item, indexed, to_item
from spotlight.adapters.dynamodb.keys import Key
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain import audit
from spotlight.domain.audit import AuditEvent
from spotlight.domain.calendar import utc_now
from spotlight.domain.cases import Case
from spotlight.domain.slot import Revocation, SpotlightRow
from spotlight.services.restore import repayments, rows, trail
from spotlight.services.restore.rules import RULES, kind_of, known_items, known_pages
from spotlight.services.restore.run import RestoreRun


def replace_unreadable(run: RestoreRun) -> None:
    """Under --overwrite by the copy's item, or by nothing. Any other is reported."""
    store = run.wiring.store
    for table in store.tables:
        for key, item in known_items(store, table):
            if readable(key, item) is not None:
                continue
            if key.pk not in run.overwrite:
                run.report.unreadable.add(f"{key.pk} {key.sk}")
                continue
            if key.pk.startswith(prefix := keys.auction("").pk):
                atomically(store, partial(run.note_loss, auction_id=key.pk.removeprefix(prefix)))
            replace_damaged(store, key, stand_in := _stand_in(run, key))
            run.report.copied[table] += stand_in is not None
            run.report.remarks.add(
                f"{key.pk} {key.sk} was unreadable, and is {'replaced' if stand_in else 'removed'}."
            )


def _stand_in(run: RestoreRun, key: Key[Any]) -> Item | None:
    item = run.copies.read(key) if key.table in run.copies.tables else None
    if item and (saved := readable(key, item)) is not None:
        return None if _is_derived(key, saved) else indexed(item)
    if key.holds is Revocation:
        # Its key alone says what matters.
        creative_id = key.pk.partition("#")[2]
        return to_item(key, Revocation(creative_id, utc_now(), audit.RESTORE, "it was unreadable"))
    return None


def merge_copies(run: RestoreRun) -> None:
    for turn in sorted({rule.turn for rule in RULES.values()}):
        tables = {rule.key.table for rule in RULES.values() if rule.turn == turn}
        for table in sorted(tables & run.copies.tables.keys()):
            for page in known_pages(run.copies, table):
                due = {key: item for key, item in page.items() if RULES[kind_of(key)].turn == turn}
                live = Snapshot(run.wiring.store)
                live.prefetch(*due)
                for key, item in due.items():
                    if (live.reads.get(key) or {}).get("data") != item.get("data", ""):
                        _merge_item(run, key, item)


def _merge_item(run: RestoreRun, key: Key[Any], item: Item) -> None:
    if (saved := readable(key, item)) is None:
        run.report.remarks.add(f"{key.pk} {key.sk} is unreadable in the copy, and is left out.")
        return

    def decide(tx: Transaction) -> tuple[bool, bool]:
        match saved:
            case Case():
                trail.keep_case(tx, saved)
            case Revocation():
                rows.keep_revocation(tx, saved)
            case AuditEvent(details=audit.Repaid()):
                repayments.keep_repayment(run.wiring, tx, saved)
            case _ if not _is_derived(key, saved):
                is_kept = _merge(run, tx, key, item, saved)
                return bool(tx.writes), is_kept
        return bool(tx.writes), False

    is_copied, differs = atomically(run.wiring.store, decide)
    run.report.copied[key.table] += is_copied
    if differs:
        run.report.differing.add(f"{key.pk} {key.sk}")


def _merge(run: RestoreRun, tx: Transaction, key: Key[Any], item: Item, saved: Any) -> bool:
    """Says whether --overwrite would have made a difference."""
    live = tx.get(key)
    merged = repaired = saved
    if live is not None:
        rule, can_repair = RULES[kind_of(key)], not _names_an_auction(tx, key, live)
        merged = rule.merged(live, saved, overwrite=can_repair and key.pk in run.overwrite)
        repaired = rule.merged(live, saved, overwrite=can_repair)
    if merged != live:
        # The copy's own item also has its expiry, and any field that this release does not know.
        tx.writes[key] = indexed(item) if merged == saved else to_item(key, merged)
        if isinstance(saved, AuditEvent) and isinstance(saved.details, audit.HandedOver):
            run.note_loss(tx, saved.auction_id)
    return bool(merged != repaired)


def _is_derived(key: Key[Any], saved: object) -> bool:
    """An ad goes up only once Stripe has been asked, and a case is listed only with its record."""
    is_ad = isinstance(saved, SpotlightRow) and saved.creative is not None
    return is_ad or kind_of(key) == kind_of(keys.open_case())


def _names_an_auction(tx: Transaction, key: Key[Any], live: Any) -> bool:
    """A day that has been sold again since is no damage."""
    if kind_of(key) != kind_of(keys.auction_of_day()):
        return False
    auction = tx.get(keys.auction(live))
    return auction is not None and keys.auction_of_day(auction.day) == key
