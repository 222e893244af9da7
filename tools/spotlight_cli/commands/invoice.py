"""`spotlight invoice`: look an invoice up, correct its money, or send it again."""

from typing import Annotated

import typer

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.stripe.api import Rejected
from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.cases import CaseKind, case_id
from spotlight.domain.errors import SagaError
from spotlight.domain.sale import Sale, SaleStatus
from spotlight.domain.settling import RecordReturn, cases_due, corrections_due
from spotlight.services import advertiser_mail, advertisers, repayment, settling
from spotlight.services import reissue as reissuing
from spotlight.services.balances import read_balance
from spotlight_cli.commands.invoice_refund import refund
from spotlight_cli.connection import Connection, Env, EnvFile, Problem, connect
from spotlight_cli.connection_errors import explain
from spotlight_cli.invoice_commands import InvoiceId, balance_in_words, in_currency, one_at_a_time
from spotlight_cli.lookup import find_invoiced_sale
from spotlight_cli.sale_output import sale_as_json, say_sale
from spotlight_cli.terminal import (
    AsJson,
    Reason,
    Yes,
    confirm,
    json_result,
    printable,
    say,
    say_json,
    when,
    who,
)

app = typer.Typer(
    help="Look an invoice up, correct its money, or send it again.",
    no_args_is_help=True,
    add_completion=False,
)

app.command()(refund)

_LONGEST_REFERENCE = 140  # What a SEPA transfer can carry.


@app.command()
def show(
    invoice_id: InvoiceId, as_json: AsJson = False, env: Env = None, env_file: EnvFile = None
) -> None:
    """Show what has happened to an invoice: its money, documents, disputes and mail."""
    with connect(env, env_file) as system:
        sale = find_invoiced_sale(system.wiring, invoice_id)
        history = advertisers.read_sale_history(system.wiring, sale.auction_id, sale.user_id)
        replaced = history.replaced_number(sale.require_invoice_id())
        if as_json:
            say_json(sale_as_json(history) | {"replaces": replaced})
            return
        say_sale(system, history)
        if replaced and (current := history.report.invoiced):
            say(f"{replaced} was revised in Stripe, and {current.number} replaced it.", "yellow")
        say(balance_in_words(system, sale, read_balance(system.wiring, sale)))


@app.command()
def reissue(
    invoice_id: InvoiceId,
    reason: Reason = "the money came back after its credit note",
    as_json: AsJson = False,
    yes: Yes = False,
    env: Env = None,
    env_file: EnvFile = None,
) -> None:
    """Invoice again what a credit note took off, after a chargeback was won. Charges nobody."""
    with (
        connect(env, env_file) as system,
        one_at_a_time(),
        json_result(as_json=as_json, yes=yes) as result,
    ):
        wiring = system.wiring
        sale = find_invoiced_sale(wiring, invoice_id)
        result["invoice_id"] = sale.invoice_id
        balance = read_balance(wiring, sale)
        case = wiring.store.get(keys.case(case_id(CaseKind.REINVOICE, balance.invoice_id)))
        say(balance_in_words(system, sale, balance))
        if cents := cases_due(balance)[CaseKind.REINVOICE]:
            if case and case.dismissed_by:
                say(f"{who(case.dismissed_by)} closed its case: {case.closing_reason}", "yellow")
            if failed_cents := sum(each.amount_cents for each in balance.refunds if each.failed):
                say(
                    f"A refund of {in_currency(system, failed_cents)} failed. If you still mean to"
                    " give it, send it by bank and use `spotlight invoice repaid` instead.",
                    "yellow",
                )
            confirm(
                f"A replacement invoice for {in_currency(system, cents)}, with any tax, will be"
                " issued as paid. Nobody is charged. It cannot be withdrawn.",
                yes=yes,
            )
        elif not (case and case.is_open):
            say("Nothing to reissue.")
            return
        try:
            issued = reissuing.reissue(wiring, sale, cents, system.operator, reason)
        except Rejected as refusal:
            raise Problem(f"{refusal} If that stays so, invoice it by hand.") from None
        result |= {"new": bool(issued), "issued": [invoice.number for invoice in issued]}
        for invoice in issued:
            say(f"Issued {invoice.number} ({invoice.id}). It goes to the archive.", "green")
        say(balance_in_words(system, sale, read_balance(wiring, sale)))


