"""P9 and P11: a case opens only for its cause, closes with it, and tells the operator once."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from spotlight_sandbox.promises.billing import is_in_flight
from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.deadlines import window_end
from spotlight_sandbox.promises.decisions.documents import allows_an_e_invoice
from spotlight_sandbox.promises.decisions.notes import stripe_may_refuse_notes
from spotlight_sandbox.promises.decisions.story_world import StoryWorld, from_unix, in_euros
from spotlight_sandbox.promises.records import Json
from spotlight_sandbox.promises.world import day_start

_HOUR = timedelta(hours=1)


def cases_have_their_cause(world: StoryWorld) -> Iterator[str]:
    books = {book.id: book for book in world.books}
    books |= {each["id"]: book for book in world.books for each in book.replacements}
    for case in world.records.all("Case"):
        cause, opened_at = case["cause"], datetime.fromisoformat(case["opened_at"])
        name, book = f"{cause['kind']}:{cause['subject']}", books.get(cause["invoice_id"])
        had_cause, has_cause = _causes(world, cause, book, opened_at)
        if not had_cause:
            yield f"the case {name} opened without cause"
        elif not (case["closed_at"] or has_cause):
            yield f"the case {name} outlived its cause"


def _causes(
    world: StoryWorld, cause: Json, book: InvoiceBooks | None, opened_at: datetime
) -> tuple[bool, bool]:
    """Whether it can have had one when it opened, and can have one now. `money` checks amounts."""
    stripe, subject = world.box.stripe, cause["subject"]
    was_troubled = not world.story.was_calm(opened_at, opened_at)
    is_overpaid = bool(book and book.invoice["amount_overpaid"])
    is_deleted = bool(book and stripe.get(book.invoice["customer"]).get("deleted"))
    match cause["kind"], book:
        case "inquiry", InvoiceBooks():
            was_one = any(
                each.startswith("warning") for each in world.statuses_of(stripe.get(subject))
            )
            return was_one and cause["amount_cents"] == stripe.get(subject)["amount"], True
        case "unknown_charge", None:
            is_ours = any(each["id"] == subject for b in world.books for each in b.disputes)
            return not is_ours and cause["amount_cents"] == stripe.get(subject)["amount"], True
        case "fraud_warning", InvoiceBooks():
            warning = stripe.get(subject)
            return cause["amount_cents"] == stripe.get(warning["charge"])["amount"], warning[
                "actionable"
            ] or world.now < opened_at + 25 * _HOUR
        case "credit_note_refused", InvoiceBooks():
            is_refused = stripe_may_refuse_notes(world) or is_overpaid or _is_past_its_total(book)
            return is_refused or was_troubled or _is_raced(book, opened_at), is_refused
        case "refund_owed", InvoiceBooks():
            is_plain = len(book.charges) == 1 and not (book.disputes or book.notes or book.refunds)
            return not is_plain or is_overpaid or stripe_may_refuse_notes(world), True
        case "double_loss" | "reinvoice", InvoiceBooks():
            return bool(book.chargebacks or book.refunds or book.transfers or book.notes), True
        case "payment_stuck", InvoiceBooks():
            return opened_at >= _stuck_from(world, book), is_in_flight(world, book.id)
        case "changed_in_stripe", _:
            is_retried = cause["is_being_retried"] or subject.endswith("/open")
            return is_overpaid or (is_retried and was_troubled), is_overpaid
        case "undeliverable", _:
            return is_deleted or was_troubled, is_deleted or subject.startswith("lost_turn.")
        case "invoice_incomplete", InvoiceBooks():
            return not allows_an_e_invoice(book.invoice), True
        case "archive_failed", _:
            return was_troubled, False
        case "saga_failed", _:
            return was_troubled, True
    return cause["kind"] == "short_served", True


def _is_past_its_total(book: InvoiceBooks) -> bool:
    """Stripe counts the refunds that have no note against what is left to credit."""
    linked = sum(link["amount_refunded"] for note in book.notes for link in note["refunds"])
    refunded = sum(each["amount"] for each in book.refunds)
    return bool(book.noted_cents + refunded - linked > book.invoice["total"])


def _is_raced(book: InvoiceBooks, at: datetime) -> bool:
    """Somebody else moved its money while a note of ours was on its way."""
    made = (each for each in (*book.refunds, *book.notes) if not book.is_ours(each))
    return any(abs(from_unix(each["created"]) - at) < _HOUR / 30 for each in made)


def _stuck_from(world: StoryWorld, book: InvoiceBooks) -> datetime:
    day, first = (
        world.sent_auctions[book.auction_id].day,
        world.books_of(book.auction_id, book.user)[0],
    )
    deadline = window_end(world, day, from_unix(first.invoice["created"]))
    is_cut_short = world.story.acts and (
        world.possibly_revoked(world.bid_of(book), world.now)
        or world.story.of("cancel")
        or world.story.troubles
    )
    return min(
        (from_unix(first.invoice["created"]) if is_cut_short else deadline) + _HOUR,
        day_start(day) - _HOUR,
    )


def causes_have_their_case(world: StoryWorld) -> Iterator[str]:
    known, stripe = world.records.known_cases, world.box.stripe
    for book in world.books:
        for charge in book.charges:
            for warning in stripe.all("radar.early_fraud_warning", charge=charge["id"]):
                if warning["actionable"] and warning["id"] not in known("fraud_warning"):
                    yield f"the fraud warning on {book} has no case"


def closed_cases_stay_closed(world: StoryWorld) -> Iterator[str]:
    cases = {case["sk"].removeprefix("case#"): case for case in world.records.all("Case")}
    for act in (each for each in world.story.of("close_case") if each.answered_at):
        case, amounts = cases[act.subject], world.memory.case_amounts[act.subject]
        since = [cents for at, cents in amounts if at >= act.began_at]
        # None stands for a time in which its cause was gone.
        if (
            not case["closed_at"]
            and set(since) <= {act.cents}
            and not act.subject.startswith("refund_owed")
        ):
            yield f"the case {act.subject} is open again, for the amount at which it was closed"


def cases_are_told_once_and_in_full(world: StoryWorld) -> Iterator[str]:
    books = {book.id: book for book in world.books}
    for case in world.records.all("Case"):
        cause, name = case["cause"], case["sk"].removeprefix("case#")
        told = [each for each in world.box.notifications if f"Case: {name}\n" in each.message]
        if not told or (len(told) > case["times_opened"] and not world.story.troubles):
            yield f"the case {name} opened {case['times_opened']} times, and was told {len(told)}"
        book = books.get(cause["invoice_id"])
        amounts = {
            in_euros(cents) for _, cents in world.memory.case_amounts[name] if cents is not None
        }
        for message in (each.message for each in told):
            facts = [book.user, book.invoice["number"]] if book and "lost_turn" not in name else []
            has_amount = cause["kind"] == "saga_failed" or any(each in message for each in amounts)
            is_whole = all(fact in message for fact in facts) and "spotlight " in message
            if not (has_amount and is_whole) or "None" in message:
                yield f"the mail about the case {name} lacks a fact: {message!r}"
        if cause["kind"] == "inquiry" and told:
            dispute = world.box.stripe.get(cause["subject"])
            is_open = world.statuses_of(dispute) == {"warning_needs_response"}
            due_by = f"{from_unix(dispute['evidence_details']['due_by']):%Y-%m-%d %H:%M}"
            if is_open and due_by not in told[0].message:
                yield f"the mail about the case {name} does not give its deadline"
