"""P10: the day goes to the best-ranked eligible bidder who pays in time."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from spotlight_sandbox.promises.handovers import SentAuction
from spotlight_sandbox.promises.lost_turns import closed_at, is_barred, unexplained_loss
from spotlight_sandbox.promises.world import World, day_start

_HOUR = timedelta(hours=1)


def nobody_is_left_behind_without_cause(world: World) -> Iterator[str]:
    for auction in world.sent_auctions.values():
        users = list(auction.ranking)
        invoiced = {b.user for b in world.books if b.auction_id == auction.id and not b.is_copy}
        last_turn = max((place for place, user in enumerate(users) if user in invoiced), default=0)
        for user in users if _gave_up_early(world, auction) else users[:last_turn]:
            if complaint := unexplained_loss(world, auction, auction.ranking[user]):
                yield f"{user} lost their turn in {auction.id}, yet {complaint}"


def _gave_up_early(world: World, auction: SentAuction) -> bool:
    """Whether a saga chose the house ad while there was time, and no chargeback made it."""
    chargebacks = len(world.chargebacks_on_winners(auction.id))
    return auction.id not in world.cancelled and any(
        execution.input.get("auction_id") == auction.id
        and execution.status == "SUCCEEDED"
        and not (execution.input["saga_id"] == auction.id and world.reclaims(auction.id))
        and execution.stopped_at is not None
        and execution.stopped_at < day_start(auction.day) - _HOUR / 60
        and chargebacks == (execution.input["saga_id"] != auction.id)
        for execution in world.box.executions()
    )


def only_eligible_bidders_have_a_turn(world: World) -> Iterator[str]:
    for book in world.books:
        if book.is_copy or not (auction := world.sent_auctions.get(book.auction_id)):
            continue
        if not (bid := auction.ranking.get(book.user)):
            yield f"{book} is for somebody who did not bid"
        elif is_barred(world, auction, bid, for_certain=True):
            yield f"{book} is for a bidder who was barred"
        elif world.faultless and (revoked_at := world.revoked.get(bid["creative"]["id"])):
            ended_at = closed_at(book) or world.now.timestamp()
            since = max(revoked_at.timestamp(), book.invoice["created"])
            was_in_flight = any(
                book.log.first("payment_intent.processing", intent)
                for intent in world.box.stripe.all("payment_intent", invoice=book.id)
            )
            if ended_at > since + _HOUR.total_seconds() and not was_in_flight:
                yield f"{book} stayed payable for over an hour after its creative was revoked"


def reclaims_start_when_due(world: World) -> Iterator[str]:
    for auction in world.sent_auctions.values():
        decided: list[tuple[datetime, str]] = [
            (world.deactivated[dispute["id"]], user)
            for user, dispute in world.chargebacks_on_winners(auction.id)
            if dispute["id"] in world.deactivated
        ]
        is_due = bool(decided) and (
            min(decided)[0] < day_start(auction.day) - _HOUR
            and min(decided)[1] != list(auction.ranking)[-1]
        )
        cancelled_at = world.cancelled.get(auction.id)
        if decided and cancelled_at and cancelled_at <= min(decided)[0]:
            if cancelled_at < min(decided)[0] and world.reclaims(auction.id):
                yield f"{auction.id} has a reclaim that began after its cancellation"
            continue
        if is_due and not world.reclaims(auction.id) and not awaits_a_person(world, auction.id):
            yield f"{min(decided)[1]} charged back in good time, and {auction.id} has no reclaim"
        if decided and not is_due and world.reclaims(auction.id):
            yield f"{auction.id} has a reclaim that came too late or has nobody to go to"


def awaits_a_person(world: World, auction_id: str) -> bool:
    failed = world.records.known_cases("saga_failed").values()
    return any(cause["auction_id"] == auction_id for cause in failed)
