"""P11: what each mail to an advertiser says. That each is sent is checked in `telling`."""

from collections.abc import Iterator

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.deadlines import link_mails, was_in_flight
from spotlight_sandbox.promises.decisions.story_world import (
    PROMPTLY,
    StoryWorld,
    from_unix,
    in_euros,
)
from spotlight_sandbox.promises.lost_turns import closed_at
from spotlight_sandbox.promises.records import Json
from spotlight_sandbox.runtime.mail import SentMail

_IN_GERMAN = str.maketrans(",.", ".,")
# By what a mail is about: words of its text, in English and in German.
_WORDS = {
    "link": ("confirm the payment", "zu bestätigen"),
    "invoice": ("Thank you for your payment", "vielen Dank"),
    "other invoice": ("for your records", "für Ihre Unterlagen"),
    "replacement": ("It replaces", "Sie ersetzt"),
    "credit note": ("It corrects", "Sie berichtigt"),
}


def mails_say_what_is_so(world: StoryWorld) -> Iterator[str]:
    unexplained = list(world.box.mail)
    if unexplained and world.setting("MAIL_FROM") == "platform":
        yield "a mail was sent, though that is left to the platform"
    for book in world.books:
        for about, document, mail in _mails_about(world, book):
            unexplained = [each for each in unexplained if each is not mail]
            yield from (
                f"a mail about {document['id']} {x}"
                for x in _faults(world, book, about, document, mail)
            )
    yield from (f"nothing called for the mail {mail.subject!r}" for mail in unexplained)


def _mails_about(world: StoryWorld, book: InvoiceBooks) -> Iterator[tuple[str, Json, SentMail]]:
    documents = [("credit note", each) for each in book.notes]
    documents += (("replacement", each) for each in book.replacements if each["status"] == "paid")
    if world.could_win(book) or book.notes:
        documents.append(("invoice" if world.could_win(book) else "other invoice", book.invoice))
    for about, document in documents:
        own = (m for m in world.box.mail if f"{document['number']}.pdf" in m.attachments)
        yield from ((about, document, mail) for mail in own)
    if not book.is_copy:
        yield from (("link", book.invoice, mail) for mail in link_mails(world, book))


def _faults(
    world: StoryWorld, book: InvoiceBooks, about: str, document: Json, mail: SentMail
) -> Iterator[str]:
    customer, day = (
        world.box.stripe.get(book.invoice["customer"]),
        world.sent_auctions[book.auction_id].day,
    )
    is_german = "de-DE" in customer.get("preferred_locales", ())
    facts = [
        _WORDS[about][is_german],
        document["number"],
        book.invoice["number"],
        f" {book.invoice['customer_name']},",
    ]
    facts.append(f"{day:%d.%m.%Y}" if is_german else f"{day.day} {day:%B %Y}")
    if about == "link":
        links = world.events("payment_link", invoice_id=book.id)
        is_untouched = not (book.notes or book.charges)
        cents = book.invoice["amount_due"] if is_untouched else None
        if links and is_untouched and links[0]["amount_cents"] != cents:
            yield "comes with an event that names another amount"
    else:
        cents = document["total"]
    if cents is not None:
        facts.append(in_euros(cents).translate(_IN_GERMAN if is_german else {}))
    if about == "credit note" and document["invoice"] != book.id:
        facts.remove(book.invoice["number"])
    for fact in (each for each in facts if each not in f"{mail.subject} {mail.body}"):
        yield f"does not say {fact!r}"
    if mail.to != book.invoice["customer_email"]:
        yield f"went to {mail.to}"


def mails_go_out_at_once_and_once(world: StoryWorld) -> Iterator[str]:
    story = world.story
    for book in (
        each
        for each in world.books
        if not world.box.stripe.get(each.invoice["customer"]).get("deleted")
    ):
        mails, link = link_mails(world, book), world.event("payment_link", invoice_id=book.id)
        ending = world.event("declined", "won", auction_id=book.auction_id, user_id=book.user)
        if link and mails and world.is_late(link.at, mails[0].at, PROMPTLY):
            yield f"the link of {book} was mailed late"
        if (
            len(mails) > 1 + sum(act.tries for act in story.of("send_link", book.id))
            and not story.troubles
        ):
            yield f"the link of {book} was mailed {len(mails)} times"
        published = [e.at for e in world.box.published if f"/{book.id}-" in e.detail.get("url", "")]
        for order in (each for each in story.of("send_link", book.id) if each.answered_at):
            ended_at = from_unix(closed_at(book) or world.now.timestamp())
            is_due = link and link.at < order.began_at and not was_in_flight(world, book)
            is_open = is_due and (order.last_tried_at or world.now) + PROMPTLY < ended_at
            is_sent = any(at >= order.began_at for at in (*published, *(m.at for m in mails)))
            if is_open and not is_sent and story.was_calm(order.began_at, order.began_at):
                yield f"the link of {book} was not sent again on the operator's order"
        if ending and any(mail.at > ending.at + PROMPTLY for mail in mails):
            yield f"the link of {book} was mailed when its turn was over"
        for document in (book.invoice, *book.notes, *book.replacements):
            sent = [m.at for m in world.box.mail if f"{document['number']}.pdf" in m.attachments]
            orders = story.of("send", document["id"])
            for order in (
                each for each in orders if each.answered_at and sent and sent[0] < each.began_at
            ):
                if sent[-1] < order.began_at:
                    yield f"{document['id']} was not mailed again on the operator's order"
