"""P1 and P9: no saga gives up without cause, though the money would add up if it did."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from spotlight_sandbox.promises.world import World, day_end
from spotlight_sandbox.sandbox import LocalExecution


def no_winner_is_abandoned(world: World) -> Iterator[str]:
    """The sweep would repay them at the slot's end, and so hide the loss."""
    won_at = {
        w["saga_id"]: datetime.fromisoformat(w["won_at"]) for w in world.records.all("WonSlot")
    }
    for execution in world.box.executions():
        saga_id, states = execution.input["saga_id"], [state for _, state in execution.states]
        had_won = saga_id in won_at and won_at[saga_id] < execution.started_at
        is_abandoned = had_won and execution.status == "SUCCEEDED" and "ACTIVATE" not in states
        if is_abandoned and not _is_made_good_by_a_restore(world, execution):
            yield f"{saga_id} had a paid winner, and ended without ACTIVATE"


def _is_made_good_by_a_restore(world: World, ended: LocalExecution) -> bool:
    """It ran while its sale was lost, and was started again unless the day was gone by then."""
    auction_id, restored_at = (
        ended.input["auction_id"],
        world.story.answered_at("restore", "restored"),
    )
    if not (
        restored_at and world.story.was_damaged(ended.started_at, ended.stopped_at or world.now)
    ):
        return False
    own = (
        each for each in world.box.executions() if each.input["saga_id"] == ended.input["saga_id"]
    )
    return (
        any(each.started_at > ended.started_at for each in own)
        or restored_at >= day_end(world.days[auction_id]) - timedelta(hours=1)
        or any(slot["marker"] for slot in world.records.of(auction_id, "Slot"))
    )


def no_saga_stands_down_for_nobody(world: World) -> Iterator[str]:
    for execution in world.box.executions():
        saga_id = execution.input["saga_id"]
        stood_down = (execution.output or {}).get("outcome") == "STOOD_DOWN"
        if stood_down and not world.activations.get(saga_id, {}).get("respawned"):
            yield f"{saga_id} stood down, but no reclaim had taken its place"