@app.command()
def repaid(
    invoice_id: InvoiceId,
    cents: Annotated[int, typer.Option(min=1, metavar="N", help="What you sent, in cents.")],
    reference: Annotated[
        str,
        typer.Option(metavar="TEXT", help="The bank's. Needed for a second transfer of N cents."),
    ] = "",
    reason: Reason = "repaid by bank transfer",
    as_json: AsJson = False,
    yes: Yes = False,
    env: Env = None,
    env_file: EnvFile = None,
) -> None:
    """Record money that you have sent back outside Stripe. This sends none."""
    with (
        connect(env, env_file) as system,
        one_at_a_time(),
        json_result(as_json=as_json, yes=yes) as result,
    ):
        if len(reference) > _LONGEST_REFERENCE:
            raise Problem(f"--reference is over {_LONGEST_REFERENCE} characters.")
        wiring = system.wiring
        transfer = repayment.Transfer(cents, " ".join(printable(reference).split()))
        sale = find_invoiced_sale(wiring, invoice_id)
        result["invoice_id"] = sale.invoice_id
        balance, earlier = read_balance(wiring, sale), repayment.repayments(wiring, sale)
        say(balance_in_words(system, sale, balance))
        for event in earlier:
            amount = in_currency(system, event.details.amount_cents)
            noted = event.details.reference or "no reference"
            say(f"Repaid so far: {amount} ({noted}), {when(event.at)}, by {who(event.details.by)}.")
        if any(map(transfer.is_recorded_in, earlier)):
            say("This one is recorded already. For another transfer, give its own --reference.")
            # Only to finish a command that was cut short.
            _record(system, sale, transfer, reason)
            return
        repayment.check_amount(transfer, balance)
        noted_cents = balance.noted_part_of(cents)
        if told_cents := balance.unrecorded_cents:
            say(
                f"An out-of-band credit note already tells of {in_currency(system, told_cents)}."
                f" This is taken to be {'the same' if noted_cents else 'further'} money."
            )
        if (excess := cents - noted_cents - max(0, balance.kept_cents)) > 0:
            more = in_currency(system, excess)
            say(f"That is {more} more than we hold, so a double_loss case will open.", "yellow")
        confirm(
            f"{in_currency(system, cents)} will be recorded as repaid to {sale.user_id}, with a"
            " credit note for any of it that is still invoiced. It cannot be undone.",
            yes=yes,
        )
        result["new"] = True
        balance = _record(system, sale, transfer, reason)
        say("Recorded.", "green")
        say(balance_in_words(system, sale, balance))


@app.command()
def settle(
    invoice_id: InvoiceId,
    reason: Reason = "the books were out of step with Stripe",
    as_json: AsJson = False,
    yes: Yes = False,
    env: Env = None,
    env_file: EnvFile = None,
) -> None:
    """Read an invoice from Stripe again, and make the credit notes and refunds that are due."""
    with (
        connect(env, env_file) as system,
        one_at_a_time(),
        json_result(as_json=as_json, yes=yes) as result,
    ):
        wiring = system.wiring
        sale = find_invoiced_sale(wiring, invoice_id)
        result["invoice_id"] = sale.invoice_id
        balance = read_balance(wiring, sale)
        plan, due = [balance_in_words(system, sale, balance)], corrections_due(balance)
        if any(isinstance(each, RecordReturn) for each in due):
            plan.append(f"{in_currency(system, balance.unnoted_cents)} will get a credit note.")
        if not all(isinstance(each, RecordReturn) for each in due):
            plan.append(
                f"Up to {in_currency(system, balance.owed_cents)} will go back to the payer."
            )
        confirm(*plan, "Its cases, audit trail and archive will be brought up to date.", yes=yes)
        settled = settling.settle_on_request(wiring, sale, system.operator, reason)
        result["new"] = True
        say(balance_in_words(system, sale, settled.balance))


@app.command()
def send(
    invoice_id: InvoiceId,
    reason: Reason = "the advertiser asked for it",
    as_json: AsJson = False,
    yes: Yes = False,
    env: Env = None,
    env_file: EnvFile = None,
) -> None:
    """Mail the payment link again, or once the invoice is closed, its documents."""
    with connect(env, env_file) as system, json_result(as_json=as_json, yes=yes) as result:
        wiring = system.wiring
        sale = find_invoiced_sale(wiring, invoice_id)
        result["invoice_id"] = sale.invoice_id
        order = advertiser_mail.OperatorOrder(system.operator, reason)
        if not sale.is_closed:
            confirm(f"{sale.user_id} will be sent the payment link.", yes=yes)
            if not advertiser_mail.send_link(wiring, sale.require_invoice_id(), order):
                raise Problem("This invoice is not waiting for a payment, so there is no link.")
            result["new"] = True
            say("Sent." if wiring.settings.sends_mail else "Published for the platform.", "green")
            return
        if not wiring.settings.sends_mail:
            raise Problem(
                f"{system.env} sends no mail itself. `spotlight auction show {sale.auction_id}`"
                " lists where the documents are archived."
            )
        if sale.status is not SaleStatus.WON and not read_balance(wiring, sale).notes:
            raise Problem("This invoice was not paid, so there is nothing to send.")
        confirm(f"{sale.user_id} will be sent this invoice's documents, one in each mail.", yes=yes)
        numbers = [
            number
            for document in advertiser_mail.documents_of(wiring, sale)
            if (number := advertiser_mail.deliver(wiring, sale.auction_id, document, order))
        ]
        if not numbers:
            raise Problem("There is nothing to send: it is not archived yet.")
        result |= {"new": True, "sent": numbers}
        say(f"Sent {', '.join(numbers)}.", "green")


def _record(
    system: Connection, sale: Sale, transfer: repayment.Transfer, reason: str
) -> InvoiceBalance:
    """A bare error after the record is made would invite a second entry, or a second transfer."""
    try:
        return repayment.record_repayment(system.wiring, sale, transfer, system.operator, reason)
    except SagaError as error:
        if not any(map(transfer.is_recorded_in, repayment.repayments(system.wiring, sale))):
            raise
        say(f"Recorded, but not settled yet ({explain(error)}). The sweep will do that.", "yellow")
        raise typer.Exit(1) from None
