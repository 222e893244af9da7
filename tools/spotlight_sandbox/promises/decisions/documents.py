"""P7: where each document is filed, under what label, and what its e-invoice says."""

import re
from collections.abc import Iterator

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.story_world import StoryWorld, from_unix
from spotlight_sandbox.promises.records import Json

_HOME = "DE"
_EU_COUNTRIES_IN_STORIES = ("DE", "FR")
_COUNTS_AS_FRANCE = "MC"
_RETENTION_YEARS = 10


def allows_an_e_invoice(invoice: Json) -> bool:
    """Not without a street, nor where Stripe's reason for charging no tax does not hold."""
    return _category(invoice) is not None and bool(invoice["customer_address"]["line1"])


def _category(invoice: Json) -> str | None:
    country = invoice["customer_address"]["country"]
    if country == _HOME:
        return "S" if invoice["customer_tax_exempt"] == "none" else None
    if country in _EU_COUNTRIES_IN_STORIES:
        is_abroad = any(not each["value"].startswith(_HOME) for each in invoice["customer_tax_ids"])
        return "AE" if is_abroad else None
    return None if country == _COUNTS_AS_FRANCE else "O"


def documents_are_filed_and_labelled(world: StoryWorld) -> Iterator[str]:
    stored = world.box.objects("invoices")
    for book in world.books:
        for document in (book.invoice, *book.replacements, *book.notes):
            year = from_unix(document["created"]).year
            stem = f"{world.setting('ENV')}/{year}/{document['number']}_{document['id']}."
            labels = {
                "stripe-id": document["id"],
                "invoice-id": document.get("invoice", document["id"]),
                "retain-until": f"{year + _RETENTION_YEARS}-12-31",
            }
            for key in (each for each in stored if f"_{document['id']}." in each):
                metadata = stored[key].metadata
                if (
                    not key.startswith(stem)
                    or metadata | labels != metadata
                    or "147 AO" not in metadata["legal-basis"]
                ):
                    yield f"{key} is filed or labelled wrongly: {metadata}"
                if key.endswith(".xml"):
                    yield from (
                        f"{key} {x}"
                        for x in _faults(world, book, document, stored[key].body.decode())
                    )


def _faults(world: StoryWorld, book: InvoiceBooks, document: Json, xml: str) -> Iterator[str]:
    tax = sum(each["amount"] for each in document["total_taxes"] or ())
    is_note = document["object"] == "credit_note"
    due = {
        "TypeCode": "381" if is_note else "380",
        "CategoryCode": _category(book.invoice),
        "TaxTotalAmount": f"{tax / 100:.2f}",
        "TaxBasisTotalAmount": f"{(document['total'] - tax) / 100:.2f}",
        "RateApplicablePercent": "19" if _category(book.invoice) == "S" else None,
        "Name": book.invoice["customer_name"],
        "DateTimeString": f"{world.sent_auctions[book.auction_id].day:%Y%m%d}",
    }
    for name, value in due.items():
        if value and value not in re.findall(rf":{name}\b[^>]*>([^<]+)<", xml):
            yield f"does not give {name} as {value}"
    if not (allows_an_e_invoice(book.invoice) and world.could_win(book)):
        yield "should not have been written"
