"""`spotlight sandbox`: serve the whole system locally, and steer it from another shell."""

import json
import os
import shlex
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from spotlight.domain.calendar import timestamp
from spotlight_cli.commands.simulate import sandbox_errors
from spotlight_cli.connection import EnvFile
from spotlight_cli.connection_errors import Problem, one_line_errors
from spotlight_cli.connection_settings import read_env_file
from spotlight_cli.overwriting import check_may_replace
from spotlight_cli.sandbox_remote import RemoteSandbox
from spotlight_cli.terminal import printable
from spotlight_sandbox.scenarios import story

app = typer.Typer(add_completion=False)

_READY = """The sandbox is ready. Ctrl-C stops it.

  HTTP API   {SPOTLIGHT_API_URL}
  AWS, R2    {AWS_ENDPOINT_URL}
  Stripe     {STRIPE_API_BASE}
  Controls   {SPOTLIGHT_SANDBOX_URL}

In another shell:

{load}
  spotlight sandbox handover | curl --json @- $SPOTLIGHT_API_URL/auctions
  spotlight sandbox play dispute --user alice
  spotlight sandbox clock --to slot
  curl $SPOTLIGHT_API_URL/spotlight
"""


@app.callback(invoke_without_command=True)
def serve(
    context: typer.Context,
    env_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write the variables once ready.")
    ] = None,
    tax_percent: Annotated[float, typer.Option(min=0, max=100, help="Added to each bid.")] = 0,
    webhooks: Annotated[str, typer.Option(help=", ".join(story.WEBHOOK_MODES))] = "normal",
    events_url: Annotated[
        str | None, typer.Option(metavar="URL", help="A loopback address to post each event to.")
    ] = None,
) -> None:
    """Serve the HTTP API, AWS and Stripe on loopback ports until stopped."""
    context.obj = env_file
    if context.invoked_subcommand:
        return
    with sandbox_errors():
        if webhooks not in story.WEBHOOK_MODES:
            raise Problem(f"--webhooks must be one of {', '.join(story.WEBHOOK_MODES)}.")
        if env_file and not _can_be_replaced(env_file):
            raise Problem(f"{env_file}: --env-file must name a plain file in an existing folder.")
        if env_file:
            check_may_replace(env_file, b"SPOTLIGHT_SANDBOX_URL=", "a sandbox's file")
        from spotlight_sandbox.server.event_poster import is_loopback_url

        if events_url is not None and not is_loopback_url(events_url):
            raise Problem("--events-url must be on loopback, like http://127.0.0.1:8000/events.")
        signals: list[int] = []
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, _: signals.append(received))
        from spotlight_sandbox.server.serving import open_server

        with (
            open_server(tax_percent, webhooks, events_url=events_url) as server,
            _announced(server.variables, env_file),
        ):
            server.serve(lambda: bool(signals))


def _can_be_replaced(path: Path) -> bool:
    return path.is_file() if path.exists() else path.parent.is_dir()


@contextmanager
def _announced(variables: Mapping[str, str], env_file: Path | None) -> Iterator[None]:
    """The file appears whole or not at all, and goes with the sandbox."""
    lines = [f"{name}={shlex.quote(value)}" for name, value in variables.items()]
    load = "\n".join(f"  export {line}" for line in lines)
    if env_file:
        partial = env_file.with_name(f".{env_file.name}.{os.getpid()}")
        partial.write_text("\n".join(lines) + "\n", "utf-8")
        partial.replace(env_file)
        load = f"  set -a; . {shlex.quote(str(env_file.resolve()))}; set +a"
    try:
        typer.echo(_READY.format(load=load, **variables))
        yield
    finally:
        if env_file:
            env_file.unlink(missing_ok=True)


@contextmanager
def _remote(context: typer.Context, env_file: Path | None) -> Iterator[RemoteSandbox]:
    with one_line_errors():
        path = env_file or context.obj
        variables = read_env_file(path) if path else os.environ
        if "SPOTLIGHT_SANDBOX_URL" not in variables:
            raise Problem("Say which sandbox: give the --env-file that it wrote, or export it.")
        yield RemoteSandbox(variables)


@app.command()
def clock(
    context: typer.Context,
    by: Annotated[str | None, typer.Argument(help="How far to move it: 90s, 2h, 40d.")] = None,
    to: Annotated[str | None, typer.Option(help="A UTC time, or `slot` for the next one.")] = None,
    env_file: EnvFile = None,
) -> None:
    """Show the sandbox's time, or move it forward and run all that falls due."""
    with _remote(context, env_file) as sandbox:
        typer.echo(timestamp(sandbox.move_clock(by, to) if by or to else sandbox.now()))


