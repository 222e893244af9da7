"""P5 and P6: whether what is owed has gone back, and whether the books agree with the money."""

from collections.abc import Iterator
from fractions import Fraction

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.records import Json
from spotlight_sandbox.promises.world import World


def unshown_are_repaid(world: World) -> Iterator[str]:
    for book in world.books:
        is_lost = book.is_copy or book.is_written_off
        if not book.is_paid or (book.saga_id in world.running and not is_lost):
            continue
        owed = _owed_cents(world, book)
        if owed and world.restarts_exhausted(book.saga_id) and _is_undecided(world, book):
            continue
        if takeovers := world.takeovers(book):
            sent = book.repaid_cents() - book.repaid_cents(until=takeovers[0][0])
            theirs = max(0, sum(cents for _, cents in takeovers) - sent)
            named = _open_cents(world, f"refund_owed:{book.id}")
            if not named <= owed <= named + theirs:
                yield f"{owed} of {book} is owed; a person has {theirs}, and a case names {named}"
            owed -= theirs
        else:
            yield from _named_exactly(world, book, "refund_owed", owed)
        on_card = owed - max(0, book.credit_applied_cents - book.credit_returned_cents)
        if on_card > 0 and _is_refundable(world, book):
            yield f"{on_card} of {book} is owed and could be refunded, but was not"


def _owed_cents(world: World, book: InvoiceBooks) -> int:
    """For an ad that ran, only what was paid a second time or given up as a goodwill."""
    if book.id not in world.shown_invoices:
        return max(0, book.kept_cents)
    twice = sum(map(book.left_of, book.second_charges))
    surplus = max(book.kept_cents - book.booked_cents, twice - book.repaid_cents())
    orders = (
        e["facts"]
        for e in world.records.of(book.auction_id, "Entry")
        if e["what"] == "refund_ordered"
    )
    limits = [each["max_kept_cents"] for each in orders if each["invoice_id"] == book.id]
    return max(0, min(twice, surplus), book.kept_cents - min(limits, default=book.kept_cents))


def _open_cents(world: World, case_id: str) -> int:
    causes = world.records.open_cases()
    return sum(c["amount_cents"] for c in causes if f"{c['kind']}:{c['subject']}" == case_id)


def _is_undecided(world: World, book: InvoiceBooks) -> bool:
    """An operator may yet restart its saga in time for the ad to run."""
    return world.now.date() <= world.days[book.auction_id] and book.saga_id not in world.activations


def _is_refundable(world: World, book: InvoiceBooks) -> bool:
    blocked = {each["charge"] for each in book.disputes if not each["is_charge_refundable"]}
    charges = book.second_charges if book.id in world.shown_invoices else book.charges
    is_limited = world.box.stripe.quirks.notes_limit_plain_refunds and book.notes
    return (
        any(book.left_of(charge) and charge["id"] not in blocked for charge in charges)
        and book.refunds == book.standing_refunds
        and not (is_limited or book.invoice["amount_overpaid"])
    )


def books_match_the_money(world: World) -> Iterator[str]:
    for book in world.books:
        if not book.is_paid:
            continue
        kept, booked = book.kept_cents, book.booked_cents
        is_shown = book.id in world.shown_invoices
        unbooked = kept - _owed_cents(world, book) - booked if is_shown else 0
        yield from _named_exactly(world, book, "credit_note_refused", booked - max(kept, 0))
        yield from _named_exactly(world, book, "double_loss", -kept)
        yield from _named_exactly(world, book, "reinvoice", unbooked)
        for each in book.replacements:
            if abs(_tax(each) - each["total"] * _tax(book.invoice) / book.invoice["total"]) >= 1:
                yield f"the replacement of {book} has another share of tax"


def _tax(invoice: Json) -> Fraction:
    return Fraction(invoice["total"] - invoice["total_excluding_tax"])


def _named_exactly(world: World, book: InvoiceBooks, kind: str, cents: int) -> Iterator[str]:
    """A difference needs its case, and a case needs its difference."""
    named = world.records.known_cases(kind).get(book.id, {}).get("amount_cents", 0)
    if named != max(0, cents):
        found = f"the {kind} case names {named}" if named else f"no {kind} case is open"
        sums = f"kept {book.kept_cents}, booked {book.booked_cents}"
        yield f"{book} ({sums}) is off by {max(0, cents)}, and {found}"
