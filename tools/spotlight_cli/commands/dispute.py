"""`spotlight dispute list|contest|accept`: what banks are waiting for, and our answer."""

import typer

from spotlight.adapters.stripe.disputes import to_dispute
from spotlight.domain import audit
from spotlight.domain.amounts import money
from spotlight.domain.contesting import DisputedSale, objection_to_accepting
from spotlight.domain.notices import ad_run_in_words
from spotlight.services import dispute_answers, dispute_reports
from spotlight_cli.commands.dispute_contest import DisputeId, contest
from spotlight_cli.connection import Connection, Env, EnvFile, Problem, connect
from spotlight_cli.lookup import find_dispute
from spotlight_cli.terminal import (
    AsJson,
    Reason,
    Yes,
    confirm,
    count_open,
    json_result,
    say,
    say_json,
    when,
)

app = typer.Typer(
    help="List the open disputes, and contest or accept one.",
    no_args_is_help=True,
    add_completion=False,
)


@app.command("list")
def list_disputes(as_json: AsJson = False, env: Env = None, env_file: EnvFile = None) -> None:
    """Show the disputes that no bank has decided yet, by deadline."""
    with connect(env, env_file) as system:
        found = dispute_reports.read_open(system.wiring)
        if as_json:
            say_json(list(map(_as_json, found)))
            return
        for each in found:
            _show(system, each)
        say(count_open(len(found), "dispute"), "dim")


app.command()(contest)


@app.command()
def accept(
    dispute_id: DisputeId,
    reason: Reason = "it is not worth contesting",
    as_json: AsJson = False,
    yes: Yes = False,
    env: Env = None,
    env_file: EnvFile = None,
) -> None:
    """Give a chargeback up for good. The payer keeps the money."""
    with connect(env, env_file) as system, json_result(as_json=as_json, yes=yes) as result:
        wiring = system.wiring
        found, sale = find_dispute(wiring, dispute_id)
        dispute = to_dispute(found)
        result |= {"dispute_id": dispute.id, "status": dispute.status}
        if dispute.status == "lost":
            say(f"Dispute {dispute.id} is lost already.")
            return
        if objection := objection_to_accepting(dispute, wiring.settings.stripe_mode):
            raise Problem(objection)
        confirm(
            f"Dispute {dispute.id}, for the ad of {sale.day}, will be accepted as lost."
            f" {ad_run_in_words(dispute_reports.read_ad_run(wiring, sale))}",
            f"{sale.user_id} keeps {money(dispute.amount_cents, dispute.currency)}, their strike"
            " stays, and it can never be contested.",
            yes=yes,
        )
        order = audit.DisputeAccepted(dispute.id, system.operator, reason)
        result |= {"status": dispute_answers.accept(wiring, sale, order).status, "new": True}
        say("Accepted.", "green")


def _as_json(disputed: DisputedSale) -> dict[str, object]:
    dispute, sale = disputed.dispute, disputed.sale
    return {
        "dispute_id": dispute.id,
        "due_by": dispute.due_by if dispute.awaits_answer else None,
        "status": dispute.status,
        "is_chargeback": dispute.is_chargeback,
        "reason": dispute.reason,
        "amount_cents": dispute.amount_cents,
        "currency": dispute.currency,
        "auction_id": sale.auction_id,
        "user_id": sale.user_id,
        "invoice_id": sale.invoice_id,
        "invoice_number": sale.invoice_number,
        "ad_ran": disputed.ad_run,
        "objection": disputed.objection,
    }


def _show(system: Connection, disputed: DisputedSale) -> None:
    """Not a table: a narrow terminal would fold the ids."""
    dispute, sale = disputed.dispute, disputed.sale
    state = dispute.status.removeprefix("warning_").replace("_", " ")
    if dispute.awaits_answer and dispute.due_by:
        state += f" by {when(dispute.due_by)}"
    say(f"{dispute.id}: {'chargeback' if dispute.is_chargeback else 'inquiry'}, {state}", "bold")
    say(
        f"  {money(dispute.amount_cents, dispute.currency)} of invoice"
        f" {sale.invoice_number or sale.invoice_id} ({sale.user_id}). Reason: {dispute.reason}."
    )
    if not disputed.has_nothing_to_contest:
        say(f"  {ad_run_in_words(disputed.ad_run)}")
    if disputed.objection is None:
        say(f"  {system.here(f'spotlight dispute contest {dispute.id}')}", "cyan")
    elif dispute.awaits_answer:
        say(f"  {disputed.objection}")
    say()
