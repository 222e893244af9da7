"""P5 and P6: by what kind of note or refund money goes back."""

from collections.abc import Iterator

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.story_world import StoryWorld
from spotlight_sandbox.promises.dispute_money import withdrawals
from spotlight_sandbox.promises.records import Json


def stripe_may_refuse_notes(world: StoryWorld) -> bool:
    """Under these readings of its rules, a note that is due cannot always be had."""
    quirks = world.box.stripe.quirks
    return (
        quirks.dispute_lowers_cap
        or not quirks.out_of_band_note_on_disputed_invoice
        or not quirks.gross_amount_on_taxed_invoice
    )


def notes_are_of_the_right_kind(world: StoryWorld) -> Iterator[str]:
    for book in world.books:
        ours = [each for each in book.issued_notes if book.is_ours(each)]
        if any(note["pre_payment_amount"] for note in ours) and not _is_unvoidable(world, book):
            yield f"{book} was credited to zero, though it could have been voided"
        credit = sum(map(_credit_in, ours))
        if credit > max(0, book.credit_applied_cents):
            yield f"{credit} of {book} went to the customer's balance, which had not paid it"
        for note in ours:
            if "did not run" in note["memo"] and book.id in world.shown_invoices:
                yield f"{note['id']} says that the ad of {book} did not run"
            if "goodwill" in note["memo"] and not world.story.of("goodwill", book.id):
                yield f"{note['id']} speaks of a goodwill that nobody ordered"
        if not stripe_may_refuse_notes(world):
            yield from _with_a_willing_stripe(world, book, ours)


def _with_a_willing_stripe(
    world: StoryWorld, book: InvoiceBooks, ours: list[Json]
) -> Iterator[str]:
    taken = sum(each["amount"] * len(withdrawals(each)) for each in book.chargebacks)
    has_failed_refund = book.refunds != book.standing_refunds
    out_of_band = sum(note["out_of_band_amount"] or 0 for note in ours)
    if out_of_band > taken + book.repaid_cents() and not (has_failed_refund or book.replacements):
        yield f"a refund of {book} was noted as out of band, and not linked to its note"
    is_untouched = len(book.charges) <= 1 and not (
        book.disputes or book.second_charges or world.takeovers(book) or has_failed_refund
    )
    # Only a refund that is made by itself carries our key.
    if is_untouched and any(each["metadata"] and book.is_ours(each) for each in book.refunds):
        is_credited = book.credit_applied_cents < 0 or book.noted_cents > sum(
            n["total"] for n in ours
        )
        if not is_credited:
            yield f"{book} was repaid by a plain refund, though a note could have done it"
    is_over = book.saga_id not in world.running and book.id not in world.shown_invoices
    unreturned = min(
        book.credit_applied_cents - book.credit_returned_cents, book.kept_cents, book.booked_cents
    )
    if (
        is_over
        and book.is_paid
        and is_untouched
        and unreturned > 0
        and not world.restarts_exhausted(book.saga_id)
    ):
        yield f"the customer's credit that paid {book} was not returned"


def _credit_in(note: Json) -> int:
    refunded: int = sum(link["amount_refunded"] for link in note["refunds"])
    return int(note["post_payment_amount"] - (note["out_of_band_amount"] or 0) - refunded)


def _is_unvoidable(world: StoryWorld, book: InvoiceBooks) -> bool:
    payments = world.box.stripe.all("invoice_payment", invoice=book.id)
    return len(payments) > 1 or not all(map(book.is_ours, book.notes))


def cancelled_sales_are_repaid_at_once(world: StoryWorld) -> Iterator[str]:
    """Their sagas are still waiting for the day."""
    for book in world.books:
        is_cancelled = world.story.surely("cancel", book.auction_id, world.now)
        is_known = book.id in world.records.known_cases("refund_owed") or world.takeovers(book)
        if is_cancelled and book.is_paid and book.kept_cents > 0 and not is_known:
            yield f"we still hold {book.kept_cents} of {book}, whose auction is cancelled"
