"""Kinds of bidder. A chargeback passes the day on, so that each story has two of them win."""

from dataclasses import replace

from spotlight_sandbox.explorer.outlines.outline import ANN, BOB, CAT, PART, at, inside, outline
from spotlight_sandbox.explorer.story import Cue, Story
from spotlight_sandbox.scenarios.story import Bid

_MORE_THAN_A_PAGE = tuple(
    Bid(f"barred{rank}", 70_000 - 1_000 * rank, strikes=3) for rank in range(11)
)


def _both_win(first: Bid, second: Bid, *cues: Cue, tax_percent: int = 0) -> Story:
    return outline(
        *cues,
        at(2, "dispute"),
        at(30, "refund", PART),
        bids=(first, second),
        tax_percent=tax_percent,
    )


OUTLINES = {
    "a card that is not the default, and a Link wallet": _both_win(
        replace(ANN, card="not_default"), replace(BOB, card="link")
    ),
    "a legacy source, and a customer's credit": outline(
        at(2, "dispute"),
        at(4, "revoke"),
        bids=(
            Bid("dan", 60_000, "bank_account"),
            replace(ANN, card="legacy_source"),
            replace(BOB, credit=90_000),
        ),
    ),
    "a card is charged back at once, and a third strike bars": outline(
        bids=(Bid("ann", 50_000, "disputes", strikes=2), replace(BOB, card="inquires"), CAT)
    ),
    "buyers in the EU and outside it": _both_win(
        replace(ANN, country="FR", vat_id="FR12345678901"),
        replace(BOB, country="US"),
        tax_percent=19,
    ),
    "buyers whose tax is unclear": _both_win(
        replace(ANN, country="FR", vat_id="DE123456789"), replace(BOB, country="MC"), tax_percent=19
    ),
    "a buyer without a street, and one who is exempt": _both_win(
        ANN,
        BOB,
        inside("* stripe POST /v1/invoiceitems", "clear_street"),
        inside("* stripe POST /v1/invoiceitems", "become_exempt", call=2),
        tax_percent=19,
    ),
    "the winner is on the second page of bids": outline(
        at(2, "dispute"), bids=(*_MORE_THAN_A_PAGE, ANN, BOB)
    ),
    "a strike and a revocation count on the next day": replace(
        outline(at(2, "dispute"), at(23, "revoke"), settings=("STRIKE_LIMIT=1",)),
        auctions=((ANN, BOB, CAT),) * 2,
    ),
}
