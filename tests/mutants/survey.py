"""Draws mutants at random, and prints which of them the explorer kills. See docs/mutants.md."""

import argparse
import multiprocessing
import os
import random
from collections.abc import Iterator

from mutation import Mutant, all_mutants
from trial import first_catch, lines_reached


def draw(count: int, seed: int) -> list[Mutant]:
    return random.Random(seed).sample(all_mutants(), count)


def survey(
    mutants: list[Mutant], runs: int, workers: int
) -> Iterator[tuple[Mutant, int, tuple[int, str] | None]]:
    """Each with the number of runs that reach it, and its first catch."""
    context = multiprocessing.get_context("spawn")
    with context.Pool(workers, maxtasksperchild=1) as pool:
        shares = pool.map(
            lines_reached, [range(first, runs, workers) for first in range(workers)], 1
        )
        reached = dict(sorted(pair for share in shares for pair in share.items()))
        trials = [(mutant, _seeds_that_reach(mutant, reached)) for mutant in mutants]
        for (mutant, seeds), catch in zip(trials, pool.imap(_try, trials), strict=True):
            yield mutant, len(seeds), catch


def _try(trial: tuple[Mutant, list[int]]) -> tuple[int, str] | None:
    return first_catch(*trial)


def _seeds_that_reach(mutant: Mutant, reached: dict[int, set[tuple[str, int]]]) -> list[int]:
    """Any other seed plays exactly as it does without the mutant."""
    if mutant.statement_lines is None:
        return list(reached)
    lines = {(mutant.file, line) for line in mutant.statement_lines}
    return [seed for seed, executed in reached.items() if lines & executed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draw", type=int, default=0, help="the seed of the draw")
    parser.add_argument("--mutants", type=int, default=100)
    parser.add_argument("--runs", type=int, default=200, help="the most that a mutant gets")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    options = parser.parse_args()
    killed = 0
    for mutant, reach, catch in survey(
        draw(options.mutants, options.draw), options.runs, options.workers
    ):
        killed += catch is not None
        verdict = (
            f"killed by seed {catch[0]}: {catch[1]}"
            if catch
            else f"SURVIVED {reach} runs that reach it"
        )
        print(f"{mutant}\n    {verdict}", flush=True)
    print(f"Killed: {killed} of {options.mutants}, drawn from {len(all_mutants()):,}.")


if __name__ == "__main__":
    main()
