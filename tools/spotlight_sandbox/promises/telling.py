"""P11: whoever must act or know is told. What is due comes from Stripe's objects."""

from collections import Counter
from collections.abc import Iterator

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.lost_turns import closed_at, window_end
from spotlight_sandbox.promises.ranking import awaits_a_person
from spotlight_sandbox.promises.world import World

_TIME_TO_SEND_SECONDS = 60
_TWO_POLLS_SECONDS = 1800
_WINDOW_ENDED = ("not_paid_in_time", "link_not_delivered")
_PUBLISHED = (
    "skipped declined won live house_ad cancelled charged_back pulled dispute_closed refunded"
    " struck strike_lifted document_issued"
)


def challenged_bidders_get_their_link(world: World) -> Iterator[str]:
    for book in filter(lambda each: _waited_for_its_bidder(world, each), world.books):
        page = f"/{book.id}-"
        links = (e.detail["url"] for e in world.box.published if e.detail_type == "payment_link")
        if not any(page in link for link in links):
            yield f"the payment link of {book} was never published"
        is_excused = f"lost_turn.{book.id}" in world.records.known_cases("undeliverable") or (
            book.is_paid and _has_had_case(world, "undeliverable", f"payment_link.{book.id}")
        )
        if _sends_mail(world) and not is_excused:
            mails = (m for m in world.box.mail if m.to == book.invoice["customer_email"])
            if not any(page in mail.body for mail in mails):
                yield f"the payment link of {book} was never mailed, and no case said so"


def _waited_for_its_bidder(world: World, book: InvoiceBooks) -> bool:
    """A fault can hold a link up until the invoice is closed for another reason than time."""
    intents = world.box.stripe.all("payment_intent", invoice=book.id)
    challenges = [book.log.first("payment_intent.requires_action", each) for each in intents]
    challenged_at = [each["created"] for each in challenges if each]
    until = closed_at(book) or world.now.timestamp()
    if book.is_copy:
        return False
    if challenged_at and world.faultless:
        return bool(until > min(challenged_at) + _TIME_TO_SEND_SECONDS)
    failures = [book.log.first("payment_intent.payment_failed", each) for each in intents]
    until = min(until, window_end(world, world.days[book.auction_id], book.invoice["created"]))
    has_time_after_failing = any(e and e["created"] + _TWO_POLLS_SECONDS < until for e in failures)
    return bool(challenged_at or has_time_after_failing) and any(
        entry["what"] == "declined" and entry["facts"].get("reason_code") in _WINDOW_ENDED
        for entry in world.records.of(book.auction_id, "Entry")
        if entry["facts"].get("invoice_id") == book.id
    )


def advertisers_get_each_document(world: World) -> Iterator[str]:
    if not _sends_mail(world):
        return
    stored = world.box.objects("invoices")
    sent = Counter((mail.to, file) for mail in world.box.mail for file in mail.attachments.values())
    ordered_again = any(
        e["facts"]["by"] for e in world.records.all("Entry") if e["what"] == "mailed"
    )
    # A note's e-invoice, and so its mail, waits until its invoice has won or lost.
    for book in (each for each in world.books if not each.is_payable):
        customer = world.box.stripe.get(book.invoice["customer"])
        addresses = {book.invoice["customer_email"], customer.get("email") or ""}
        invoices = [book.invoice] if book.id in _winning_invoices(world) else []
        replacements = [each for each in book.replacements if each["status"] == "paid"]
        for document in (*invoices, *replacements, *book.issued_notes):
            files = [key for key in stored if f"_{document['id']}." in key and ".json" not in key]
            name = f"{document['object']}.{document['id']}"
            if name in world.records.known_cases("undeliverable"):
                continue
            for key in files:
                count = sum(sent[address, stored[key].body] for address in addresses)
                if not count or (count > 1 and world.faultless and not ordered_again):
                    yield f"{key} was mailed to {book.user} {count} times"


def the_platform_gets_each_event(world: World) -> Iterator[str]:
    published = {(each.detail_type, each.detail["id"]) for each in world.box.published}
    for entry in world.records.all("Entry"):
        event_id = f"{entry['auction_id']}/{entry['what']}/{entry['subject']}"
        if entry["what"] in _PUBLISHED.split() and (entry["what"], event_id) not in published:
            yield f"the event {event_id} was never published"
    told = {(each.detail_type, each.detail["invoice_id"]) for each in world.box.published}
    for book in world.books:
        due = {
            "won": book.id in _winning_invoices(world),
            "live": book.id in world.shown_invoices,
            "refunded": bool(book.standing_refunds) and book.is_paid,
            "charged_back": any(each["id"] in world.deactivated for each in book.chargebacks),
        }
        for kind in (kind for kind, is_due in due.items() if is_due):
            if (kind, book.id) not in told and not awaits_a_person(world, book.auction_id):
                yield f"no event says that {book} is {kind}"


def the_operator_gets_each_case(world: World) -> Iterator[str]:
    told = " ".join(each.message for each in world.box.notifications)
    for cause in world.records.open_cases():
        if cause["subject"] not in told:
            yield f"nobody was notified of the case {cause['kind']}:{cause['subject']}"


def the_operator_gets_each_chargeback(world: World) -> Iterator[str]:
    notices = [each.message for each in world.box.notifications if "] Notice" in each.subject]
    for book in world.books:
        for dispute in book.chargebacks:
            is_told = any(dispute["id"] in notice for notice in notices)
            if not is_told and not world.restarts_exhausted(f"dispute:{dispute['id']}"):
                yield f"nobody was notified of the chargeback {dispute['id']}"


def _winning_invoices(world: World) -> set[str]:
    return {turn.sale["invoice_id"] for turn in world.turns if turn.sale["status"] == "won"}


def _sends_mail(world: World) -> bool:
    return world.setting("MAIL_FROM") not in ("", "platform")


def _has_had_case(world: World, kind: str, subject: str) -> bool:
    causes = (case["cause"] for case in world.records.all("Case"))
    return any((each["kind"], each["subject"]) == (kind, subject) for each in causes)
