"""Playing seeds on a mutant. Each call needs a process that has not imported the product yet."""

import shutil
import signal
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from mutation import PACKAGES, PRODUCT, Mutant

# A run takes under a second, and the longest that the explorer allows about a minute.
_MAX_SECONDS_A_RUN = 120


class _Hangs(BaseException):
    pass


def first_catch(mutant: Mutant, seeds: Iterable[int]) -> tuple[int, str] | None:
    """The first seed that breaks a promise, and how."""
    with tempfile.TemporaryDirectory() as folder:
        path = shutil.copytree(PRODUCT / "spotlight", Path(folder) / "spotlight") / mutant.file
        path.write_bytes(mutant.applied_to(path.read_bytes()))
        shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)
        sys.path.insert(0, folder)
        signal.signal(signal.SIGVTALRM, _interrupt)
        return next(((seed, broken) for seed in seeds if (broken := _play(seed))), None)


def _play(seed: int) -> str | None:
    signal.setitimer(signal.ITIMER_VIRTUAL, _MAX_SECONDS_A_RUN)
    try:
        from spotlight_sandbox.explorer import generate, play

        return next(iter(play(generate(seed)).violations), None)
    except (Exception, _Hangs) as error:
        return f"the run failed: {error!r}"


def _interrupt(*_details):
    raise _Hangs


def lines_reached(seeds: Iterable[int]) -> dict[int, set[tuple[str, int]]]:
    """By seed, on the product as it is. Fails if a seed breaks a promise without any mutant."""
    from spotlight_sandbox.explorer import generate, play

    root = f"{PRODUCT / 'spotlight'}/"
    folders, reached = tuple(root + name for name in PACKAGES), {}

    def on_line(frame, _event, _argument):
        lines.add((frame.f_code.co_filename.removeprefix(root), frame.f_lineno))
        return on_line

    for seed in seeds:
        lines = reached[seed] = set()
        sys.settrace(
            lambda frame, *_: on_line if frame.f_code.co_filename.startswith(folders) else None
        )
        violations = play(generate(seed)).violations
        sys.settrace(None)
        assert not violations, f"seed {seed} fails without a mutant: {violations[0]}"
    return reached
