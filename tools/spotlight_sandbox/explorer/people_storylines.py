"""Storylines of people: in Stripe's Dashboard, at the terminal, and after a lost table."""

from collections.abc import Iterator
from datetime import timedelta

from spotlight_sandbox.explorer.draws import EDGE_HOURS, HOUR, PLACES, Draws
from spotlight_sandbox.explorer.story import FIRST_PAYER, LAST_INVOICED, LAST_PAYER, Cue
from spotlight_sandbox.explorer.table_loss import LOSSES
from spotlight_sandbox.scenarios.story import Event

_A_LULL = timedelta(minutes=38)
WHILE_UNPAID = ("PAY", "AWAIT_PAYMENT", "AWAIT_PAYMENT", "CHECK_PAYMENT", "VOID_INVOICE")
_ON_AN_OPEN_INVOICE = {
    "void": 1,
    "mark_paid": 1,
    "mark_uncollectible": 0.5,
    "credit_invoice": 3,
    "collect_part": 3,
    "collect_challenged": 0.5,
    "revise": 3,
    "revoke": 1,
    "cancel": 1,
    "send": 2,
    "delete_customer": 0.5,
}
_THEN = {"": 2, "pay_on_page": 5, "void_note": 0.5, "dispute": 1, "refund": 0.5}


