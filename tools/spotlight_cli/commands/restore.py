"""`spotlight restore`: merge restored copies into the live tables, and rebuild what they lack."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from spotlight.services import money_pause
from spotlight.services import restore as restoring
from spotlight.services.restore.run import Findings, RestoreReport
from spotlight_cli.connection import Connection, Env, EnvFile, Problem, connect
from spotlight_cli.lookup import checked_id
from spotlight_cli.terminal import AsJson, Yes, confirm, json_result, say, when

app = typer.Typer(add_completion=False)

_MAX_AGE_YEARS = 10
_MAX_KEY_BYTES = 2048
_HELP = "docs/restore.md#if-it-does-not-finish"

AsOf = Annotated[
    str, typer.Option(metavar="TIME", help="The copies' restore time, as 2027-03-01T09:30:00Z.")
]
Ledger = Annotated[str | None, typer.Option(metavar="TABLE", help="A restored copy of the ledger.")]
Daily = Annotated[
    str | None, typer.Option(metavar="TABLE", help="A restored copy of daily_spotlight.")
]
Overwrite = Annotated[
    list[str] | None,
    typer.Option(metavar="PK", help="Under this partition key, replace the damaged live items."),
]
GiveUp = Annotated[
    list[str] | None,
    typer.Option(metavar="AUCTION", help="Finish without this auction, which no table has."),
]


@app.command()
def restore(
    as_of: AsOf,
    ledger_from: Ledger = None,
    daily_from: Daily = None,
    overwrite: Overwrite = None,
    give_up: GiveUp = None,
    as_json: AsJson = False,
    env: Env = None,
    env_file: EnvFile = None,
    yes: Yes = False,
) -> None:
    """Merge restored copies into the live tables, and rebuild what has happened since.

    It undoes no decision, writes nothing to Stripe and is safe to repeat. Money must be paused.
    """
    with connect(env, env_file) as system, json_result(as_json=as_json, yes=yes) as result:
        since, wiring = _moment(as_of), system.wiring
        if (paused := wiring.pause.current()) is None:
            pause = system.here("spotlight money pause --reason WHY")
            raise Problem(f"Pause first: `{pause}`. See docs/restore.md.")
        since = paused.restore_from(since)
        sources = {"daily": daily_from, "ledger": ledger_from}
        copies = {table: copy for table, copy in sources.items() if copy is not None}
        replaced, given_up, live = overwrite or [], give_up or [], wiring.store.tables
        money_pause.check_covers_last_restore(paused, copies)
        _check_copies(system, copies)
        _check_names(system, copies, replaced, given_up)
        confirm(
            *(f"{live[table]} gets what it lacks from {copy}." for table, copy in copies.items()),
            *(f"Damaged items under {pk} are replaced, or else removed." for pk in replaced),
            *(
                f"{auction_id} is given up, and its money is left to you."
                for auction_id in given_up
            ),
            *(() if copies else ("No copy is named, so no lost item is copied back.",)),
            f"{system.env} catches up with what has happened since {when(since)}.",
            "Until that has finished, money cannot be resumed and no new ad goes up.",
            yes=yes,
        )
        report = restoring.restore(wiring, since, system.operator, copies, replaced, given_up)
        result |= vars(report) | {"copied": {table: report.copied[table] for table in copies}}
        result |= {"new": True, "as_of": since, "is_complete": report.is_complete}
        if report.unreadable.count:
            _say_all("Unreadable items, so nothing was copied back:", report.unreadable)
            say(f"Repeat this with --overwrite and the first word of each line. See {_HELP}.")
            raise typer.Exit(1)
        for table in copies:
            say(f"{live[table]}: items copied back: {report.copied[table]}")
        _say_outcome(report, since)


def _say_outcome(report: RestoreReport, since: datetime) -> None:
    _say_all("Kept though they differ from the copy (see --overwrite):", report.differing)
    say(f"Stripe: invoices checked: {report.invoices}, disputes checked: {report.disputes}")
    _say_all("Note:", report.remarks)
    for auction_id, invoice_ids in report.missing.items():
        unrecorded = ", ".join(invoice_ids) or "its bids"
        say(f"Not recorded: {unrecorded}. The ledger lacks {auction_id}.")
    if report.missing:
        say(f"Hand it over again, or repeat this with --give-up AUCTION. See {_HELP}.")
        raise typer.Exit(1)
    say("Restored. Money can be resumed.")
    say(
        f"What people did between {when(since)} and the damage can have left no trace:"
        " see docs/restore.md#what-cannot-be-known."
    )


def _say_all(heading: str, findings: Findings) -> None:
    if findings.count:
        say(heading)
    for finding in findings.first:
        say(f"  {finding}")
    if more := findings.count - len(findings.first):
        say(f"  and {more:,} more")


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise Problem(f"--as-of {text!r} is not a time such as 2027-03-01T09:30:00Z.") from None
    if moment.tzinfo is None:
        raise Problem(f"--as-of {text} has no time zone. End it with Z for UTC.")
    if (age := datetime.now(UTC) - moment) < timedelta():
        raise Problem(f"--as-of {text} is in the future.")
    if age > timedelta(days=366 * _MAX_AGE_YEARS):
        raise Problem(f"--as-of {text} is over {_MAX_AGE_YEARS} years ago. Give the copies' time.")
    return moment.astimezone(UTC)


def _check_copies(system: Connection, copies: dict[str, str]) -> None:
    describe = system.client("dynamodb").describe_table
    for table, copy in copies.items():
        # Another environment's items could never be taken out again.
        if not copy.startswith(f"{(live := system.wiring.store.tables[table])}-"):
            raise Problem(f"A copy of {live} must be named {live}-…, and {copy!r} is not.")
        saved, own = (describe(TableName=name)["Table"] for name in (copy, live))
        if saved["TableStatus"] != "ACTIVE":
            raise Problem(f"{copy} is still {saved['TableStatus']}. Try again once it is ACTIVE.")
        if saved["KeySchema"] != own["KeySchema"]:
            raise Problem(f"{copy} has other keys than {live}, so it is no copy of it.")


def _check_names(
    system: Connection, copies: dict[str, str], overwrite: list[str], give_up: list[str]
) -> None:
    for pk in overwrite:
        is_a_key = pk.isprintable() and 0 < len(pk.encode()) <= _MAX_KEY_BYTES
        if not (is_a_key and restoring.can_overwrite(system.wiring, copies, pk)):
            raise Problem(
                f"--overwrite {pk[:80]!r}: no copy has an item with this partition key, and no"
                " live table has."
            )
    for auction_id in give_up:
        if restoring.has_auction(system.wiring, copies, checked_id(auction_id, "an auction's id")):
            raise Problem(f"--give-up {auction_id}: it is not lost, so leave this option out.")
