"""P3 and P6: nothing that was known when a table was lost goes backwards."""

import json
from collections.abc import Iterator
from datetime import timedelta

from spotlight_sandbox.promises.decisions.story_world import PROMPTLY, StoryWorld, from_unix
from spotlight_sandbox.promises.dispute_money import withdrawals
from spotlight_sandbox.promises.lasting_facts import lasting_facts
from spotlight_sandbox.promises.world import day_end

_LONG = timedelta(hours=1.5)


def nothing_known_goes_backwards(world: StoryWorld) -> Iterator[str]:
    if world.story.has_lost_a_table:
        for fact in sorted(world.memory.known_before_the_loss - set(lasting_facts(world.records))):
            yield f"before the restore we knew that {fact}"


def no_forbidden_ad_is_served_during_a_restore(world: StoryWorld) -> Iterator[str]:
    """It reads no record, since any of them may be lost or unreadable."""
    story, today = world.story, world.now.date()
    if not (interrupted := story.of("interrupt_restore")):
        return
    since, served = interrupted[0].began_at, world.ask("/spotlight", today).creative
    if served is None or served == world.house_ad:
        return
    if story.surely("revoke", served["id"], story.of("copy_table")[-1].began_at):
        yield f"the revoked creative {served['id']} is served during a restore"
    row = next(each for each in world.box.items("daily") if each["pk"] == f"day#{today}")
    for dispute in world.box.stripe.all("dispute", invoice=json.loads(row["data"])["invoice_id"]):
        if any(from_unix(each["created"]) < since - PROMPTLY for each in withdrawals(dispute)):
            yield f"{served['id']} is served during a restore, though it is charged back"


def a_fresh_copy_brings_every_item_back(world: StoryWorld) -> Iterator[str]:
    before, after = world.memory.items_before_the_loss, world.memory.items_after_the_restore
    if after is None or world.story.has_lost_recent_writes:
        return
    for address, data in before.items():
        # The restore reads disputes afresh, and leaves jobs that may have begun.
        may_change = any(
            part in address for part in ("settlement#", "cases ", "migrated_until", " dispute")
        )
        if after.get(address) != data and not may_change:
            yield f"{address} was {data}, and after the restore it is {after.get(address)}"


def hours_without_a_row_have_their_case(world: StoryWorld) -> Iterator[str]:
    story = world.story
    for loss in (each for each in story.of("lose_table") if "daily" in each.subject):
        began_at = min(each.began_at for each in story.of("restore"))
        copied_at = story.of("copy_table")[-1].began_at
        for live in world.events("live"):
            is_left_alone = not world.event("pulled", "charged_back", invoice_id=live["invoice_id"])
            missed = min(began_at, day_end(live.at.date())) - loss.began_at
            was_up = is_left_alone and live.at < copied_at and "ledger" in loss.subject
            is_told = f"short_served:{live['invoice_id']}" in world.memory.case_amounts
            if was_up and missed > _LONG and len(story.troubles) == 2 and not is_told:
                yield f"the row of {live['day']} was lost for {missed}, and no case opened"
