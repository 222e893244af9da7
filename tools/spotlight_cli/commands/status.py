"""`spotlight status`: whether all is well. It reads two days and what is open, never history."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import typer

from spotlight.adapters.dynamodb import keys
from spotlight.domain.auction_report import stalled_since
from spotlight.domain.calendar import DAY, slot_start, utc_now
from spotlight.domain.cursor import Cursor
from spotlight.domain.errors import NotFound
from spotlight.domain.jobs import Job
from spotlight.domain.messages import advice_on
from spotlight.domain.pause import Paused
from spotlight.services import dispute_reports, reports
from spotlight.services.dispute_reports import Deadline
from spotlight.services.handover import is_cancelled
from spotlight.wiring import Wiring
from spotlight_cli.case_output import case_as_json
from spotlight_cli.connection import Env, EnvFile, connect
from spotlight_cli.outlook import Outlook, read_outlook
from spotlight_cli.terminal import AsJson, say, say_fields, say_json, when, who

app = typer.Typer(add_completion=False)

# The same patience as the alarms have.
_SWEEP_SILENCE = timedelta(minutes=45)
_HANDOVER_DELAY = timedelta(hours=2)
# A step takes seconds, so by now it has been retried several times.
_LONGEST_STEP = timedelta(minutes=10)


@dataclass(frozen=True)
class Concern:
    what: str
    command: str


@app.command()
def status(as_json: AsJson = False, env: Env = None, env_file: EnvFile = None) -> None:
    """Show today's and tomorrow's ad, the sagas, the cases, the disputes and the sweep.

    Exits 1 if something needs a person.
    """
    with connect(env, env_file) as system:
        wiring, now = system.wiring, utc_now()
        today, tomorrow = (read_outlook(wiring, now.date() + days * DAY) for days in (0, 1))
        jobs, cases = wiring.jobs.pending(), wiring.cases.open_cases()
        sagas = list(_sagas(wiring, jobs))
        failing = [job for job in jobs if job.failing_since]
        cursor, paused = wiring.store.get(keys.cursor()), wiring.pause.current()
        swept_at = cursor.swept_at if cursor else None
        deadlines = dispute_reports.read_deadlines(wiring, jobs)
        with_a_case = {case.details.subject for case in cases}
        unreported = [job for job in failing if not {job.id, job.subject} & with_a_case]
        concerns = [
            *(Concern(*advice_on(case.details)[::2]) for case in cases),
            *(() if paused else _stalled_sales(wiring, jobs, now)),
            *_concerns(tomorrow, unreported, cursor, paused, now),
        ]
        concerns = [Concern(each.what, system.here(each.command)) for each in concerns]
        if as_json:
            say_json(
                {"env": system.env, "now": now, "today": today, "tomorrow": tomorrow}
                | {"sagas": sagas, "failing_work": [job.id for job in failing]}
                | {"cases": [case_as_json(system, case) for case in cases]}
                | {"next_deadline": deadlines[0]._asdict() if deadlines else None}
                | {"last_sweep": swept_at, "paused": paused, "needs_a_person": concerns}
            )
        else:
            running = [f"{saga['saga_id']} is {saga['status']}" for saga in sagas]
            stuck = [f"{job.id}, since {when(job.failing_since or now)}" for job in failing]
            say_fields(
                [
                    ("Environment", f"{system.env}, {when(now)}"),
                    ("Today", str(today)),
                    ("Tomorrow", str(tomorrow)),
                    *_labelled("Sagas", running or ["none running"]),
                    *_labelled("Failing", stuck),
                    *_labelled("Open cases", [case.id for case in cases] or ["none"]),
                    ("Disputes", _deadlines_in_words(deadlines)),
                    ("Last sweep", when(swept_at) if swept_at else "never"),
                ]
            )
            _say_verdict(concerns)
    raise typer.Exit(1 if concerns else 0)


def _sagas(wiring: Wiring, jobs: list[Job]) -> Iterator[dict[str, str]]:
    for execution in (job.execution for job in jobs if job.execution):
        state, auction_id = wiring.step_functions.status(execution), execution.auction_id
        # A cancelled auction's saga sleeps on until its day, and then only ends.
        is_idle = state == "RUNNING" and auction_id and is_cancelled(wiring, auction_id)
        if state != "SUCCEEDED" and not is_idle:
            names = {"saga_id": execution.saga_id, "execution": execution.name}
            yield names | {"status": state or "STARTING"}


def _concerns(
    tomorrow: Outlook,
    failing: list[Job],
    cursor: Cursor | None,
    paused: Paused | None,
    now: datetime,
) -> Iterator[Concern]:
    if paused:
        what = f"Money is paused since {when(paused.since)}, by {who(paused.by)}: {paused.reason}"
        yield Concern(what, "spotlight money resume --reason TEXT")
    if cursor is None or now - cursor.swept_at > _SWEEP_SILENCE:
        since = f"since {when(cursor.swept_at)}" if cursor else "yet"
        yield Concern(f"No sweep has read Stripe's events {since}.", "spotlight doctor")
    elif now - cursor.read_until > _SWEEP_SILENCE:
        what = f"The sweep has a backlog of Stripe's events, from {when(cursor.read_until)} on."
        yield Concern(what, "spotlight status")
    elif now >= cursor.comparison_due_at + DAY:
        due_at = when(cursor.comparison_due_at)
        what = f"The sweep has not finished the comparison with Stripe that was due {due_at}."
        yield Concern(what, "spotlight status")
    if tomorrow.auction_id is None and now - slot_start(now.date()) > _HANDOVER_DELAY:
        what = f"No auction has been handed over for {tomorrow.day}."
        yield Concern(what, "spotlight auction submit FILE")
    for job in failing:
        if job.is_overdue(now):
            yield Concern(f"{job.id} keeps failing.", f"spotlight saga restart {job.id}")


def _stalled_sales(wiring: Wiring, jobs: list[Job], now: datetime) -> Iterator[Concern]:
    """A saga that retries a step is still running, and opens no case for hours."""
    watched = {job.execution.auction_id for job in jobs if job.execution}
    for auction_id in sorted(filter(None, watched)):
        try:
            records = reports.read_records(wiring, auction_id)
        except NotFound:
            continue  # The ledger has lost it. Its saga then fails, and gets a case.
        since = stalled_since(records, now)
        if since and now - since > _LONGEST_STEP:
            yield Concern(
                f"The sale of {records.auction.day} has not moved since {when(since)}. Stripe or"
                " another service may be down. It goes on by itself once that is back.",
                "spotlight doctor",
            )


def _deadlines_in_words(deadlines: list[Deadline]) -> str:
    if not deadlines:
        return "none needs an answer"
    first = f"{deadlines[0].dispute_id} awaits an answer by {when(deadlines[0].due_by)}"
    return f"{first}, and {len(deadlines) - 1} more after it" if deadlines[1:] else first


def _labelled(label: str, values: list[str]) -> list[tuple[str, str]]:
    return [("" if row else label, value) for row, value in enumerate(values)]


def _say_verdict(concerns: list[Concern]) -> None:
    say()
    say(*(("Needs a person:", "bold red") if concerns else ("All is well.", "green")))
    for concern in concerns:
        say(f"  {concern.what}")
        say(f"    {concern.command}", "cyan")
