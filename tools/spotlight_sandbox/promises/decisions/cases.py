"""P9: a case opens only for its cause, and closes with it."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from spotlight_sandbox.promises.billing import is_in_flight
from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.deadlines import window_end
from spotlight_sandbox.promises.decisions.documents import allows_an_e_invoice
from spotlight_sandbox.promises.decisions.notes import stripe_may_refuse_notes
from spotlight_sandbox.promises.decisions.story_world import PROMPTLY, StoryWorld, from_unix
from spotlight_sandbox.promises.records import Json
from spotlight_sandbox.promises.world import day_start

_HOUR = timedelta(hours=1)


def cases_have_their_cause(world: StoryWorld) -> Iterator[str]:
    books = {book.id: book for book in world.books}
    books |= {each["id"]: book for book in world.books for each in book.replacements}
    for case in world.records.all("Case"):
        cause, opened_at = case["cause"], datetime.fromisoformat(case["opened_at"])
        name, book = f"{cause['kind']}:{cause['subject']}", books.get(cause["invoice_id"])
        # A restore makes such a case again from the trail, which has only its amount.
        if "details were lost" in cause["detail"]:
            continue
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
            dispute = stripe.get(subject)
            is_won = dispute["status"] == "won"
            return not is_ours and cause["amount_cents"] == dispute["amount"], not is_won
        case "fraud_warning", InvoiceBooks():
            warning = stripe.get(subject)
            changes = (from_unix(each["created"]) for each in (*book.refunds, *book.disputes))
            # It is looked at daily.
            is_unnoticed = world.now < max([opened_at, *changes]) + 25 * _HOUR
            is_of_the_charge = cause["amount_cents"] == stripe.get(warning["charge"])["amount"]
            return is_of_the_charge, warning["actionable"] or is_unnoticed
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
        case "changed_in_stripe", _ if subject.endswith("/restored"):
            is_in_doubt = world.story.has_lost_a_table and not _is_known_to_be_taken_over(
                world, cause
            )
            return is_in_doubt, True
        case "changed_in_stripe", None if subject.endswith("/unknown"):
            return True, stripe.get(cause["invoice_id"])["status"] != "void"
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


def _is_known_to_be_taken_over(world: StoryWorld, cause: Json) -> bool:
    """The trail still told the restore of the closing, and nothing has come back since."""
    (book,) = (each for each in world.books if each.id == cause["invoice_id"])
    lost_at = world.story.of("lose_table")[0].began_at
    closings = [e for e in world.story.of("close_case", f"refund_owed:{book.id}") if e.answered_at]
    is_in_the_trail = any(at < lost_at.timestamp() for at, _ in world.takeovers(book))
    has_moved = any(
        from_unix(entry["created"]) > act.began_at - PROMPTLY
        and from_unix(entry["created"]) < lost_at + PROMPTLY
        for act in closings
        for dispute in book.disputes
        for entry in dispute["balance_transactions"]
    )
    is_plain = book.refunds == book.standing_refunds or not book.disputes
    return len(closings) == 1 and is_in_the_trail and is_plain and not has_moved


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
    story, day = world.story, world.sent_auctions[book.auction_id].day
    issued_at = from_unix(world.books_of(book.auction_id, book.user)[0].invoice["created"])
    is_revoked = world.possibly_revoked(world.bid_of(book), world.now)
    is_cut_short = is_revoked or story.of("cancel") or story.troubles
    ends_at = issued_at if is_cut_short else window_end(world, day, issued_at)
    return min(ends_at + _HOUR, day_start(day) - _HOUR)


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
