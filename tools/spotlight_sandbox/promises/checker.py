"""Which check guards which promise, and when it runs."""

from dataclasses import dataclass

from spotlight_sandbox.promises import (
    archive,
    billing,
    chargebacks,
    double_repayment,
    endings,
    money,
    prices,
    ranking,
    serving,
    silence,
    telling,
    turns,
)
from spotlight_sandbox.promises.decisions import guards as decisions
from spotlight_sandbox.promises.decisions.story_world import Checks, StoryWorld
from spotlight_sandbox.promises.memory import Memory
from spotlight_sandbox.promises.records import TableRecords
from spotlight_sandbox.promises.story_log import StoryLog
from spotlight_sandbox.sandbox import Sandbox

# True between any two calls, whatever has crashed or is still under way.
ALWAYS: Checks = {
    "P1": [
        serving.only_paid_ads_on_their_day,
        serving.the_route_serves_the_row,
        serving.cancelled_ads_never_run,
    ],
    "P2": [serving.charged_back_ads_stay_down],
    "P3": [
        serving.ads_come_down_only_for_cause,
        serving.markers_have_their_chargebacks,
        serving.decisions_are_final,
    ],
    "P4": [
        billing.invoiced_and_charged_once,
        billing.one_reclaim,
        billing.wins_are_paid_and_passes_are_void,
    ],
    "P6": [
        double_repayment.never_repaid_twice,
        double_repayment.nothing_moves_after_an_overpayment,
    ],
    "P7": [archive.written_once],
    "P8": [chargebacks.in_order],
    "P10": [prices.winners_pay_their_bid],
}

# True once the faults have stopped and the sweep has had time to catch up.
AT_REST: Checks = {
    "P1": [
        serving.every_day_shows_its_ad,
        serving.no_winner_kept_off_without_cause,
        turns.no_winner_is_abandoned,
    ],
    "P4": [billing.nothing_stays_payable],
    "P5": [money.unshown_are_repaid],
    "P6": [money.books_match_the_money],
    "P7": [archive.complete],
    "P8": [chargebacks.all_fully_handled],
    "P9": [
        endings.sagas_end,
        endings.no_job_is_stuck,
        silence.disputes_have_their_case,
        silence.troubled_invoices_have_their_case,
        silence.long_outages_of_a_paid_ad_have_their_case,
        endings.nothing_fails_without_a_fault,
        endings.no_fault_excuses_a_bug,
        endings.no_wake_up_is_missed,
        turns.no_saga_stands_down_for_nobody,
    ],
    "P10": [
        prices.refunded_ads_do_not_run,
        ranking.only_eligible_bidders_have_a_turn,
        ranking.nobody_is_left_behind_without_cause,
        ranking.reclaims_start_when_due,
    ],
    "P11": [
        telling.challenged_bidders_get_their_link,
        telling.advertisers_get_each_document,
        telling.the_platform_gets_each_event,
        telling.the_operator_gets_each_case,
        telling.the_operator_gets_each_chargeback,
    ],
}

# Of those, what is true as soon as the system has had two quiet sweeps.
IN_A_LULL: Checks = {
    "P5": AT_REST["P5"],
    "P6": AT_REST["P6"],
    "P7": AT_REST["P7"],
    "P8": AT_REST["P8"],
    "P9": [silence.disputes_have_their_case, silence.troubled_invoices_have_their_case],
    "P11": AT_REST["P11"],
}


@dataclass(frozen=True, order=True)
class Violation:
    promise: str
    what: str

    def __str__(self) -> str:
        return f"{self.promise}: {self.what}"


class Checker:
    """Watches every auction in one sandbox. `violations` keeps all that it has ever found.

    With the log of a story it checks each decision too.
    """

    def __init__(self, box: Sandbox, story: StoryLog | None = None) -> None:
        self._box, self._story = box, story
        self._records = TableRecords(box)
        self._memory = Memory()
        self._checked: object = None
        self._checked_facts: object = None
        self.violations: list[Violation] = []

    def after_step(self) -> list[Violation]:
        """The safety checks. They cost little if nothing but a job or the cursor was written."""
        box = self._box
        is_damaged = self._story is not None and self._story.is_damaged
        if (state := (box.changes, box.now.date(), is_damaged)) == self._checked:
            return self.violations
        self._checked, world = state, self._world(faultless=False)
        stored = sum(each.writes for each in box.objects("invoices").values())
        facts = world.records.decisions, box.stripe.event_count, stored, state[1]
        if is_damaged:
            self._run(world, decisions.WHILE_DAMAGED)
        elif facts != self._checked_facts:
            self._checked_facts = facts
            self._memory.watch(world)
            self._run(world, ALWAYS)
        return self.violations

    def in_a_lull(self) -> list[Violation]:
        """For a time at which all that has happened so far must have been dealt with."""
        self.after_step()
        if not (world := self._world(faultless=False)).story.is_damaged:
            self._run(world, ALWAYS, IN_A_LULL, *self._of_decisions(world))
        return self.violations

    def at_rest(self, faultless: bool = False) -> list[Violation]:
        """Every check. If `faultless`, a failed execution or a missed wake-up counts too."""
        world, at_the_end = self._world(faultless), [decisions.AT_THE_END] if self._story else []
        if world.story.is_damaged:
            self.violations.append(Violation("P9", "the damaged tables were never put right"))
        else:
            self._run(world, ALWAYS, AT_REST, *self._of_decisions(world), *at_the_end)
        return self.violations

    def _of_decisions(self, world: StoryWorld) -> list[Checks]:
        if self._story is None:
            return []
        return [decisions.OUTCOMES] + [decisions.COURSE] * (not world.has_worked_on_damage)

    def _world(self, faultless: bool) -> StoryWorld:
        story = self._story or StoryLog()
        return StoryWorld(self._box, self._records.refresh(), self._memory, faultless, story)

    def _run(self, world: StoryWorld, *groups: Checks) -> None:
        for promise, guards in (pair for checks in groups for pair in checks.items()):
            for what in (what for guard in guards for what in guard(world)):
                if (violation := Violation(promise, what)) not in self.violations:
                    self.violations.append(violation)
