"""P11: what the routes tell the platform of an auction and of an advertiser."""

from collections.abc import Iterator

from spotlight_sandbox.promises.decisions.slot import marker_at
from spotlight_sandbox.promises.decisions.story_world import PlatformEvent, StoryWorld
from spotlight_sandbox.promises.decisions.turn_order import ENDINGS
from spotlight_sandbox.promises.handovers import SentAuction
from spotlight_sandbox.promises.ranking import awaits_a_person
from spotlight_sandbox.promises.records import Json
from spotlight_sandbox.promises.world import day_end, day_start


def status_due(world: StoryWorld, auction: SentAuction) -> str:
    now, start = world.now, day_start(auction.day)
    if world.event("cancelled", auction_id=auction.id):
        return "cancelled"
    if _winner(world, auction):
        if not world.event("live", auction_id=auction.id):
            return "sold"
        return "live" if now < day_end(auction.day) else "served"
    wins = world.events("won", auction_id=auction.id)
    is_lost = any(not world.event("charged_back", invoice_id=each["invoice_id"]) for each in wins)
    is_closed = marker_at(world, auction.id, now) not in (None, *auction.ranking)
    is_decided = (
        is_lost or is_closed or now >= start or world.event("house_ad", auction_id=auction.id)
    )
    return "house_ad" if is_decided else "collecting"


def _winner(world: StoryWorld, auction: SentAuction) -> str | None:
    wins = world.events("won", auction_id=auction.id)
    return next((each["user_id"] for each in wins if _holds_the_day(world, auction, each)), None)


def _holds_the_day(world: StoryWorld, auction: SentAuction, won: PlatformEvent) -> bool:
    if world.event("live", invoice_id=won["invoice_id"]):
        return not world.event("pulled", invoice_id=won["invoice_id"])
    (book,) = (each for each in world.books if each.id == won["invoice_id"])
    is_repaid = (
        0 < book.paid_cents <= max(book.paid_cents - book.kept_cents, world.goodwill_cents(book))
    )
    return not (
        world.now >= day_start(auction.day)
        or is_repaid
        or book.chargebacks
        or world.possibly_revoked(world.bid_of(book), world.now)
        or marker_at(world, auction.id, world.now) not in (None, *auction.ranking)
    )


def auctions_are_reported_as_they_stand(world: StoryWorld) -> Iterator[str]:
    for auction in world.sent_auctions.values():
        # Its saga may yet be restarted, and put the winner's ad up late.
        if awaits_a_person(world, auction.id):
            continue
        answer = world.box.http("GET", f"/auctions/{auction.id}").json()
        bidders = [each for user in auction.ranking if (each := _bidder(world, auction, user))]
        due = {"status": status_due(world, auction), "winner": _winner(world, auction)}
        for name in (name for name, value in due.items() if answer.get(name) != value):
            yield f"GET /auctions/{auction.id} gives {name} as {answer.get(name)}, not {due[name]}"
        told = answer.get("bidders", [])
        # Stripe does not say who was skipped, or why a bidder lost.
        if world.story.has_lost_recent_writes:
            continue
        if len(told) != len(bidders) or any(a | b != a for a, b in zip(told, bidders, strict=True)):
            yield f"GET /auctions/{auction.id} gives the bidders {told}, not {bidders}"


def _bidder(world: StoryWorld, auction: SentAuction, user: str) -> Json | None:
    ending = world.event(*ENDINGS, auction_id=auction.id, user_id=user)
    books = world.books_of(auction.id, user)
    if not (ending or books):
        return None
    due: Json = {"user_id": user, "rank": list(auction.ranking).index(user) + 1, "invoice": None}
    if books:
        invoice = books[-1].invoice
        due["invoice"] = {
            "id": invoice["id"],
            "number": invoice["number"],
            "gross_cents": invoice["total"],
        }
    if ending is None:
        return due | {"outcome": "pending"}
    if ending.kind != "won":
        return due | {"outcome": ending.kind, "reason_code": ending["reason_code"]}
    if books[-1].chargebacks:
        return due | {"outcome": "charged_back"}
    return due | {"outcome": "won" if _holds_the_day(world, auction, ending) else "withdrawn"}


def advertisers_are_reported_as_they_stand(world: StoryWorld) -> Iterator[str]:
    bids = {
        user: bid for each in world.sent_auctions.values() for user, bid in each.ranking.items()
    }
    for user, bid in bids.items():
        answer = world.box.http("GET", f"/advertisers/{user}").json()
        # Only a sale tells us a user's Stripe customer.
        has_bought = any(book.user == user for book in world.books)
        fewest = min((world.strikes if has_bought else world.own_strikes)(user, world.now))
        most, count = max(world.strikes(user, world.now)), answer["strikes"]
        if not fewest <= count <= most or answer["barred"] != (count >= world.strike_limit):
            yield f"GET /advertisers/{user} gives {answer}, and they have {fewest} strikes"
        if any(each.answered_at or not each.is_refused for each in world.story.of("erase")):
            continue
        customer_id = bid["stripe_customer_id"]
        statuses = [
            each["status"]
            for each in world.box.stripe.all("identity.verification_session")
            if each["metadata"].get("user_id") == user
            or (has_bought and not each["metadata"] and each["related_customer"] == customer_id)
        ]
        if answer["verification"] != [None, *statuses][-1]:
            yield f"GET /advertisers/{user} gives the verification {answer['verification']}"


def the_newest_card_is_kept(world: StoryWorld) -> Iterator[str]:
    kept = {each["pk"]: each["data"] for each in world.box.items("ledger") if each["sk"] == "cards"}
    saved = (
        e["data"]["object"] for e in world.box.stripe.all("event", type="setup_intent.succeeded")
    )
    for customer_id, card_id in {
        each["customer"]: each["payment_method"] for each in saved
    }.items():
        newest = kept.get(f"stripe#{customer_id}", "").partition("}")[0]
        if card_id not in newest and not world.story.of("erase"):
            yield f"{card_id} is not kept as the newest card of {customer_id}"
