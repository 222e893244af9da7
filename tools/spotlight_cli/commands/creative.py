"""`spotlight creative revoke`: keep a creative off the slot for good."""

from collections.abc import Iterator
from typing import Annotated

import typer

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.domain.auction_report import BidderOutcome
from spotlight.domain.calendar import utc_now
from spotlight.services import advertisers, migration, revocation
from spotlight_cli.connection import Connection, Env, EnvFile, Problem, connect
from spotlight_cli.lookup import checked_id
from spotlight_cli.terminal import AsJson, Reason, Yes, confirm, json_result, say, when, who

app = typer.Typer(no_args_is_help=True, add_completion=False)


@app.callback()
def creative() -> None:
    """Revoke a creative."""


@app.command()
def revoke(
    creative_id: Annotated[str, typer.Argument(metavar="CREATIVE", help="The creative's id.")],
    reason: Reason,
    unseen: Annotated[
        bool, typer.Option("--unseen", help="Also if no auction has had it yet.")
    ] = False,
    as_json: AsJson = False,
    yes: Yes = False,
    env: Env = None,
    env_file: EnvFile = None,
) -> None:
    """Take a creative down at once, and never show it again."""
    with connect(env, env_file) as system, json_result(as_json=as_json, yes=yes) as result:
        result["creative_id"] = creative_id
        store = system.wiring.store
        if known := store.get(keys.revocation(checked_id(creative_id, "a creative's id"))):
            say(f"Already revoked, {when(known.revoked_at)}, by {who(known.by)}: {known.reason}")
            return
        owner = store.get(keys.creative_owner(creative_id))
        if owner is None and not unseen:
            raise Problem(f"No auction has had a creative {creative_id}. If you mean it: --unseen.")
        effects = list(_effects(system, owner, creative_id)) if owner else []
        confirm(
            f"Creative {creative_id} of {owner or 'nobody yet'} will be revoked for good.",
            *effects or ["It has no sale, so no day changes. Any bid with it will be skipped."],
            yes=yes,
        )
        revocation.revoke(system.wiring, creative_id, system.operator, reason)
        result["new"] = True
        say("Revoked.", "green")


def _effects(system: Connection, owner: str, creative_id: str) -> Iterator[str]:
    wiring, today = system.wiring, utc_now().date()
    # The sweep may not have indexed an earlier release's sales yet.
    migration.migrate(wiring, lambda: True)
    sales = advertisers.read_sales_of_creative(wiring, owner, creative_id)
    rows, past_days = Snapshot(wiring.store), []
    rows.prefetch(*(keys.spotlight_row(sale.day) for sale in sales))
    for sale in sales:
        row = rows.get(keys.spotlight_row(sale.day))
        if row and row.creative and row.creative.id == creative_id:
            if sale.day < today:
                past_days.append(str(sale.day))
            else:
                yield (
                    f'It is live now ("{row.creative.headline}"). The house ad replaces it, and a'
                    " case asks you about a refund."
                )
            continue
        if sale.is_closed and sale.day < today:
            continue
        outcome = advertisers.read_sale_history(wiring, sale.auction_id, owner).report.outcome
        if outcome is BidderOutcome.PENDING:
            yield f"Its unpaid invoice for {sale.day} is voided, and the next bidder has a turn."
        elif outcome is BidderOutcome.WON and sale.day >= today:
            yield f"It has won {sale.day}, which gets the house ad. The payment goes back that day."
            if sale.day > today:
                cancel = system.here(f"spotlight auction cancel {sale.auction_id} --reason TEXT")
                yield f"To repay it now and be able to sell that day again: {cancel}"
    if past_days:
        yield (
            "The public route will give the house ad for the past days on which it ran:"
            f" {', '.join(dict.fromkeys(past_days))}. Nothing is refunded for them."
        )
