"""The command list. A command's module is imported only when it runs, so `--help` is quick."""

import io
import sys
from importlib import import_module

import typer

TRY, OPERATE, BOOKS, DEPLOY = "Try it", "Operate", "Keep the books", "Deploy"

COMMANDS = {
    "demo": (TRY, "Play a sale, a chargeback and the runner-up's reclaim."),
    "simulate": (TRY, "Play scenario files and check every promise."),
    "sandbox": (TRY, "Serve the whole system on loopback ports."),
    "explore": (TRY, "Play random stories under races and crashes."),
    "status": (OPERATE, "Say whether anything needs a person."),
    "auction": (OPERATE, "List auctions, show one, hand one over or cancel it."),
    "cases": (OPERATE, "List and close what needs a person."),
    "dispute": (OPERATE, "List the open disputes, and contest or accept one."),
    "invoice": (OPERATE, "Look an invoice up, refund it, reissue it or send it again."),
    "advertiser": (OPERATE, "Show, export or erase what we hold about an advertiser."),
    "creative": (OPERATE, "Revoke a creative."),
    "strikes": (OPERATE, "List and lift strikes."),
    "saga": (OPERATE, "Restart a saga that kept failing."),
    "money": (OPERATE, "Pause or resume every write to Stripe."),
    "restore": (OPERATE, "Copy lost items back from a restored table and catch up from Stripe."),
    "books": (BOOKS, "Write a period's books as CSV or DATEV, with VAT totals and a tie-out."),
    "archive": (BOOKS, "Verify or export the invoice archive."),
    "setup": (DEPLOY, "Store the secrets and register the Stripe webhook."),
    "doctor": (DEPLOY, "Check an environment and say how to fix it."),
    "smoke": (DEPLOY, "Prove a test environment with Stripe's test cards."),
}

app = typer.Typer(
    help="Charge an auction's winner, publish the ad, handle the chargebacks.",
    no_args_is_help=True,
    add_completion=False,
)


def _run(context: typer.Context) -> None:
    command = import_module(f"spotlight_cli.commands.{context.info_name}").app
    command(args=context.args, prog_name=context.command_path)


for _name, (_panel, _summary) in COMMANDS.items():
    app.command(
        _name,
        help=_summary,
        rich_help_panel=_panel,
        add_help_option=False,
        context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    )(_run)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that cannot show a character gets a stand-in, not a traceback.
        sys.stdout.reconfigure(errors="replace")
    app(prog_name="spotlight")
