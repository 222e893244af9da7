"""A story's auctions, and the calls inside a step at which its events happen."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from fnmatch import fnmatchcase
from functools import partial

from spotlight.domain.calendar import DAY
from spotlight_sandbox.explorer.player import ConcurrentPlayer
from spotlight_sandbox.explorer.story import Cue, Story
from spotlight_sandbox.explorer.table_loss import TableLoss
from spotlight_sandbox.explorer.terminal import Terminal
from spotlight_sandbox.promises.story_log import Act, StoryLog
from spotlight_sandbox.runtime.traffic import Call
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.scenarios.bidders import Bidder, StagedAuction, stage
from spotlight_sandbox.scenarios.simulation import SLOT_DAY
from spotlight_sandbox.stripe_double import Impossible

_MAX_REQUEST_DELAY = timedelta(minutes=5)


def _enrol(box: Sandbox, story: Story) -> dict[str, Bidder]:
    bidders = dict(stage(box, SLOT_DAY, story.auctions[0]).bidders)
    for bidder in bidders.values() if story.locale else ():
        box.stripe.get(bidder.customer_id)["preferred_locales"] = story.locale.split()
    if story.shares_a_customer and len(bidders) > 1:
        first, second, *_ = bidders.values()
        bidders[second.user] = replace(second, customer_id=first.customer_id)
    return bidders


class Workload:
    def __init__(self, box: Sandbox, story: Story) -> None:
        self._box, self._story, self.log = box, story, StoryLog()
        terminal = Terminal(box, self.log, story)
        loss = TableLoss(box, self.log, terminal, is_interrupted=story.interrupts_restore)
        known = _enrol(box, story)
        self.auctions: list[StagedAuction] = []
        self.players: list[ConcurrentPlayer] = []
        for number, bids in enumerate(story.auctions):
            self.auctions.append(stage(box, SLOT_DAY + number * DAY, bids, known))
            events = [cue.event for cue in story.cues if cue.auction == number and not cue.during]
            self.players.append(
                ConcurrentPlayer(box, self.auctions[-1], events, self.log, terminal, loss)
            )
        for bid in {bid.user: bid for bid in reversed(story.auctions[0])}.values():
            self.log.acts += [Act("earlier_strike", bid.user, box.now)] * bid.strikes
        self.hung_webhooks = 0
        """Those that a cue held past their timeout, which is a fault like any other hang."""
        self._waiting = [cue for cue in story.cues if cue.during]
        self._calls: Counter[tuple[str | None, int]] = Counter()

    def before_call(self, place: str, site: str, call: Call) -> None:
        if call.target.endswith("/pay"):
            answer = partial(self._bank_answers, call.target.split("/")[-2])
            due = self._box.now + timedelta(seconds=self._story.bank_seconds)
            self._box.at(due, answer)
            self._box.at(due + _MAX_REQUEST_DELAY, answer)  # the request may not have landed yet
        here = [c for c in self._waiting if c.during == place or fnmatchcase(site, str(c.during))]
        for during, number in {(cue.during, cue.auction) for cue in here}:
            self._calls[during, number] += self._box.now >= self.auctions[number].closes_at
        for cue in here:
            if self._calls[cue.during, cue.auction] >= cue.call and cue in self._waiting:
                self._waiting.remove(cue)
                self._interrupt(cue)

    def _interrupt(self, cue: Cue) -> None:
        system = self._box.system
        task = system.scheduler.current
        self.players[cue.auction].play(
            cue.event, system.executions.by_arn.get(task.actor if task else "")
        )
        is_held_too_long = cue.hold_seconds * 1000 >= system.functions["webhook"].timeout_ms
        if cue.during == "webhook" and is_held_too_long:
            self.hung_webhooks += 1
            self.log.troubles.append((self._box.now, self._box.now))
        system.traffic.sleep(cue.hold_seconds)

    def _bank_answers(self, invoice_id: str) -> None:
        with suppress(Impossible):
            self._box.stripe.finish_payment(invoice_id, succeeds=not self._story.bank_declines)
            self._box.system.webhooks.collect()
