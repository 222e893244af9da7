"""`spotlight advertiser show|export|erase`: a question about money, or a data request."""

from typing import Annotated

import typer

from spotlight.domain.calendar import utc_now
from spotlight.services import advertisers, erasure, migration, reports
from spotlight.wiring import Wiring
from spotlight_cli.connection import Connection, Env, EnvFile, connect
from spotlight_cli.connection_errors import Problem
from spotlight_cli.lookup import checked_id
from spotlight_cli.sale_output import sale_as_json, say_sale
from spotlight_cli.terminal import AsJson, Reason, Yes, check_json_needs_yes, confirm, say, say_json

app = typer.Typer(
    help="Show, export or erase what we hold about an advertiser.",
    no_args_is_help=True,
    add_completion=False,
)

UserId = Annotated[str, typer.Argument(metavar="USER", help="Their user id on the platform.")]

_PURPOSES = {
    "origin": "The auction platform's handovers, and Stripe.",
    "purpose": "To charge for an ad, show it, keep the books and answer banks.",
    "recipients": "Stripe, Amazon Web Services and Cloudflare as processors; a bank in a dispute.",
}
_ELSEWHERE = (
    "Logs name their user id for 13 months, executions for 90 days and steps' stored answers for"
    " 60 days. Backups hold what was erased for {days} days, and a restore erases it again.",
    "Their Stripe customer and their pictures in the creative bucket are the platform's to erase.",
)


@app.command()
def show(
    user_id: UserId, as_json: AsJson = False, env: Env = None, env_file: EnvFile = None
) -> None:
    """Show their sales, documents, refunds, disputes, strikes and mail."""
    with connect(env, env_file) as system:
        wiring = system.wiring
        checked_id(user_id, "a user's id")
        # The sweep may not have indexed an earlier release's sales yet.
        migration.migrate(wiring, lambda: True)
        histories = advertisers.read_sales(wiring, user_id)
        standing, verification = reports.read_standing(wiring, user_id)
        if as_json:
            say_json(
                {
                    "user_id": user_id,
                    "sales": list(map(sale_as_json, histories)),
                    "strikes": standing.strikes,
                    "barred": standing.is_barred,
                    "verification": verification.status if verification else None,
                }
            )
            return
        for history in histories:
            say_sale(system, history)
            say()
        if not histories:
            say(f"No auction has come to {user_id}'s bid.")
        count = f"{standing.count or 'no'} strike{'s' * (standing.count != 1)}"
        say(f"{user_id} has {count}, and is {'barred' if standing.is_barred else 'not barred'}.")


@app.command()
def export(
    user_id: UserId, as_json: AsJson = True, env: Env = None, env_file: EnvFile = None
) -> None:
    """Print all that we hold about them, as JSON."""
    with connect(env, env_file) as system:
        data = advertisers.read_personal_data(_ready_for(system, user_id), user_id)
        bids = [
            {"auction_id": each.auction.auction_id, "day": each.auction.day, "rank": each.rank}
            | vars(each.bid)
            for each in data.bids
        ]
        say_json(
            {"user_id": user_id, "exported_at": utc_now(), **_PURPOSES}
            | vars(data)
            | {"sales": list(map(sale_as_json, data.sales)), "bids": bids}
            | {"retention": [each._asdict() for each in erasure.retained(data)]}
        )


@app.command()
def erase(
    user_id: UserId,
    reason: Reason = "they asked for it",
    as_json: AsJson = False,
    yes: Yes = False,
    env: Env = None,
    env_file: EnvFile = None,
) -> None:
    """Erase what no law makes us keep, and take their past ads off the public route."""
    with connect(env, env_file) as system:
        check_json_needs_yes(as_json=as_json, yes=yes)
        wiring = _ready_for(system, user_id)
        data = advertisers.read_personal_data(wiring, user_id)
        if found := erasure.obstacles(data):
            raise Problem(f"Nothing was erased, because {', and '.join(found)}.")
        if not any(vars(data).values()):
            say_json({"user_id": user_id, "retained": []}) if as_json else say(
                f"We hold nothing about {user_id}."
            )
            return
        if not as_json:
            confirm(
                f"{user_id}'s bids, saved card ids and verification status will be erased.",
                "Their ads will leave the public route, and those creatives can never run again.",
                yes=yes,
            )
        kept = erasure.retained(erasure.erase(wiring, user_id, system.operator, reason))
        if as_json:
            say_json({"user_id": user_id, "retained": [each._asdict() for each in kept]})
            return
        say("Erased.", "green")
        for each in kept:
            say(f"{each.what} stay until {each.until}, because {each.why}.")
        for line in _ELSEWHERE:
            say(line.format(days=system.wiring.settings.backup_days), "dim")


def _ready_for(system: Connection, user_id: str) -> Wiring:
    checked_id(user_id, "a user's id")
    migration.migrate_for_a_data_request(system.wiring)
    return system.wiring
