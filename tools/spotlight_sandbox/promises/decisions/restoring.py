"""P3 and P6: nothing that was known when a table was lost goes backwards."""

from collections.abc import Iterator

from spotlight_sandbox.promises.decisions.story_world import StoryWorld
from spotlight_sandbox.promises.lasting_facts import lasting_facts


def nothing_known_goes_backwards(world: StoryWorld) -> Iterator[str]:
    if world.story.has_lost_a_table:
        for fact in sorted(world.memory.known_before_the_loss - set(lasting_facts(world.records))):
            yield f"before the restore we knew that {fact}"