class PeopleStorylines(Draws):
    def changed_draft(self) -> Iterator[Cue]:
        change = self.pick({"add_line": 2, "change_line": 1, "discount": 1, "": 1})
        site = self.pick({"* stripe POST /v1/invoiceitems": 3, "* stripe POST */finalize": 2})
        for verb in filter(None, (change, "finalize_draft" * (not change or self.chance(0.3)))):
            for nth in range(1, self.pick({1: 5, 6: 1}) + 1):
                yield Cue(Event(verb, user=LAST_INVOICED), 0, site, nth, 0.001)
        if self.chance(0.3):
            yield self.among(Event("pay_on_page", user=LAST_INVOICED), ("VOID_INVOICE",), 1)

    def changed_invoice(self) -> Iterator[Cue]:
        """It needs a bidder who is asked for 3-D Secure, to have an invoice that stays open."""
        verb = self.pick(_ON_AN_OPEN_INVOICE)
        cents = 5_001 if verb == "collect_part" else self.partial_cents()
        first = self.among(Event(verb, user=LAST_INVOICED, cents=cents), WHILE_UNPAID, 0.3)
        yield first
        for _ in range(2):
            if then := self.pick(_THEN):
                event = Event(then, user=LAST_INVOICED)
                is_raced = first.during or self.chance(0.2)
                first = (
                    self.among(event, WHILE_UNPAID, 0.5, 12)
                    if is_raced
                    else self.later(first, event)
                )
                yield first

    def copied_invoice(self) -> Iterator[Cue]:
        first = self.anywhere(Event("duplicate", user=LAST_INVOICED, cents=self.partial_cents()))
        yield first
        if self.chance(0.7):
            pay = Event("pay_on_page", user=LAST_INVOICED)
            yield (
                Cue(pay, 0, first.during, first.call) if first.during else self.later(first, pay, 0)
            )
            if self.chance(0.3):
                yield self.later(first, Event("dispute", user=LAST_PAYER), 0, 20)

    def repaid_by_hand(self) -> Iterator[Cue]:
        """A part is charged back before the ad runs, and Stripe will not refund the rest."""
        yield (first := self.at(Event("dispute", user=FIRST_PAYER, cents=5_001), 2, 2, 23))
        verb = self.pick({"take_over": 3, "close_case": 2, "repaid": 1, "note_out_of_band": 1})
        yield (second := self.later(first, Event(verb, user=FIRST_PAYER, cents=7_003)))
        verb = self.pick(
            {"win": 4, "dispute": 1, "goodwill": 1, "repaid": 2, "settle": 1, "lift_strike": 1}
        )
        yield self._raced_or_later(second, Event(verb, user=FIRST_PAYER))

    def invoiced_again(self) -> Iterator[Cue]:
        yield (
            first := self.at(Event("dispute", user=LAST_PAYER, cents=self.partial_cents()), 33, 57)
        )
        yield (won := self.later(first, Event("win", user=LAST_PAYER), 30, 600))
        if verb := self.pick({"": 3, "become_exempt": 1, "top_up": 3}):
            yield self.later(won, Event(verb, user=LAST_PAYER), 1)
        yield (reissued := self.later(won, Event("reissue"), 20, 40))
        if verb := self.pick({"": 2, "pay_on_page": 2, "reissue": 1, "dispute": 1, "goodwill": 1}):
            yield self._raced_or_later(reissued, Event(verb, user=LAST_PAYER))

    def goodwill(self) -> Iterator[Cue]:
        verb = self.pick(
            {"goodwill": 4, "repaid": 1, "note_out_of_band": 1, "credit_to_balance": 1}
        )
        cents = self.pick({7_003: 4, None: 1, 19_999: 1, 99_999: 0.5})
        yield (first := self.at(Event(verb, user=LAST_PAYER, cents=cents), 12, 24, 48))
        verbs = (
            "dispute",
            "goodwill",
            "fail_refund",
            "refund",
            "repaid",
            "settle",
            "send",
            "goodwill",
        )
        yield self._raced_or_later(first, Event(self.random.choice(verbs), user=LAST_PAYER))

    def cancellation(self) -> Iterator[Cue]:
        event = Event(self.pick({"sell_again": 3, "cancel": 2}))
        places = ("INVOICE_FINALIZE", "PAY", "WON_SLOT", "ACTIVATE", "DEACTIVATE")
        yield (first := self.among(event, places, 0.4, hours=self.pick({0: 1, 12: 2, 24: 1.5})))
        if verb := self.pick({"": 3, "dispute": 1, "cancel": 1, "hand_over": 1}):
            yield self.later(first, Event(verb, user=FIRST_PAYER))

    def housekeeping(self) -> Iterator[Cue]:
        verbs = ("hand_over", "hand_over_another", "lift_strike", "send", "settle", "close_case")
        yield self.anywhere(Event(self.random.choice(verbs), user=LAST_INVOICED))
        if self.chance(0.4):
            yield self.at(Event("erase", user=FIRST_PAYER), 24, 60, 60)

    def lost_table(self) -> Cue:
        """Mostly with a copy that is too old to know how the auction went."""
        verb = self.random.choice(sorted(LOSSES))
        unnoticed = timedelta(seconds=self.pick({0: 2, 1: 1, 1_200: 2}))
        if self.chance(0.3):
            places = tuple(place for place in PLACES if place.isupper())
            event = Event(verb, lasting=timedelta(seconds=self.pick({0: 2, 1: 1})), delay=unnoticed)
            return self.among(event, places, 0.6, hours=self.pick(EDGE_HOURS))
        copied_at = timedelta(seconds=self.random.choice((0.08, 0.2, 600, 22 * HOUR)))
        copy_age = max(timedelta(), self.time(self.random.choice((12, 24, 36, 36, 60))) - copied_at)
        return Cue(Event(verb, copied_at, lasting=copy_age, delay=unnoticed))

    def lost_table_among(self, cues: tuple[Cue, ...]) -> Iterator[Cue]:
        """After one of the events or after the day, with a copy from before some of them."""
        times = sorted(cue.event.at + cue.event.lasting for cue in cues if cue.event.at is not None)
        last = max(times, default=timedelta(hours=1))
        lost_at = self.random.choice((*times, last, last, max(last, timedelta(hours=49)))) + _A_LULL
        earlier = (each + _A_LULL / 2 for each in times if each + _A_LULL < lost_at)
        copied_at = self.random.choice(
            (timedelta(seconds=0.08), timedelta(seconds=9), lost_at, *earlier)
        )
        yield Cue(Event(self.random.choice(sorted(LOSSES)), copied_at, lasting=lost_at - copied_at))
        if self.chance(0.5):
            yield Cue(
                Event("abort", lost_at + _A_LULL / 4, saga=self.pick({"main": 2, "reclaim": 1}))
            )

    def _raced_or_later(self, first: Cue, event: Event) -> Cue:
        return self.among(event, ("operator",), 1) if self.chance(0.4) else self.later(first, event)
