"""Storylines of banks, cardholders and outages."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from spotlight_sandbox.explorer.draws import EDGE_HOURS, HOUR, PLACES, Draws
from spotlight_sandbox.explorer.story import FIRST_PAYER, LAST_INVOICED, LAST_PAYER, Cue
from spotlight_sandbox.scenarios.story import SERVICES, Event

AFTER_A_CHARGEBACK = ("READ_DISPUTE", "CREDIT_NOTE", "DEACTIVATE", "START_RECLAIM", "SETTLE")


class BankStorylines(Draws):
    only_harmless: bool

    def chargeback(self) -> Iterator[Cue]:
        user = self.pick({FIRST_PAYER: 3, LAST_PAYER: 1})
        first = self.anywhere(Event("dispute", user=user, cents=self.partial_cents()))
        yield first
        yield from self.ending(first, user)
        if self.chance(0.12):
            # Past the reminder, Smart Disputes and the deadline.
            yield self.later(first, Event("sweep"), 12 * 24 * 60)
        if not self.only_harmless and self.chance(0.06):
            outage = Event("outage", service="stripe", lasting=timedelta(minutes=12))
            yield self.among(outage, ("CREDIT_NOTE",), 1)

    def partial_chargeback(self) -> Iterator[Cue]:
        """Only after a partial one does Stripe accept the same note twice."""
        at = self.time(self.pick({2: 1, 30: 2}))
        if self.chance(0.4):
            yield Cue(Event("pause_money", at, lasting=timedelta(minutes=15)))
        yield Cue(Event("dispute", at, user=FIRST_PAYER, cents=5_001))

    def two_chargebacks(self) -> Iterator[Cue]:
        yield Cue(
            Event(
                "dispute",
                self.time(self.pick({2: 3, 23: 1})),
                None,
                FIRST_PAYER,
                self.partial_cents(),
            )
        )
        second = Event(
            "dispute", user=self.pick({FIRST_PAYER: 1, LAST_PAYER: 1}), cents=self.partial_cents()
        )
        yield (
            self.among(second, AFTER_A_CHARGEBACK, 1) if self.chance(0.5) else self.anywhere(second)
        )

    def failed_activation(self) -> Iterator[Cue]:
        cause = Event(self.pick({"revoke": 1, "delete_asset": 1}), user=LAST_PAYER)
        yield self.among(cause, ("ACTIVATE", "WON_SLOT"), 0.5, hours=self.pick({2: 1, 23: 1}))
        verb = self.pick({"dispute": 6, "refund": 2, "inquiry": 1, "fail_refund": 2, "sweep": 2})
        follow_up = Event(
            verb, user=LAST_PAYER, cents=self.partial_cents() if verb == "dispute" else None
        )
        cue = self.among(follow_up, ("REFUND",), 0.7, hours=self.pick({24: 1, 48: 1}))
        yield cue
        if verb == "dispute":
            yield from self.ending(cue, LAST_PAYER)

    def inquiry(self) -> Iterator[Cue]:
        opened = self.anywhere(Event("inquiry", user=FIRST_PAYER))
        yield opened
        follow_up = Event(self.pick({"escalate": 2, "close_inquiry": 1}), user=FIRST_PAYER)
        yield self.after(opened, follow_up, ("READ_DISPUTE",))

    def dashboard(self) -> Iterator[Cue]:
        verb = self.pick({"refund": 3, "credit_note": 1})
        made = self.anywhere(Event(verb, user=LAST_PAYER, cents=self.partial_cents()))
        yield made
        if self.chance(0.6):
            verb = self.pick({"fail_refund": 2, "finish_refund": 1, "dispute": 2})
            yield self.after(made, Event(verb, user=LAST_PAYER), ("sweep",))

    def takedown(self) -> Iterator[Cue]:
        yield self.anywhere(Event(self.pick({"revoke": 3, "delete_asset": 1}), user=LAST_INVOICED))

    def miscellaneous(self) -> Iterator[Cue]:
        verbs = ("foreign_dispute", "fraud_warning", "fraud_warning", "delete_customer", "verify")
        first = self.anywhere(Event(self.random.choice((*verbs, "save_card")), user=LAST_INVOICED))
        yield first
        if verb := self.pick({"": 2, "close_case": 1, "refund": 1, "dispute": 1}):
            yield self.later(first, Event(verb, user=LAST_PAYER))

    def unannounced(self) -> Iterator[Cue]:
        """Stripe makes no event of it, or buries its event under those of other products."""
        verb = self.random.choice(("silent_refund", "silent_dispute", "dispute", "refund"))
        yield (first := self.at(Event(verb, user=LAST_PAYER), 2, 30, 50))
        if not verb.startswith("silent"):
            yield self.later(first, Event("flood", user=LAST_PAYER), 2, 4)

    def missed_time(self) -> Iterator[Cue]:
        causes = [Event("revoke", user=LAST_PAYER)] * 2
        if not self.only_harmless:
            causes += (
                Event("lose_row"),
                Event("outage", service="dynamodb", lasting=timedelta(hours=1)),
            )
        yield (missed := self.at(self.random.choice(causes), 33, 39))
        if verb := self.pick({"": 1, "refund_missed": 3, "refund": 1, "close_case": 1}):
            yield self.later(missed, Event(verb, user=LAST_PAYER), 100, 600)

    def ending(self, opened: Cue, user: str) -> Iterator[Cue]:
        if verb := self.pick(
            {
                "": 6,
                "win": 3,
                "lose": 1,
                "partly_win": 0.5,
                "adjust_exchange": 0.5,
                "contest": 1,
                "accept": 1,
            }
        ):
            yield self.after(opened, Event(verb, user=user), AFTER_A_CHARGEBACK)

    def bad_deploy(self) -> Iterator[Cue]:
        """Long enough for a saga to use up its restarts."""
        state, hours = self.random.choice(
            (("PAY", 0), ("ACTIVATE", 24), ("CREDIT_NOTE", 2), ("DEACTIVATE", 30))
        )
        failing = Event(
            "keep_failing",
            timedelta(hours=max(0, hours - 0.1)),
            saga=state,
            lasting=timedelta(hours=1.6),
        )
        yield (first := Cue(failing))
        if hours in (2, 30):
            yield self.later(
                first, Event("dispute", user=FIRST_PAYER, cents=self.partial_cents()), 6
            )
        yield self.later(
            first, Event(self.pick({"restart": 3, "close_case": 2, "redrive": 1})), 110, 200
        )

    def mail_outage(self) -> Cue:
        """From before the first payment link."""
        lasting = timedelta(minutes=self.pick({5: 2, 80: 2, 13 * 60: 1}))
        return Cue(Event("outage", timedelta(), service="ses", lasting=lasting))

    def disruption(self) -> Iterator[Cue]:
        yield (cue := self._disruption())
        if cue.event.do in ("abort", "fail") and self.chance(0.6):
            again = Event(self.pick({"redrive": 3, "restart": 1}))
            if cue.during:
                yield (
                    replace(cue, event=again, hold_seconds=0)
                    if self.chance(0.3)
                    else self.among(again, ("sweep", cue.during), 0.5, hours=24)
                )
            else:
                yield self.later(cue, again, 0.02, 20)

    def _disruption(self) -> Cue:
        verb = self.pick({"abort": 5, "fail": 1, "outage": 3, "pause_money": 1})
        if verb in ("abort", "fail"):
            steps = [place for place in PLACES if place.isupper()]
            if self.chance(0.75):
                return self.among(Event(verb), (*steps, "INVOICE_FINALIZE", "PAY", "PAY"), 1)
            return Cue(Event(verb, self.time(self.pick(EDGE_HOURS)), saga="main"))
        seconds = self.pick({5: 4, 90: 4, 900: 3, 1.5 * HOUR: 0.6, 26 * HOUR: 0.05})
        service = self.random.choice((*SERVICES, "stripe", "stripe")) if verb == "outage" else None
        event = Event(verb, service=service, lasting=timedelta(seconds=seconds))
        return self.among(event, tuple(PLACES), 0.8, hours=self.pick(EDGE_HOURS))
