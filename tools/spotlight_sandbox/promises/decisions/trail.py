"""P11: the audit trail tells of all that was decided, issued and sent."""

from collections.abc import Iterator

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.story_world import StoryWorld
from spotlight_sandbox.promises.records import Json

_Due = tuple[str, Json]
# By a person's act, the kind of entry that tells of it.
_ENTRIES = {
    "hand_over": "handed_over",
    "revoke": "revoked",
    "contest": "contested",
    "accept": "dispute_accepted",
    "settle": "settle_ordered",
    "resume_money": "money_resumed",
    "restore": "restored",
    "erase": "erased",
}


def the_trail_tells_of_everything(world: StoryWorld) -> Iterator[str]:
    if world.story.has_lost_recent_writes:
        return
    entries = [e | e["facts"] for e in world.records.all("Entry") if e["pk"] != "months"]
    of_sales = (due for book in world.books for due in _of_the_invoice(world, book))
    for what, facts in (*_of_the_story(world), *of_sales):
        if not any(e["what"] == what and facts.items() <= e.items() for e in entries):
            yield f"the audit trail lacks the entry {what} {facts}"


def _of_the_story(world: StoryWorld) -> Iterator[_Due]:
    acts = (each for each in world.story.acts if each.answered_at and each.verb in _ENTRIES)
    yield from ((_ENTRIES[each.verb], {}) for each in acts)
    yield from (("archived", {"key": key}) for key in world.box.objects("invoices"))
    for case in world.records.all("Case"):
        about = {"case_id": case["sk"].removeprefix("case#")}
        yield "case_opened", about
        yield from [("case_closed", about)] * bool(case["closed_at"])
    for saga_id, activation in world.activations.items():
        yield activation["outcome"].lower(), {"saga_id": saga_id}
    if any("] Notice" in each.subject for each in world.box.notifications):
        yield "notice_sent", {}


def _of_the_invoice(world: StoryWorld, book: InvoiceBooks) -> Iterator[_Due]:
    invoice = book.invoice
    issued = {"number": invoice["number"], "amount_cents": invoice["total"]}
    if book.log.by_us("finalized", invoice) or book.is_copy:
        yield "invoice_found" if book.is_copy else "invoiced", issued
    for note in book.issued_notes:
        facts = {"number": note["number"], "amount_cents": note["total"]}
        yield "credit_note", facts | {"out_of_band_cents": note["out_of_band_amount"] or 0}
    for refund in (each for each in book.refunds if each not in book.standing_refunds):
        yield "refund_failed", {"subject": refund["id"], "amount_cents": refund["amount"]}
    for dispute in book.disputes:
        yield "dispute", {"dispute_id": dispute["id"], "status": dispute["status"]}
    for each in (each for each in book.replacements if each["status"] == "paid"):
        yield "reissued", {"number": each["number"], "amount_cents": each["total"]}
    for document in (invoice, *book.notes, *book.replacements):
        if any(f"{document['number']}.pdf" in mail.attachments for mail in world.box.mail):
            yield "mailed", {"number": document["number"]}
