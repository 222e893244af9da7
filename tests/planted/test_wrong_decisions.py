"""Each check of a decision fires by itself, on an outline that the real product passes."""

import pytest
from planting import Bug, planted
from wrong_decisions import MISTAKES

from spotlight_sandbox.explorer import play
from spotlight_sandbox.explorer.outlines import OUTLINES
from spotlight_sandbox.promises import checker
from spotlight_sandbox.promises.decisions import guards

GROUPS = [each for each in vars(guards).items() if each[0].isupper()]
CHECKS = {check.__name__ for _, group in GROUPS for checks in group.values() for check in checks}


def test_every_check_has_a_mistake():
    assert MISTAKES.keys() == CHECKS


@pytest.mark.parametrize("name", MISTAKES)
def test_the_check_fires(name, monkeypatch):
    outline, edits = MISTAKES[name]
    for others in ("ALWAYS", "AT_REST", "IN_A_LULL"):
        monkeypatch.setattr(checker, others, {})
    for group_name, group in GROUPS:
        alone = {
            p: [each for each in checks if each.__name__ == name] for p, checks in group.items()
        }
        monkeypatch.setattr(guards, group_name, alone)
    with planted(Bug(name, "", "", "", edits)):
        assert play(OUTLINES[outline]).violations
