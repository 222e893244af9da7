"""What people and other apps do to our invoices."""

from spotlight_sandbox.explorer.outlines.outline import BOB, CHALLENGED, PART, at, inside, outline
from spotlight_sandbox.explorer.story import FIRST_PAYER
from spotlight_sandbox.scenarios.story import Bid

_LINE, _FINALIZE = "* stripe POST /v1/invoiceitems", "* stripe POST */finalize"

OUTLINES = {
    "drafts are edited": outline(inside(_LINE, "auto_advance"), inside(_LINE, "relabel", call=2)),
    "every draft is changed": outline(
        *(inside(_LINE, "add_line", call=call) for call in range(1, 7))
    ),
    "a changed draft is finalized and paid": outline(
        inside(_FINALIZE, "add_line"),
        inside(_FINALIZE, "finalize_draft"),
        inside(_FINALIZE, "pay_on_page"),
        at(2, "dispute", PART, user=FIRST_PAYER),
    ),
    "a draft is finalized without its line": outline(inside(_LINE, "finalize_draft")),
    "part is credited and the rest is paid": outline(
        at(1, "credit_invoice", PART),
        at(2, "pay_on_page"),
        at(36, "revoke"),
        bids=CHALLENGED,
        tax_percent=19,
    ),
    "a note is voided and all is paid": outline(
        at(1, "credit_invoice", PART),
        at(2, "void_note"),
        at(3, "pay_on_page"),
        bids=CHALLENGED,
        tax_percent=19,
    ),
    "part is credited and nothing is paid": outline(at(1, "credit_invoice", PART), bids=CHALLENGED),
    "all that credit left is credited": outline(
        at(1, "credit_invoice"), bids=(Bid("ann", 50_000, "challenges", credit=7_000), BOB)
    ),
    "part is collected and nothing more": outline(
        at(1, "collect_part", PART), at(2, "refund", 1_000), bids=CHALLENGED
    ),
    "two payments are refunded and disputed": outline(
        at(1, "collect_part", PART),
        at(2, "pay_on_page"),
        at(3, "refund", 1_000),
        at(4, "cancel"),
        at(6, "dispute", PART),
        bids=CHALLENGED,
    ),
    "a part payment is in flight at the deadline": outline(
        at(11, "collect_slowly", PART), at(14.5, "clear_payment"), bids=CHALLENGED
    ),
    "an invoice is overpaid": outline(
        at(1, "collect_challenged", PART),
        at(2, "pay_on_page"),
        at(3, "authenticate_part"),
        at(4, "refund", 1_000),
        at(30, "goodwill"),
        bids=CHALLENGED,
    ),
    "an invoice is marked as paid and never runs": outline(
        at(1, "mark_paid"), at(2, "revoke"), at(28, "take_over"), bids=CHALLENGED
    ),
    "a revision without metadata wins": outline(
        at(1, "revise"),
        at(2, "revise"),
        at(3, "pay_on_page"),
        bids=CHALLENGED,
        quirks=("revision_keeps_metadata=False",),
    ),
    "a revision for another amount is paid": outline(
        at(1, "revise", PART), at(1, "pay_on_page"), bids=CHALLENGED
    ),
    "a revision meets the void": outline(inside("* stripe POST */void", "revise"), bids=CHALLENGED),
    "a revision meets the charge": outline(inside("* stripe POST */pay", "revise")),
    "a copy is paid and charged back": outline(
        at(26, "duplicate"), at(26, "pay_on_page"), at(26, "dispute", PART), at(30, "duplicate")
    ),
    "an invoice with our metadata has no sale": outline(
        at(2, "stray_invoice"), at(30, "void_stray")
    ),
    "the customer is deleted": outline(at(26, "delete_customer"), at(30, "refund", PART)),
    "a revision comes before the wait": outline(inside("AWAIT_PAYMENT", "revise"), bids=CHALLENGED),
}
