"""Money that goes back, and invoices that are written again."""

from typing import Any

from spotlight_sandbox.explorer.outlines.outline import (
    ANN,
    OTHER_PART,
    PART,
    at,
    inside,
    outline,
)
from spotlight_sandbox.explorer.story import FIRST_PAYER, Cue, Fault, Story
from spotlight_sandbox.scenarios.story import Bid

_WON = (at(50, "dispute"), at(52, "win"))
_TWO_STEPS: dict[str, Any] = {"quirks": ("draft_can_be_paid_out_of_band=False",)}


def _left_open(verb: str) -> tuple[Cue, ...]:
    """Between a replacement's finalizing and its being marked as paid."""
    return at(53, "reissue"), inside("operator stripe POST */pay", verb, call=2)


def _dies_at(request: str, *cues: Cue, kind: str = "crash_before") -> Story:
    fault = Fault(kind, f"operator stripe {request}", 1)
    return outline(*cues, faults=(fault,), abandons_commands=True)


OUTLINES = {
    "all is refunded before the day": outline(at(2, "refund")),
    "a refund before the day fails": outline(
        at(2, "refund"), at(4, "fail_refund"), at(30, "reissue")
    ),
    "all is given up before the day": outline(at(2, "goodwill_of_all"), at(4, "fail_refund")),
    "a refund fails between two others": outline(
        at(30, "refund", PART),
        at(30, "fail_refund"),
        at(32, "refund", OTHER_PART),
        at(34, "goodwill", PART),
    ),
    "credit and a card paid for an ad that never ran": outline(
        at(2, "cancel"), bids=(Bid("ann", 50_000, credit=7_000),)
    ),
    "a debt was paid with an ad that never ran": outline(
        at(2, "cancel"), bids=(Bid("ann", 50_000, debt=3_000),)
    ),
    "a goodwill is refunded and then charged back": outline(
        at(30, "goodwill", PART),
        at(31, "goodwill", 99_999),
        at(50, "dispute"),
        at(51, "goodwill", PART),
        at(53, "win"),
    ),
    "more is repaid than was paid": outline(
        at(30, "repaid", PART),
        at(31, "repaid", 99_999),
        at(33, "close_case"),
        at(34, "settle"),
    ),
    "a note tells of a transfer": outline(
        at(30, "note_out_of_band", PART),
        at(31, "repaid", OTHER_PART),
        at(32, "note_out_of_band", 3_000),
        at(33, "repaid", 3_000),
    ),
    "a chargeback is won after a takeover": outline(
        at(2, "dispute", PART),
        at(3, "close_case"),
        at(4, "win", user=FIRST_PAYER),
        at(5, "repaid", OTHER_PART, user=FIRST_PAYER),
    ),
    "a second chargeback follows a takeover": outline(
        at(2, "dispute", PART),
        at(3, "close_case"),
        at(4, "dispute", OTHER_PART),
        at(5, "take_over"),
        bids=(ANN,),
    ),
    "Stripe refuses to refund what has a note": outline(
        at(2, "dispute", PART),
        at(4, "win"),
        bids=(ANN,),
        quirks=("notes_limit_plain_refunds=True",),
    ),
    "Stripe refuses the note of a chargeback": outline(
        at(30, "dispute"), at(53, "win"), quirks=("out_of_band_note_on_disputed_invoice=False",)
    ),
    "a transfer is recorded while a refund is in doubt": outline(
        at(2, "revoke"),
        inside("REFUND stripe POST /v1/credit_notes", "repaid", PART),
        faults=(Fault("stripe_500_late", "REFUND stripe POST /v1/credit_notes", 1, 200),),
    ),
    "a replacement is paid by card": outline(*_WON, *_left_open("pay_replacement"), **_TWO_STEPS),
    "a replacement is paid and charged back": outline(
        *_WON,
        *_left_open("pay_replacement"),
        inside("operator stripe POST */pay", "dispute_replacement", call=2),
        **_TWO_STEPS,
    ),
    "a replacement is voided": outline(
        *_WON, *_left_open("void_replacement"), at(55, "reissue"), **_TWO_STEPS
    ),
    "a replacement would bear other tax": outline(
        *_WON, at(52.5, "become_exempt"), at(53, "reissue"), tax_percent=19
    ),
    "a replacement takes the customer's credit": outline(
        *_WON,
        at(52.5, "top_up"),
        at(53, "reissue"),
        at(55, "refund", PART),
        tax_percent=19,
        faults=(
            Fault(
                "stripe_500_before", "operator stripe POST /v1/customers/*/balance_transactions", 1
            ),
        ),
    ),
    "a pulled ad is paid for after all": outline(
        at(30, "dispute"), at(32, "win"), at(33, "reissue"), at(35, "refund_missed")
    ),
    "a revoked ad's missed time is refunded in parts": outline(
        at(26, "refund", 1_000), at(36, "revoke"), at(38, "refund", PART), at(43, "refund_missed")
    ),
    "a chargeback meets the refund": outline(
        at(2, "delete_asset"),
        inside("REFUND stripe POST /v1/credit_notes", "dispute", PART),
        at(26, "goodwill", PART),
    ),
    "missed time is refunded in the Dashboard": outline(
        at(2, "dispute", PART),
        at(3, "win", user=FIRST_PAYER),
        at(30, "revoke", user="ann"),
        at(46, "revoke"),
        at(47, "refund", PART),
    ),
    "a transfer's command dies before its note": _dies_at(
        "POST /v1/credit_notes", at(30, "repaid", PART)
    ),
    "a goodwill's command dies before its refund": _dies_at(
        "POST /v1/credit_notes", at(30, "goodwill", PART)
    ),
    "a replacement's command dies before its end": _dies_at(
        "POST /v1/invoices/*/pay", *_WON, at(53, "reissue"), kind="crash_after"
    ),
    "a note and a transfer repay an ad that never ran": outline(
        at(2, "dispute", PART),
        at(3, "note_out_of_band", OTHER_PART),
        at(4, "take_over"),
        at(5, "win"),
        bids=(ANN,),
    ),
    "a takeover is followed by a failed refund": outline(
        at(1, "refund", OTHER_PART),
        at(2, "dispute", PART),
        at(3, "close_case"),
        at(4, "fail_refund"),
        at(5, "close_case"),
        at(6, "settle"),
        bids=(ANN,),
        quirks=("chargeback_fails_pending_refund=False",),
    ),
}
