"""The survey's mutants are what they say, and its trial tells a kill from a survivor."""

import ast
import multiprocessing

from mutation import PRODUCT, all_mutants, mutants_of
from trial import first_catch

SOURCE = """
LIMIT = 3

def is_barred(strikes: int = 0, *, lifted) -> bool:
    log(strikes)
    return strikes >= LIMIT and not lifted
"""


def test_each_kind_of_change_is_made():
    found = {(each.kind, each.old, each.new) for each in mutants_of("rule.py", SOURCE)}
    whole = "strikes >= LIMIT and not lifted"
    assert found == {
        ("changed constant", "3", "6"),
        ("changed constant", "0", "1"),
        ("dropped statement", "log(strikes)", "pass"),
        ("dropped statement", f"return {whole}", "pass"),
        ("dropped condition", whole, "(not lifted)"),
        ("dropped condition", whole, "(strikes >= LIMIT)"),
        ("flipped comparison", "strikes >= LIMIT", "(strikes < LIMIT)"),
    }


def test_a_mutant_is_valid_python_and_differs():
    for mutant in all_mutants()[::20]:
        source = (PRODUCT / "spotlight" / mutant.file).read_bytes()
        assert ast.dump(ast.parse(mutant.applied_to(source))) != ast.dump(ast.parse(source))


def test_a_trial_plays_the_mutant_and_not_the_product():
    def mutant(file, old):
        source = (PRODUCT / "spotlight" / file).read_text()
        return next(each for each in mutants_of(file, source) if each.old.startswith(old))

    harmful = mutant("steps/auction_saga.py", "sales.record_win(")
    harmless = mutant("services/stripe_events.py", "reader.prefetch(")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        killed, survived = pool.starmap(first_catch, [(harmful, [0, 1]), (harmless, [0, 1])], 1)
    assert killed[1].startswith("P")
    assert survived is None
