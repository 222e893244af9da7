"""The way back from a weekly backup, long after point-in-time recovery and the executions."""

from datetime import timedelta

from restoring import AUCTION, TABLES, Market, back_up, delete, follow_the_runbook, scan

from spotlight.adapters.dynamodb import keys
from spotlight.services import advertisers


def test_a_year_old_backup_brings_back_the_audit_trail_and_the_hashes(box, command):
    market = Market(box)
    market.until(30)
    market.happen("dispute", "ann")
    market.happen("lose", "ann")
    market.until(60)
    records = keys.audit_event(AUCTION), keys.archived(AUCTION)
    trail, receipts = map(box.wiring.store.list, records)
    options = back_up(box)
    delete(box, "ledger", lambda _pk, sk: sk.startswith(("audit#", "archived#")))
    box.system.schedule.sweep_now = lambda: None
    box.advance(timedelta(days=365))
    box.system.executions.by_arn.clear()
    assert list(map(box.wiring.store.list, records)) == [[], []]

    follow_the_runbook(box, command, options)
    assert len(receipts) == 2
    trail_now, receipts_now = map(box.wiring.store.list, records)
    assert ([event for event in trail if event not in trail_now], receipts_now) == ([], receipts)
    assert command(box, "archive", "verify", person="bookkeeper").exit_code == 0
    assert market.refunded() == 0


def test_an_erasure_says_how_long_the_backups_keep_the_data(box, command):
    Market(box).until(60)
    for user, days, live in (("ben", 35, {}), ("cem", 400, {"SPOTLIGHT_BACKUP_DAYS": "400"})):
        result = command(box, "advertiser", "erase", user, "--yes", variables=live)
        assert f"Backups hold what was erased for {days} days" in " ".join(result.output.split())


def test_what_comes_back_from_a_backup_of_the_first_release_is_found_for_its_user(box, command):
    Market(box).until(60)
    before = advertisers.read_personal_data(box.wiring, "ben")
    options, copy = back_up(box), f"{TABLES['ledger']}-copy"
    for item in scan(box, copy):
        if item.pop("indexed_under", None):
            box.client("dynamodb").put_item(TableName=copy, Item=item)
    delete(box, "ledger", lambda _pk, sk: sk.startswith(("bids#", "owner")))
    follow_the_runbook(box, command, options)
    assert (len(before.bids), before.creative_ids) == (1, ["cr-ben"])
    assert advertisers.read_personal_data(box.wiring, "ben") == before
