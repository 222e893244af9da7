"""P3 and P6: nothing that was known when a table was lost goes backwards."""

import json
from collections.abc import Iterator

from spotlight_sandbox.promises.decisions.story_world import PROMPTLY, StoryWorld, from_unix
from spotlight_sandbox.promises.dispute_money import withdrawals
from spotlight_sandbox.promises.lasting_facts import lasting_facts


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
        # The restore leaves jobs, which may have begun to change these.
        may_change = any(part in address for part in ("settlement#", "cases ", "migrated_until"))
        if after.get(address) != data and not may_change:
            yield f"{address} was {data}, and after the restore it is {after.get(address)}"
