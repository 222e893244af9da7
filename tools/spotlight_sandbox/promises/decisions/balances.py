"""P6: what an operator is told of an invoice's money is what Stripe's objects add up to."""

from collections.abc import Iterator

from spotlight.adapters.dynamodb import keys
from spotlight.services.balances import read_balance
from spotlight_sandbox.promises.decisions.story_world import StoryWorld


def kept_and_booked_are_as_defined(world: StoryWorld) -> Iterator[str]:
    """A wrong sum shows here even if nothing has had the invoice settled since."""
    wiring = world.box.wiring
    for book in (each for each in world.books if each.is_paid):
        if book.notes or book.refunds or book.disputes or book.credit_applied_cents:
            sale = wiring.store.require(keys.sale(book.auction_id, book.user))
            shown = read_balance(wiring, sale.on_invoice(book.id))
            due = book.kept_cents, book.booked_cents
            if (sums := (shown.kept_cents, shown.booked_cents)) != due:
                yield f"{book} shows {sums} as kept and booked, not {due}"
