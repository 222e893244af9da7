"""P11: the reason that the platform is given for a lost day is true."""

from collections.abc import Iterator

from spotlight_sandbox.promises.decisions.story_world import StoryWorld
from spotlight_sandbox.promises.handovers import SentAuction
from spotlight_sandbox.promises.serving import was_repaid_by_others
from spotlight_sandbox.promises.world import day_end, day_start


def lost_days_have_their_true_reason(world: StoryWorld) -> Iterator[str]:
    for auction in () if world.story.has_lost_recent_writes else world.sent_auctions.values():
        answer = world.box.http("GET", f"/auctions/{auction.id}").json()
        codes = [b["reason_code"] for b in answer["bidders"] if b["outcome"] == "withdrawn"]
        codes += (each["reason_code"] for each in world.events("house_ad", auction_id=auction.id))
        for code in (
            each for each in codes if each not in _reasons_to_lose_the_day(world, auction)
        ):
            yield f"{auction.id} is said to have lost its day as {code}, which is untrue"


def _reasons_to_lose_the_day(world: StoryWorld, auction: SentAuction) -> Iterator[str]:
    now, about = world.now, {"auction_id": auction.id}
    winners = [b for b in world.books if b.auction_id == auction.id and world.could_win(b)]
    last = list(auction.ranking)[-1:]
    causes = {
        "no_bidder_left": all(world.event("skipped", "declined", user_id=u, **about) for u in last),
        "slot_begun": now >= day_start(auction.day),
        "slot_over": now >= day_end(auction.day),
        "slot_closed": world.event("charged_back", effect="SLOT_CLOSED", **about),
        "cancelled": world.event("cancelled", **about),
        "creative_revoked": any(world.possibly_revoked(world.bid_of(b), now) for b in winners),
        "asset_gone": any(world.is_file_gone(world.bid_of(b), now) for b in winners),
        "refunded": any(was_repaid_by_others(world, each) for each in winners),
    }
    return (code for code, is_true in causes.items() if is_true)
