"""What happens in Stripe beyond a scenario's verbs: by a person, a bank or another app."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from spotlight_sandbox.promises.story_log import UNKNOWN_AUCTION
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.stripe_double import Impossible, StripeDouble
from spotlight_sandbox.stripe_double.store import Json

CHANGES_OF_A_DRAFT = ("add_line", "change_line", "discount", "auto_advance", "relabel")
_MORE_THAN_TWO_PAGES = 250

Acts = dict[str, Callable[[], object]]


def acts_on(box: Sandbox, invoice: Json, cents: int) -> Acts:
    stripe = box.stripe
    return {
        **_on_the_invoice(stripe, invoice, cents),
        **_on_its_payment(stripe, invoice["id"], cents),
        **_on_its_customer(stripe, invoice, cents),
        **_by_other_products(box, invoice["metadata"], cents),
    }


def _on_the_invoice(stripe: StripeDouble, invoice: Json, cents: int) -> Acts:
    id_ = invoice["id"]

    def edit_draft(**changes: object) -> None:
        if invoice["status"] != "draft":
            raise Impossible("it is no draft")
        stripe.call("POST", f"/v1/invoices/{id_}", **changes)

    def void_note() -> None:
        note = _newest(stripe.all("credit_note", invoice=id_), "note")
        stripe.call("POST", f"/v1/credit_notes/{note['id']}/void")

    def void_replacement() -> None:
        own = [each for each in stripe.all("invoice") if each["metadata"].get("replaces") == id_]
        stripe.void(_newest(own, "replacement")["id"])

    return {
        "add_line": partial(stripe.add_line, id_, cents),
        "change_line": partial(stripe.set_line_amount, id_, cents),
        "discount": partial(stripe.discount_draft, id_, 10),
        "auto_advance": partial(edit_draft, auto_advance=True),
        "relabel": partial(edit_draft, metadata={"saga_instance_id": "another"}),
        "finalize_draft": partial(stripe.finalize, id_),
        "mark_uncollectible": partial(stripe.mark_uncollectible, id_),
        "collect_challenged": partial(stripe.collect_part, id_, cents, "challenges"),
        "collect_slowly": partial(stripe.collect_part, id_, cents, "processing"),
        "void_note": void_note,
        "credit_note": partial(stripe.credit_note, id_, cents),
        "credit_to_balance": partial(stripe.credit_note, id_, cents, "credit"),
        "pay_replacement": partial(stripe.pay_on_hosted_page, invoice["customer"]),
        "dispute_replacement": partial(stripe.dispute, invoice["customer"]),
        "void_replacement": void_replacement,
    }


def _on_its_payment(stripe: StripeDouble, id_: str, cents: int) -> Acts:
    def authenticate_part() -> None:
        stripe.authenticate(_newest(stripe.all("payment_intent", invoice=id_), "payment")["id"])

    return {
        "authenticate_part": authenticate_part,
        "finish_refund": partial(stripe.finish_refund, id_),
        "partly_win": partial(stripe.partly_win, id_, cents),
        "adjust_exchange": partial(stripe.adjust_exchange, id_, 50),
        "offer_appeal": partial(stripe.offer_appeal, id_),
        "prevent_dispute": partial(stripe.prevent_dispute, id_),
    }


def _on_its_customer(stripe: StripeDouble, invoice: Json, cents: int) -> Acts:
    customer = invoice["customer"]

    def verify(labels: Json) -> None:
        for status in ("processing", "verified" if cents % 2 else "canceled"):
            stripe.verify_identity(customer, status, labels)

    top_up = f"/v1/customers/{customer}/balance_transactions"
    return {
        "delete_customer": partial(stripe.delete_customer, customer),
        "become_exempt": partial(stripe.set_tax_exempt, customer, "reverse"),
        "clear_street": lambda: stripe.call(
            "POST", f"/v1/customers/{customer}", address=invoice["customer_address"] | {"line1": ""}
        ),
        "top_up": partial(stripe.call, "POST", top_up, amount=-cents, currency="eur"),
        "save_card": partial(stripe.save_card, customer),
        "verify": partial(verify, {"user_id": invoice["metadata"].get("user_id", "")}),
        "verify_customer": partial(verify, {}),
    }


def _by_other_products(box: Sandbox, ours: Json, cents: int) -> Acts:
    stripe = box.stripe

    def issue(**labels: str) -> str:
        """With our metadata but for these, as a second deployment or a careless script would."""
        customer = stripe.add_customer("a stranger")
        metadata = ours | {"auction_id": UNKNOWN_AUCTION} | labels
        draft = stripe.call("POST", "/v1/invoices", customer=customer, metadata=metadata)
        return stripe.finalize(stripe.add_line(draft["id"], cents))

    def void_stray() -> None:
        strays = [
            i for i in stripe.all("invoice") if i["metadata"].get("auction_id") == UNKNOWN_AUCTION
        ]
        stripe.void(_newest(strays, "stray invoice")["id"])

    def win_foreign() -> None:
        payments = {each["payment"]["payment_intent"] for each in stripe.all("invoice_payment")}
        foreign = [each for each in stripe.all("dispute") if each["payment_intent"] not in payments]
        stripe.win(_newest(foreign, "foreign dispute")["id"])

    return {
        "stray_invoice": issue,
        "void_stray": void_stray,
        "dispute_elsewhere": lambda: stripe.dispute(
            stripe.pay_on_hosted_page(issue(environment="elsewhere"))
        ),
        "dispute_in_yen": partial(stripe.foreign_dispute, cents, "jpy"),
        "win_foreign": win_foreign,
        "flood": lambda: stripe.foreign_events(
            _MORE_THAN_TWO_PAGES, box.now - timedelta(minutes=3), box.now, "invoice.paid"
        ),
    }


def _newest(found: list[Json], what: str) -> Json:
    if not found:
        raise Impossible(f"there is no {what}")
    return found[-1]
