"""Plays one day's events. Each runs as a task of its own, beside the system's."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta
from functools import partial

from msgspec import DecodeError

from spotlight_sandbox.explorer.dashboard import CHANGES_OF_A_DRAFT, acts_on
from spotlight_sandbox.explorer.deployment import Deployment
from spotlight_sandbox.explorer.operator import Operator
from spotlight_sandbox.explorer.platform import Platform
from spotlight_sandbox.explorer.row_damage import RowDamage
from spotlight_sandbox.explorer.story import FIRST_PAYER, LAST_INVOICED, ROLES
from spotlight_sandbox.explorer.table_loss import LOSSES, TableLoss
from spotlight_sandbox.explorer.terminal import Terminal
from spotlight_sandbox.promises.story_log import Act, StoryLog
from spotlight_sandbox.runtime.traffic import Json
from spotlight_sandbox.sandbox import LocalExecution, Sandbox
from spotlight_sandbox.scenarios.bidders import StagedAuction
from spotlight_sandbox.scenarios.events import apply_event
from spotlight_sandbox.scenarios.player import DRAIN_TIME, Player
from spotlight_sandbox.scenarios.story import Event
from spotlight_sandbox.stripe_double import Impossible

_LASTING = ("keep_failing", "stop_sweeps", "change_currency", "outage", "pause_money")
_SUDDEN = ("abort", "fail", "lose_row", "put_ad_up")
DISRUPTIONS = (*_LASTING, *_SUDDEN, *LOSSES)
_MAY_MAKE_NO_EVENT = ("win", "partly_win", "adjust_exchange", "win_foreign", "prevent_dispute")
_SILENT = "silent_"
_PARTIAL_CENTS = 5_001


class ConcurrentPlayer(Player):
    """It adds roles, people and interleaving to a scenario's player."""

    def __init__(
        self,
        box: Sandbox,
        auction: StagedAuction,
        events: Sequence[Event],
        log: StoryLog,
        terminal: Terminal,
        table_loss: TableLoss,
    ) -> None:
        super().__init__(box, auction, events, hands_over=False)
        self._log = log
        self._operator, self._table_loss = Operator(box, terminal), table_loss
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
        box, log, verb, began_at = self._box, self._log, event.do, self._box.now
        if verb in _LASTING:
            log.troubles.append((began_at, began_at + event.lasting))
        events_before, is_silent = box.stripe.event_count, verb.startswith(_SILENT)
        if act := self._acts_of_people(event).get(verb):
            self._unless_unreadable(act)
        elif event.user in ROLES:
            with box.stripe.silently() if is_silent else nullcontext():
                self._at_stripe(replace(event, do=verb.removeprefix(_SILENT)))
        else:
            apply_event(box, self._platform.auctions[-1], event, held)
        if is_silent or (verb in _MAY_MAKE_NO_EVENT and box.stripe.event_count == events_before):
            log.acts.append(Act("unannounced", "", began_at))
        if verb in CHANGES_OF_A_DRAFT:
            log.acts.append(Act("change_draft", "", began_at))
        # Each new draft waits twice as long as the last.
        if verb in _SUDDEN or (verb in CHANGES_OF_A_DRAFT and len(log.of("change_draft")) > 2):
            log.troubles.append((began_at, box.now))
        self._outlast(timedelta())
        box.system.webhooks.collect()

    def _unless_unreadable(self, act: Callable[[], object]) -> None:
        try:
            act()
        except DecodeError:
            if not self._log.is_damaged:
                raise
            raise Impossible("what the operator looks at is unreadable") from None

    def _acts_of_people(self, event: Event) -> dict[str, Callable[[], object]]:
        operator, platform, cents = self._operator, self._platform, event.cents or _PARTIAL_CENTS

        box, log = self._box, self._log
        deployment, rows = Deployment(box, log), RowDamage(box, log, self._auction.day)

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
            "ask_the_impossible": platform.ask_the_impossible,
            "keep_failing": partial(deployment.keep_failing, event.saga, event.lasting),
            "stop_sweeps": partial(deployment.stop_sweeps, event.lasting),
            "change_currency": partial(deployment.change_currency, event.lasting),
            "lose_row": rows.lose_row,
            "put_ad_up": lambda: rows.put_up(
                self._invoice(event.user), self._auction.bidders[user()].creative
            ),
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
            "goodwill_of_all": lambda: operator.refund(
                invoice(), self._invoice(event.user)["total"]
            ),
            "settle": lambda: operator.settle(invoice()),
            "send": lambda: operator.send(invoice()),
            "contest": lambda: operator.contest(invoice()),
            "accept": lambda: operator.accept(invoice()),
        }

    def _at_stripe(self, event: Event) -> None:
        box, labels = self._box, (invoice := self._invoice(event.user))["metadata"]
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
