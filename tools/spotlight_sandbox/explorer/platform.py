"""What the rest of the platform does: handing over, cancelling, selling again and revoking."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import partial

from spotlight.adapters.handover_json import parse_handover
from spotlight.domain.calendar import DAY
from spotlight.services import cancellation, handover, revocation
from spotlight_sandbox.explorer.operator import WHO
from spotlight_sandbox.explorer.terminal import Terminal
from spotlight_sandbox.promises.story_log import Act, StoryLog
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.scenarios.bidders import StagedAuction
from spotlight_sandbox.scenarios.events import apply_event, hand_over
from spotlight_sandbox.scenarios.story import Event
from spotlight_sandbox.stripe_double import Impossible


class Platform:
    """The auctions of one day. Where a command does what a route does, they take turns."""

    def __init__(self, box: Sandbox, log: StoryLog, terminal: Terminal, first: StagedAuction):
        self.auctions = [first]
        self._box, self._log, self._run, self._wiring = box, log, terminal.run, terminal.wiring

    def hand_over(self) -> None:
        auction = self.auctions[-1]
        is_by_command = len(self._log.of("hand_over")) > 0 and self._uses_a_command()
        request = self._submit if is_by_command else partial(hand_over, self._box)
        self._run("hand_over", auction.auction_id, partial(request, auction))

    def _submit(self, auction: StagedAuction) -> None:
        currency = self._wiring.settings.currency
        parsed = parse_handover(json.dumps(auction.handover(currency)).encode(), currency)
        if handover.check_handover(self._wiring, parsed):
            handover.record_submission(self._wiring, parsed, WHO, "a story")
        hand_over(self._box, auction)

    def hand_over_another(self) -> None:
        """With other bids: under the same id, and then for the same day under a new one."""
        auction = self.auctions[-1]
        other = replace(auction, bids=tuple(replace(b, cents=b.cents + 1) for b in auction.bids))
        rival = replace(other, auction_id=f"{auction.auction_id}-rival")
        is_taken = self._log.surely("hand_over", auction.auction_id, self._box.now)
        if is_taken and auction.bids and not self._may_change():
            each = other if self._box.now.second % 2 or self._log.of("cancel") else rival
            self._run("hand_over_another", each.auction_id, partial(hand_over, self._box, each))

    def ask_the_impossible(self) -> None:
        """Requests that are each against one rule."""
        box, auction = self._box, self.auctions[0]
        if not (auction.bids and self._log.surely("hand_over", auction.auction_id, box.now)):
            raise Impossible("no creative has an owner yet")
        today, first = box.now.date(), auction.bids[0]
        free = replace(auction, auction_id="refused", day=today + 9 * DAY, bids=(first,))
        thief = replace(first, user="thief")
        refused = {
            "a day that has begun": replace(free, day=today - 9 * DAY),
            "a day too far away": replace(free, day=today + 31 * DAY),
            "another user's creative": replace(
                free, bids=(thief,), bidders={"thief": auction.bidders[first.user]}
            ),
        }
        if limit := box.environ.get("SPOTLIGHT_MAX_BID_CENTS"):
            refused["too high a bid"] = replace(free, bids=(replace(first, cents=int(limit) + 1),))
        requests = {what: partial(hand_over, box, each) for what, each in refused.items()}
        requests["an unknown auction"] = partial(apply_event, box, free, Event("cancel"))
        for what, request in requests.items():
            if not self._may_change():
                with suppress(Impossible):
                    self._run("ask_for", what, request)

    def cancel(self) -> None:
        auction = self.auctions[-1]
        by_route = partial(apply_event, self._box, auction, Event("cancel"))
        by_command = partial(cancellation.cancel, self._wiring, auction.auction_id, WHO, "a story")
        self._run("cancel", auction.auction_id, by_command if self._uses_a_command() else by_route)

    def sell_again(self) -> None:
        """The same bidders bid again, in the opposite order."""
        cancelled = self.auctions[-1]
        self.cancel()
        amounts = reversed([bid.cents for bid in cancelled.bids])
        bids = tuple(replace(bid, cents=next(amounts)) for bid in cancelled.bids)
        if self.auctions[-1] is not cancelled:
            return
        self.auctions.append(replace(cancelled, auction_id=f"{cancelled.auction_id}b", bids=bids))
        self.hand_over()

    def revoke(self, user: str) -> None:
        creative_id = self.auctions[0].bidders[user].creative.id
        by_route = partial(apply_event, self._box, self.auctions[0], Event("revoke", user=user))
        by_command = partial(revocation.revoke, self._wiring, creative_id, WHO, "a story")
        self._run("revoke", creative_id, by_command if self._uses_a_command() else by_route)

    def delete_asset(self, user: str) -> None:
        apply_event(self._box, self.auctions[0], Event("delete_asset", user=user))
        key, now = self.auctions[0].bidders[user].creative.asset_key, self._box.now
        self._log.acts.append(Act("delete_asset", key, now, answered_at=now))

    def _may_change(self) -> bool:
        return bool(self._log.of("copy_table"))

    def _uses_a_command(self) -> bool:
        return self._box.system.scheduler.now_ms // 3 % 2 == 1
