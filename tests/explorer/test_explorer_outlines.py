"""Each outline, with nothing left to chance, still tells the story that it is named for."""

import re

import pytest

from spotlight_sandbox.explorer import generate, play
from spotlight_sandbox.explorer.outlines import OUTLINES

# Some outlines ask for these in order to be refused.
MAY_BE_REFUSED = (
    "hand_over_another cancel erase contest accept goodwill repaid refund_missed reissue"
)


@pytest.mark.sampled(5)
@pytest.mark.parametrize("name", OUTLINES)
def test_all_of_it_happens_and_keeps_the_promises(name):
    story = OUTLINES[name]
    outcome = play(story, with_trace=True)
    events = [line for line in outcome.trace if "EVENT" in line]
    missed = {re.search(r"do=(\w+)", line)[1] for line in events if "did not happen" in line}
    assert outcome.violations == ()
    assert len(events) == len(story.cues) + len(story.auctions)
    assert missed <= set(MAY_BE_REFUSED.split())
    assert bool(outcome.story.faults) == bool(story.faults)


@pytest.mark.parametrize("first", [0, 7_000_077])
def test_any_200_seeds_in_a_row_play_every_outline(first):
    def verbs(cues):
        return [cue.event.do for cue in cues]

    stories = [verbs(generate(seed).cues) for seed in range(first, first + 200)]
    for name, outline in OUTLINES.items():
        assert verbs(outline.cues) in (each[: len(outline.cues)] for each in stories), name