@app.command()
def play(
    context: typer.Context,
    event: Annotated[str, typer.Argument(help=", ".join(story.VERBS))],
    user: Annotated[str | None, typer.Option(help="The bidder that it happens to.")] = None,
    cents: Annotated[int | None, typer.Option(help="The amount. Default: all of it.")] = None,
    service: Annotated[str | None, typer.Option(help=", ".join(story.SERVICES))] = None,
    lasting: Annotated[str | None, typer.Option("--for", help="An outage's length.")] = None,
    saga: Annotated[str | None, typer.Option(help=", ".join(story.SAGAS))] = None,
    before: Annotated[str | None, typer.Option(help="Wait for a state: main.REFUND.")] = None,
    delay: Annotated[str | None, typer.Option(help="Hold its webhooks back this long.")] = None,
    auction: Annotated[str | None, typer.Option(help="Default: the user's newest.")] = None,
    env_file: EnvFile = None,
) -> None:
    """Make a scenario event happen."""
    keys = {"user": user, "cents": cents, "service": service, "for": lasting, "saga": saga}
    with _remote(context, env_file) as sandbox:
        played = sandbox.play(event, **keys, before=before, delay=delay, auction=auction)
        when = f"will happen before {before}" if before else "happened"
        typer.echo(f"{event} {when} in {played['auction_id']}.")


@app.command()
def handover(
    context: typer.Context,
    bids: Annotated[
        list[str] | None, typer.Argument(metavar="[USER=CENTS]...", help="Default: three bids.")
    ] = None,
    day: Annotated[str | None, typer.Option(help="Default: the next free day.")] = None,
    env_file: EnvFile = None,
) -> None:
    """Print a valid body for POST /auctions. An unknown user becomes a customer who pays."""
    with _remote(context, env_file) as sandbox:
        typer.echo(json.dumps(sandbox.handover(day, bids and [*map(_bid, bids)]), indent=2))


def _bid(text: str) -> dict[str, object]:
    user, _, cents = text.partition("=")
    if not cents.isdecimal():
        raise Problem(f"{text!r} is not a bid; write whole cents, like alice=50000.")
    return {"user": user, "cents": int(cents)}


@app.command()
def customers(context: typer.Context, env_file: EnvFile = None) -> None:
    """List the customers and their creatives, as JSON."""
    with _remote(context, env_file) as sandbox:
        typer.echo(json.dumps(sandbox.ask("GET", "/customers"), indent=2))


@app.command()
def mail(
    context: typer.Context,
    which: Annotated[
        str | None,
        typer.Argument(metavar="[N|last]", help="Print this mail as plain text. The oldest is 1."),
    ] = None,
    env_file: EnvFile = None,
) -> None:
    """List the mail to advertisers and to the operator, oldest first, as JSON. Or read one."""
    with _remote(context, env_file) as sandbox:
        mails = sandbox.mail()
        typer.echo(json.dumps(mails, indent=2) if which is None else _as_text(_pick(mails, which)))


def _pick(mails: list[dict[str, Any]], which: str) -> dict[str, Any]:
    if not mails:
        raise Problem("No mail has been sent yet.")
    named = {str(each["number"]): each for each in mails} | {"last": mails[-1]}
    if which not in named:
        raise Problem(f"There is no mail {which!r}; give a number from 1 to {len(mails)}, or last.")
    return named[which]


def _as_text(sent: Mapping[str, Any]) -> str:
    lines = [f"Date: {sent['at']}", f"To: {sent['to']}", f"Subject: {sent['subject']}"]
    lines += [f"Attachment: {name}" for name in sent["attachments"]]
    return "\n".join(map(printable, [*lines, "", *sent["body"].splitlines()]))


@app.command()
def published(context: typer.Context, env_file: EnvFile = None) -> None:
    """List the events that have been published, oldest first, as JSON."""
    with _remote(context, env_file) as sandbox:
        typer.echo(json.dumps(sandbox.published(), indent=2))


@app.command()
def add_customer(
    context: typer.Context,
    user: str,
    card: Annotated[str, typer.Option(help=", ".join(story.CARDS))] = "pays",
    strikes: Annotated[int, typer.Option(help="Strikes held already.")] = 0,
    credit: Annotated[int, typer.Option(help="Customer credit, in cents.")] = 0,
    debt: Annotated[int, typer.Option(help="A balance owed, in cents.")] = 0,
    country: Annotated[str, typer.Option(help="Of the address, such as FR.")] = "DE",
    vat_id: Annotated[str, typer.Option(help="Such as FR12345678901.")] = "",
    env_file: EnvFile = None,
) -> None:
    """Add a Stripe customer with a card and a creative."""
    values = {"user": user, "card": card, "strikes": strikes, "credit": credit, "debt": debt}
    values |= {"country": country, "vat_id": vat_id}
    with _remote(context, env_file) as sandbox:
        typer.echo(json.dumps(sandbox.ask("POST", "/customers", values), indent=2))


@app.command()
def add_asset(context: typer.Context, key: str, env_file: EnvFile = None) -> None:
    """Put a picture in the creatives bucket, so that a bid with this asset_key is not skipped."""
    with _remote(context, env_file) as sandbox:
        typer.echo(f"Stored {sandbox.ask('POST', '/assets', {'key': key})['key']}.")
