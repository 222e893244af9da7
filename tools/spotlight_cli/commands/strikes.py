"""`spotlight strikes list|lift`: one strike for each invoice that was charged back."""

from contextlib import suppress
from typing import Annotated

import typer

from spotlight.domain.advertiser import Standing, Strike
from spotlight.services import strikes
from spotlight_cli.connection import Connection, Env, EnvFile, Problem, connect
from spotlight_cli.lookup import checked_id, find_invoiced_sale, invoice_numbers
from spotlight_cli.terminal import (
    AsJson,
    Reason,
    Yes,
    confirm,
    json_result,
    say,
    say_json,
    say_table,
    when,
)

app = typer.Typer(help="List and lift strikes.", no_args_is_help=True, add_completion=False)


@app.command("list")
def list_strikes(
    user_id: Annotated[str | None, typer.Argument(metavar="USER", help="Only theirs.")] = None,
    as_json: AsJson = False,
    env: Env = None,
    env_file: EnvFile = None,
) -> None:
    """Show the strikes, lifted ones too, and who has too many to win."""
    with connect(env, env_file) as system:
        standings = (
            strikes.all_standings(system.wiring)
            if user_id is None
            else {user_id: _standing(system, user_id)}
        )
        listed = [strike for each in standings.values() for strike in _oldest_first(each)]
        bidders = {(strike.user_id, strike.customer_id) for strike in listed}
        barred = sorted(
            {each[0] for each in bidders if strikes.standing_of(system.wiring, *each).is_barred}
        )
        if as_json:
            say_json([vars(strike) | {"is_barred": strike.user_id in barred} for strike in listed])
            return
        if listed:
            numbers = invoice_numbers(system.wiring, [strike.invoice_id for strike in listed])
            rows = (_row(strike, numbers[strike.invoice_id]) for strike in listed)
            say_table(["User", "Invoice", "Auction", "Struck", "Lifted"], rows)
        total = sum(standing.count for standing in standings.values())
        limit = system.wiring.settings.strike_limit
        say(f"{total or 'No'} {'strike stands' if total == 1 else 'strikes stand'}.")
        say(f"It takes {limit} to bar a bidder, and that bars {', '.join(barred) or 'nobody'}.")


@app.command()
def lift(
    user_id: Annotated[str, typer.Argument(metavar="USER")],
    reason: Reason,
    invoice_id: Annotated[
        str | None, typer.Argument(metavar="INVOICE", help="Without it, all their strikes.")
    ] = None,
    as_json: AsJson = False,
    yes: Yes = False,
    env: Env = None,
    env_file: EnvFile = None,
) -> None:
    """Lift a strike for good. No later news of that invoice's disputes brings it back."""
    with connect(env, env_file) as system, json_result(as_json=as_json, yes=yes) as result:
        standing = _standing(system, user_id)
        typed = invoice_id
        if invoice_id and all(each.invoice_id != invoice_id for each in standing.strikes):
            with suppress(Problem):
                invoice_id = find_invoiced_sale(system.wiring, invoice_id).invoice_id
        named = [each for each in _oldest_first(standing) if invoice_id in (None, each.invoice_id)]
        if not named:
            raise Problem(f"{user_id} has no strike{f' for {typed}' if typed else ''}.")
        result |= {"user_id": user_id, "invoice_ids": [each.invoice_id for each in named]}
        if not (lifting := [strike for strike in named if not strike.lifted_at]):
            say("Already lifted.")
            return
        left = standing.count - len(lifting)
        numbers = invoice_numbers(system.wiring, [strike.invoice_id for strike in lifting])
        confirm(
            *(
                f"The strike for {numbers[s.invoice_id]} ({when(s.struck_at)}) will be lifted."
                for s in lifting
            ),
            f"That leaves {user_id} with {left or 'none'}.",
            f"It takes {standing.limit} to bar a bidder.",
            yes=yes,
        )
        for strike in lifting:
            strikes.lift(system.wiring, strike, system.operator, reason)
        result["new"] = True
        say("Lifted.", "green")


def _standing(system: Connection, user_id: str) -> Standing:
    return strikes.standing_of(system.wiring, checked_id(user_id, "a user's id"))


def _oldest_first(standing: Standing) -> list[Strike]:
    return sorted(standing.strikes, key=lambda strike: strike.struck_at)


def _row(strike: Strike, number: str) -> tuple[object, ...]:
    lifted = strike.lifted_at.date() if strike.lifted_at else "-"
    return strike.user_id, number, strike.auction_id, strike.struck_at.date(), lifted
