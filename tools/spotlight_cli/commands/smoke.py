"""`spotlight smoke`: play real auctions in a test environment, and say what that proved."""

import secrets
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from spotlight_cli.connection import Connection, Env, EnvFile, Problem, connect
from spotlight_cli.smoke.findings import Assumption, Part, SmokeFinding, SmokeVerdict
from spotlight_cli.terminal import AsJson, printable, say, say_json, say_table

if TYPE_CHECKING:
    from spotlight_cli.smoke.run import SmokeRun

app = typer.Typer(add_completion=False)

_INTERRUPTED = 130

Timeout = Annotated[
    int, typer.Option(metavar="SECONDS", min=1, max=600, help="How long to wait for each effect.")
]
CleanUp = Annotated[
    str | None,
    typer.Option("--clean-up", metavar="RUN", help="Only clean up after this earlier run."),
]


@app.command()
def smoke(
    env: Env = None,
    env_file: EnvFile = None,
    timeout: Timeout = 180,
    clean_up: CleanUp = None,
    as_json: AsJson = False,
) -> None:
    """Play a sale, a decline, 3-D Secure and a chargeback with Stripe's test cards.

    It uses free days, cancels its auctions afterwards, and refuses a live environment.
    The exit code is 1 if anything is wrong.
    """
    from spotlight_cli.smoke.clean_up import stories_of
    from spotlight_cli.smoke.run import SmokeRun

    with connect(env, env_file) as system:
        _check_may_run(system)
        run_id = secrets.token_hex(4) if clean_up is None else clean_up
        run = SmokeRun(system, run_id, timedelta(seconds=timeout), _tell)
        if clean_up is not None and not stories_of(run):
            raise Problem(f"{system.env} has no auction of a smoke run with the id {clean_up}.")
        _tell(f"Smoke run {run.id} in {system.env}")
        with _sigterm_as_ctrl_c():
            is_interrupted = _play(run, only_clean_up=clean_up is not None)
        parts = [run.findings[part] for part in (Part if clean_up is None else [Part.CLEAN_UP])]
        assumptions = [run.findings[each] for each in Assumption if clean_up is None]
        exit_code = _INTERRUPTED if is_interrupted else int(run.findings.has_wrong)
        is_real = system.wiring.settings.stripe_api_base is None
        if as_json:
            summary = {"run": run.id, "environment": system.env, "passed": exit_code == 0}
            say_json(summary | {"real_stripe": is_real, "parts": parts, "assumptions": assumptions})
        else:
            _show(parts, assumptions)
            if not is_real:
                say()
                say("This environment has a stand-in for Stripe, so this says nothing of Stripe.")
    raise typer.Exit(exit_code)


def _check_may_run(system: Connection) -> None:
    if system.wiring.settings.stripe_mode != "test":
        raise Problem(
            f"{system.env} is a live environment. A smoke run issues invoices and provokes a"
            " chargeback, so run it in one whose stripe_mode is test."
        )
    system.wiring.pause.check()


@contextmanager
def _sigterm_as_ctrl_c() -> Iterator[None]:
    """That is how `timeout` and a cancelled CI job end a command."""
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)


def _play(run: "SmokeRun", *, only_clean_up: bool) -> bool:
    """Returns whether Ctrl-C cut it short."""
    from spotlight_cli.smoke.clean_up import clean_up, clean_up_command
    from spotlight_cli.smoke.script import play_all

    is_interrupted = False
    try:
        if not only_clean_up:
            play_all(run)
    except KeyboardInterrupt:
        is_interrupted = True
        _tell("Interrupted. Please wait for the clean-up.")
    finally:
        try:
            run.play(Part.CLEAN_UP, clean_up)
        except KeyboardInterrupt:
            is_interrupted = True
            remedy = f"Run `{clean_up_command(run)}`."
            run.findings.record(Part.CLEAN_UP, SmokeVerdict.WRONG, "It was interrupted.", remedy)
    return is_interrupted


def _tell(line: str) -> None:
    # Ctrl-C ends a pipe's reader too, and the clean-up must go on without it.
    with suppress(OSError):
        typer.echo(printable(line), err=True)


def _show(parts: list[SmokeFinding], assumptions: list[SmokeFinding]) -> None:
    for heading, findings in (("Part", parts), ("Assumption about Stripe", assumptions)):
        if findings:
            say()
            rows = ((each.verdict.replace("_", " "), _label(each)) for each in findings)
            say_table(("Verdict", heading), rows)
    for each in (*parts, *assumptions):
        if each.verdict is SmokeVerdict.WRONG:
            say()
            say(f"Wrong: {each.what}", "red")
            say(f"  {each.detail}")
            say(f"  -> {each.remedy}")


def _label(finding: SmokeFinding) -> str:
    has_reason = finding.verdict is SmokeVerdict.NOT_TRIED and finding.detail
    return f"{finding.what} ({finding.detail})" if has_reason else finding.what
