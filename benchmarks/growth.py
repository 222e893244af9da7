"""What history costs: the sweep and the commands after a day, a year and ten years."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from functools import partial
from typing import Any
from unittest.mock import patch

from benchmarks.decade import copy_into_earlier_years
from benchmarks.figures import Figure
from benchmarks.operations import LARGE, SMALL, measure_on
from benchmarks.served import time_command_on
from spotlight.adapters.dynamodb.transaction import atomically
from spotlight.domain.calendar import DAY, HOUR
from spotlight_sandbox.history import fill
from spotlight_sandbox.runtime.traffic import Call
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.server.serving import Server, open_server

_START = datetime(2026, 12, 31, tzinfo=UTC)
_LAST_DAY = date(2027, 12, 31)
_SWEEP_EVERY = 14 * DAY
_MAX_SWEEPS_TO_DRAIN = 40
_FINDINGS = (0, 1)


def measure() -> Iterator[Figure]:
    with open_server(19, start=_START) as server, _hurried(server.box):
        fill(server.box, 1)
        yield from measure_on(server, SMALL)
    with open_server(19, start=_START) as server, _hurried(server.box):
        box = server.box
        fill(box, 1)
        after_a_day = idle_sweep_reads(box)
        yield Figure("sweep_reads_1d", after_a_day)
        fill(box, (_LAST_DAY - box.now.date()).days, seed=1, abroad=True)
        yield from _commands(server, "1y")
        young = _books_requests(server, f"{_LAST_DAY:%Y-%m}")
        copy_into_earlier_years(box, 9)
        gc.freeze()  # Or each collection would walk the whole history.
        yield from _commands(server, "10y")
        old = _books_requests(server, f"{_LAST_DAY:%Y-%m}")
        yield Figure("books_month_requests_10y_vs_1y", old / young, f"{old} against {young}")
        long_ago = _books_requests(server, f"{_LAST_DAY.year - 9}-12")
        yield Figure("books_oldest_month_requests_10y", long_ago, "the same month, nine years back")
        reads = _next_sweep_reads(box)
        cases, work = box.wiring.cases.open_ids(), box.wiring.jobs.pending()
        note = f"{len(cases)} cases that nobody closed, {len(work)} jobs"
        yield Figure("sweep_reads_10y_unattended", reads, note)
        after_ten_years = idle_sweep_reads(box)
        yield Figure("sweep_reads_10y", after_ten_years, f"of {len(box.items('ledger')):,} items")
        yield Figure("sweep_reads_10y_vs_1d", after_ten_years / after_a_day)
        yield from measure_on(server, LARGE)


def idle_sweep_reads(box: Sandbox) -> int:
    """With nothing open: an operator closes the cases, and the watch on each dispute runs out."""
    wiring = box.wiring
    for _ in range(_MAX_SWEEPS_TO_DRAIN):
        reads = _next_sweep_reads(box)
        if not wiring.jobs.pending() and not wiring.cases.open_ids():
            return reads
        for case_id in wiring.cases.open_ids():
            dismiss = partial(wiring.cases.dismiss, case_id=case_id, by="bench", reason="seen")
            atomically(wiring.store, dismiss)
        for dispute in box.stripe.all("dispute"):
            if dispute["status"] == "needs_response":
                box.stripe.lose(dispute["id"])
            elif dispute["status"] == "warning_needs_response":
                box.stripe.close_inquiry(dispute["id"])
        box.advance(_SWEEP_EVERY)
    raise AssertionError(f"work stays open: {wiring.jobs.pending()}")


@contextmanager
def _hurried(box: Sandbox) -> Iterator[None]:
    """The same history in a fraction of the time: no webhook is lost, so few sweeps are needed."""
    schedule = box.system.schedule

    def sweep(now: Callable[[], None] = schedule.sweep_now) -> None:
        now()
        box.at(box.now + _SWEEP_EVERY, sweep)

    sweep()
    box.system.cloud.validate = False
    with patch.object(schedule, "sweep_now", lambda: None):
        yield


def _next_sweep_reads(box: Sandbox) -> int:
    """What a sweep reads when the two before it have left it nothing new."""
    for _ in range(2):
        box.invoke("sweep", {})
        box.advance(HOUR / 4)
    return _sweep_reads(box)


def _sweep_reads(box: Sandbox) -> int:
    """DynamoDB items and Stripe objects. A request that finds nothing counts as one."""
    traffic, reads = box.system.traffic, []

    def count(call: Call, effect: Callable[[], Any]) -> Any:
        reply = effect()
        if call.service == "stripe":
            reads.append(len(reply.json().get("data", [reply])))
        elif call.operation == "BatchGetItem":
            reads.append(sum(len(each["Keys"]) for each in call.params["RequestItems"].values()))
        elif call.service == "dynamodb" and not call.writes:
            reads.append(reply.get("ScannedCount", 1))
        return reply

    usual, traffic.intercept = traffic.intercept, count
    box.invoke("sweep", {})
    traffic.intercept = usual
    return sum(max(1, each) for each in reads)


def _books_requests(server: Server, month: str) -> int:
    return time_command_on(server, "books", month, exit_codes=_FINDINGS).requests


def _commands(server: Server, age: str) -> Iterator[Figure]:
    box = server.box
    box.invoke("sweep", {})
    box.rest()
    month = f"{_LAST_DAY:%Y-%m}"
    documents = f"{len(box.objects('invoices')):,} documents, "
    for key, words, runs, exit_codes, note in (
        ("status", ["status"], 3, _FINDINGS, ""),
        ("books_month", ["books", month], 3, _FINDINGS, ""),
        ("books_year", ["books", month[:4]], 1, _FINDINGS, ""),
        ("archive_verify", ["archive", "verify"], 1, (0,), documents),
    ):
        timing = time_command_on(server, *words, runs=runs, exit_codes=exit_codes)
        note += f"{timing.seconds:.1f} s on the clock, with the sandbox's time"
        yield Figure(f"{key}_{age}_cpu_seconds", timing.cpu_seconds, note)
