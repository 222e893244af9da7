"""A story's auctions and events. Each event runs as a task of its own, beside the system's."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from fnmatch import fnmatchcase
from functools import partial

from spotlight.domain.calendar import DAY
from spotlight_sandbox.explorer.dashboard import acts_on
from spotlight_sandbox.explorer.operator import Operator
from spotlight_sandbox.explorer.platform import Platform
from spotlight_sandbox.explorer.story import FIRST_PAYER, LAST_INVOICED, ROLES, Cue, Story
from spotlight_sandbox.explorer.table_loss import LOSSES, TableLoss
from spotlight_sandbox.explorer.terminal import Terminal
from spotlight_sandbox.promises.story_log import Act, StoryLog
from spotlight_sandbox.runtime.traffic import Call, Json
from spotlight_sandbox.sandbox import LocalExecution, Sandbox
from spotlight_sandbox.scenarios.bidders import StagedAuction, stage
from spotlight_sandbox.scenarios.events import apply_event
from spotlight_sandbox.scenarios.player import DRAIN_TIME, Player
from spotlight_sandbox.scenarios.simulation import SLOT_DAY
from spotlight_sandbox.scenarios.story import Event
from spotlight_sandbox.stripe_double import Impossible

DISRUPTIONS = ("abort", "fail", "keep_failing", "outage", "pause_money", "lose_row", *LOSSES)
_MAY_MAKE_NO_EVENT = ("win", "partly_win", "adjust_exchange")
_CHANGES_OF_A_DRAFT = ("add_line", "change_line", "discount")
_PARTIAL_CENTS = 5_001
_MAX_REQUEST_DELAY = timedelta(minutes=5)


class _ConcurrentPlayer(Player):
    """One day's player. It adds roles, people, and interleaving."""

    def __init__(
        self,
        box: Sandbox,
        auction: StagedAuction,
        events: Sequence[Event],
        log: StoryLog,
        terminal: Terminal,
    ) -> None:
        super().__init__(box, auction, events, hands_over=False)
        self._log = log
        self._operator, self._table_loss = Operator(box, terminal), TableLoss(box, log, terminal)
        self._platform = Platform(box, log, terminal, auction)
        box.at(auction.closes_at, partial(self.play, Event("hand_over")))

    def play(self, event: Event, held: LocalExecution | None = None) -> None:
        self._play(event, held)

    def _play(self, event: Event, held: LocalExecution | None = None) -> None:
        self._outlast(event.lasting + event.delay)
        self._attempt(str(event), partial(self._perform, event, held))

    def _attempt(self, what: str, action: Callable[[], None], *pause: timedelta) -> None:
        self._box.system.scheduler.spawn(what, partial(super()._attempt, what, action, *pause))

    def _outlast(self, length: timedelta) -> None:
        self.ends_at = max(self.ends_at, self._box.now + length + DRAIN_TIME)

    def _perform(self, event: Event, held: LocalExecution | None) -> None:
        box, verb, began_at = self._box, event.do, self._box.now
        if verb == "pause_money":
            self._log.troubles.append((began_at, began_at + event.lasting))
        events_before = box.stripe.event_count
        if act := self._acts_of_people(event).get(verb):
            act()
        elif event.user in ROLES:
            self._at_stripe(event, self._invoice(event.user))
        else:
            apply_event(box, self._platform.auctions[-1], event, held)
        if verb in DISRUPTIONS and verb not in LOSSES:
            self._log.troubles.append((began_at, max(box.now, began_at + event.lasting)))
        if verb.startswith("silent") or (
            verb in _MAY_MAKE_NO_EVENT and box.stripe.event_count == events_before
        ):
            self._log.acts.append(Act("unannounced", "", began_at))
        if verb in _CHANGES_OF_A_DRAFT:
            self._log.acts.append(Act("change_draft", "", began_at))
            # Each new draft waits twice as long as the last.
            if len(self._log.of("change_draft")) > 2:
                self._log.troubles.append((began_at, began_at))
        self._outlast(timedelta())
        box.system.webhooks.collect()

    def _acts_of_people(self, event: Event) -> dict[str, Callable[[], object]]:
        operator, platform, cents = self._operator, self._platform, event.cents or _PARTIAL_CENTS

        def invoice() -> str:
            return str(self._invoice(event.user)["id"])

        def user() -> str:
            is_role = event.user in ROLES
            return str(self._invoice(event.user)["metadata"]["user_id"] if is_role else event.user)

        losses = {
            verb: partial(self._table_loss.play, loss, event.lasting, event.delay)
            for verb, loss in LOSSES.items()
        }
        return losses | {
            "sweep": self._box.system.schedule.sweep_now,
            "hand_over": platform.hand_over,
            "hand_over_another": platform.hand_over_another,
            "cancel": platform.cancel,
            "sell_again": platform.sell_again,
            "revoke": lambda: platform.revoke(user()),
            "delete_asset": lambda: platform.delete_asset(user()),
            "keep_failing": partial(self._keep_failing, event),
            "lose_row": partial(self._table_loss.lose_row, self._auction.day),
            "close_case": operator.close_case,
            "take_over": operator.take_over,
            "refund_missed": operator.refund_missed,
            "reissue": operator.reissue,
            "restart": operator.restart,
            "redrive": operator.redrive,
            "lift_strike": operator.lift_strike,
            "pause_money": partial(operator.pause_money, event.lasting),
            "erase": lambda: operator.erase(user()),
            "repaid": lambda: operator.repaid(invoice(), cents),
            "goodwill": lambda: operator.refund(invoice(), cents),
            "settle": lambda: operator.settle(invoice()),
            "send": lambda: operator.send(invoice()),
            "contest": lambda: operator.contest(invoice()),
            "accept": lambda: operator.accept(invoice()),
        }

    def _keep_failing(self, event: Event) -> None:
        """As after a bad deploy: for a while, every execution that enters this state fails."""
        box, until = self._box, self._box.now + event.lasting
        self._log.troubles.append((box.now, until))

        def fail(execution: LocalExecution, state: str) -> None:
            if state == event.saga and box.now < until:
                box.fail(execution)

        box.before_state(fail)

    def _at_stripe(self, event: Event, invoice: Json) -> None:
        box, labels = self._box, invoice["metadata"]
        if act := acts_on(box, invoice, event.cents or _PARTIAL_CENTS).get(event.do):
            act()
        else:
            (auction,) = (
                a for a in self._platform.auctions if a.auction_id == labels["auction_id"]
            )
            apply_event(box, auction, replace(event, user=labels["user_id"]))

    def _invoice(self, role: str | None) -> Json:
        auction_ids = [each.auction_id for each in self._platform.auctions]
        fitting = [
            invoice
            for invoice in self._box.stripe.all("invoice")
            if invoice["metadata"].get("auction_id") in auction_ids
            and (role == LAST_INVOICED or invoice["status"] == "paid")
        ]
        if not fitting:
            raise Impossible(f"there is no {role} yet")
        return fitting[0 if role == FIRST_PAYER else -1]


class Workload:
    def __init__(self, box: Sandbox, story: Story) -> None:
        self._box, self._story, self.log = box, story, StoryLog()
        terminal = Terminal(box, self.log, repeats=story.repeats_commands)
        self.auctions: list[StagedAuction] = []
        self.players: list[_ConcurrentPlayer] = []
        for number, bids in enumerate(story.auctions):
            known = self.auctions[0].bidders if self.auctions else None
            self.auctions.append(stage(box, SLOT_DAY + number * DAY, bids, known))
            events = [cue.event for cue in story.cues if cue.auction == number and not cue.during]
            self.players.append(
                _ConcurrentPlayer(box, self.auctions[-1], events, self.log, terminal)
            )
        for bid in {bid.user: bid for bid in reversed(story.auctions[0])}.values():
            self.log.acts += [Act("earlier_strike", bid.user, box.now)] * bid.strikes
        for bidder in self.auctions[0].bidders.values() if story.locale else ():
            box.stripe.get(bidder.customer_id)["preferred_locales"] = [story.locale]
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
