"""What the commands on an invoice share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from spotlight.domain.amounts import money
from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.errors import InvoiceBusy
from spotlight.domain.sale import Sale
from spotlight_cli.connection import Connection, Problem
from spotlight_cli.lookup import invoice_numbers

InvoiceId = Annotated[str, typer.Argument(metavar="INVOICE", help="Its number, or its Stripe id.")]


@contextmanager
def one_at_a_time() -> Iterator[None]:
    try:
        yield
    except InvoiceBusy:
        raise Problem("Another run holds this invoice. Try again in 90 seconds at most.") from None


def balance_in_words(system: Connection, sale: Sale, balance: InvoiceBalance) -> str:
    (number,) = invoice_numbers(system.wiring, [balance.invoice_id]).values()
    about = f"Invoice {number} ({sale.user_id}, {sale.day})"
    if not balance.is_paid:
        return f"{about} was not paid."
    kept, booked = (
        in_currency(system, balance.kept_cents),
        in_currency(system, balance.booked_cents),
    )
    return f"{about}: we hold {kept}, and {booked} is on the books."


def in_currency(system: Connection, cents: int) -> str:
    return money(cents, system.wiring.settings.currency)
