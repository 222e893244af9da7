"""What happens in Stripe beyond a scenario's verbs: by a person, a bank or another app."""

from collections.abc import Callable
from datetime import timedelta

from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.stripe_double import Impossible
from spotlight_sandbox.stripe_double.store import Json

_MORE_THAN_TWO_PAGES = 250


def acts_on(box: Sandbox, invoice: Json, cents: int) -> dict[str, Callable[[], object]]:
    stripe, id_, customer = box.stripe, invoice["id"], invoice["customer"]

    def without_an_event(act: Callable[[str, int], object]) -> None:
        with stripe.silently():
            act(id_, cents)

    def void_note() -> None:
        notes = stripe.all("credit_note", invoice=id_)
        if not notes:
            raise Impossible("it has no note")
        stripe.call("POST", f"/v1/credit_notes/{notes[-1]['id']}/void")

    def verify() -> None:
        user = {"user_id": invoice["metadata"].get("user_id", "")}
        for status in ("processing", "verified" if cents % 2 else "canceled"):
            stripe.verify_identity(customer, status, user)

    return {
        "add_line": lambda: stripe.add_line(id_, cents),
        "change_line": lambda: stripe.set_line_amount(id_, cents),
        "discount": lambda: stripe.discount_draft(id_, 10),
        "finalize_draft": lambda: stripe.finalize(id_),
        "mark_uncollectible": lambda: stripe.mark_uncollectible(id_),
        "collect_challenged": lambda: stripe.collect_part(id_, cents, "challenges"),
        "void_note": void_note,
        "credit_note": lambda: stripe.credit_note(id_, cents),
        "credit_to_balance": lambda: stripe.credit_note(id_, cents, "credit"),
        "finish_refund": lambda: stripe.finish_refund(id_),
        "silent_refund": lambda: without_an_event(stripe.refund),
        "silent_dispute": lambda: without_an_event(stripe.dispute),
        "partly_win": lambda: stripe.partly_win(id_, cents),
        "adjust_exchange": lambda: stripe.adjust_exchange(id_, 50),
        "delete_customer": lambda: stripe.delete_customer(customer),
        "become_exempt": lambda: stripe.set_tax_exempt(customer, "reverse"),
        "top_up": lambda: stripe.call(
            "POST", f"/v1/customers/{customer}/balance_transactions", amount=-cents, currency="eur"
        ),
        "save_card": lambda: stripe.save_card(customer),
        "verify": verify,
        "flood": lambda: stripe.foreign_events(
            _MORE_THAN_TWO_PAGES, box.now - timedelta(minutes=3), box.now, "invoice.paid"
        ),
    }
