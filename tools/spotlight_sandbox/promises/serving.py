"""P1 to P3: what is public on a day, and what may take it down."""

from collections.abc import Iterator
from datetime import datetime

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.dispute_money import withdrawals
from spotlight_sandbox.promises.memory import Answer
from spotlight_sandbox.promises.world import BidderTurn, World, day_end


def only_paid_ads_on_their_day(world: World) -> Iterator[str]:
    for answer in world.answers:
        creative, asked = answer.creative, f"GET {answer.path}"
        if answer.day > world.now.date():
            if answer.status < 400:
                yield f"{asked} answers before the day has begun"
        elif creative is None:
            if answer.status < 500:
                yield f"{asked} answers {answer.status}, not an ad"
        elif creative["id"] in world.revoked and creative != world.house_ad:
            yield f"{asked} shows the revoked creative {creative['id']}"
        elif creative != world.house_ad and not any(
            turn.day == answer.day and turn.creative == creative and _is_paid_and_shown(turn)
            for turn in world.turns
        ):
            yield f"{asked} shows {creative['id']}, which no paid and activated sale accounts for"
    for turn in world.turns:
        row = world.rows.get(turn.day, {})
        is_in_row = row.get("creative") == turn.creative
        if is_in_row and _was_revoked_in_time(world, turn):
            yield f"the row of {turn.day} still holds the revoked creative {turn.creative['id']}"


def _is_paid_and_shown(turn: BidderTurn) -> bool:
    return turn.was_shown and turn.book is not None and turn.book.is_paid


def _was_revoked_in_time(world: World, turn: BidderTurn) -> bool:
    revoked_at = world.revoked.get(turn.creative["id"])
    return revoked_at is not None and revoked_at.date() == turn.day


def the_route_serves_the_row(world: World) -> Iterator[str]:
    return _not_what_is_due(world, world.answers)


def every_day_shows_its_ad(world: World) -> Iterator[str]:
    days = {world.now.date(), *world.days.values()}
    return _not_what_is_due(world, [world.ask(f"/spotlight/{day}", day) for day in days])


def _not_what_is_due(world: World, answers: list[Answer]) -> Iterator[str]:
    for answer in answers:
        paid = world.rows.get(answer.day, {}).get("creative")
        due = paid if paid and paid["id"] not in world.revoked else world.house_ad
        if answer.day <= world.now.date() and answer.creative != due:
            served = answer.creative["id"] if answer.creative else f"a {answer.status}"
            yield f"GET {answer.path} gives {served}, not {due['id']}"


def no_winner_kept_off_without_cause(world: World) -> Iterator[str]:
    assets = world.box.objects("creatives")
    for turn in world.turns:
        if not turn.activation or turn.was_shown:
            continue
        chargebacks = world.chargebacks_on_winners(turn.sale["auction_id"])
        is_late = any(
            entry["what"] == "activate_failed"
            and datetime.fromisoformat(entry["at"]) >= day_end(turn.day)
            for entry in world.records.of(turn.sale["auction_id"], "Entry")
        )
        if not (
            chargebacks
            or turn.sale["auction_id"] in world.cancelled
            or (turn.book and was_repaid_by_others(world, turn.book))
            or turn.creative["id"] in world.revoked
            or turn.creative["asset_key"] not in assets
            or is_late
        ):
            yield f"{turn.user} paid for {turn.day} and was kept off it for no reason"


def was_repaid_by_others(world: World, book: InvoiceBooks) -> bool:
    """A refund that has failed since counts too."""
    refunded: int = sum(each["amount"] for each in book.refunds if not book.is_ours(each))
    credited = book.credit_returned_cents if not all(map(book.is_ours, book.notes)) else 0
    return refunded + credited + book.repaid_cents() + world.goodwill_cents(book) >= book.paid_cents


def charged_back_ads_stay_down(world: World) -> Iterator[str]:
    for turn in world.turns:
        for dispute in turn.book.disputes if turn.book else ():
            decided_at = world.deactivated.get(dispute["id"])
            if decided_at is None or decided_at >= day_end(turn.day):
                continue
            in_row = world.rows.get(turn.day, {}).get("invoice_id") == turn.sale["invoice_id"]
            # The day may have been sold to the same ad again, after a cancellation.
            is_paid_again = any(
                t.was_shown and t.day == turn.day and t is not turn for t in world.turns
            )
            if in_row or (
                not is_paid_again
                and any(
                    answer.day == turn.day and answer.creative == turn.creative
                    for answer in world.answers
                )
            ):
                yield f"{turn.user}'s ad is up after DEACTIVATE ran for {dispute['id']}"


def ads_come_down_only_for_cause(world: World) -> Iterator[str]:
    for turn in world.turns:
        row = world.rows.get(turn.day, {})
        if not turn.was_shown or row.get("creative") == turn.creative:
            continue
        if world.story.of("damage_row", str(turn.day)) and not row:
            continue
        charged_back = turn.book and _charged_back_before(turn.book, day_end(turn.day))
        if not charged_back and turn.creative["id"] not in world.revoked:
            yield f"{turn.user}'s ad came down with no chargeback in time and no revocation"


def _charged_back_before(book: InvoiceBooks, moment: datetime) -> bool:
    entries = (entry for dispute in book.disputes for entry in withdrawals(dispute))
    return any(entry["created"] < moment.timestamp() for entry in entries)


def markers_have_their_chargebacks(world: World) -> Iterator[str]:
    """One chargeback may start a reclaim or close the slot; doing both takes two."""
    for auction_id in world.days:
        for slot in world.records.of(auction_id, "Slot"):
            if not slot["marker"] or auction_id in world.cancelled:
                continue
            own = (b for b in world.books if b.auction_id == auction_id and not b.is_copy)
            count = sum(len(book.chargebacks) for book in own)
            closed_after_reclaim = not slot["marker"]["user_id"] and world.reclaims(auction_id)
            if count < (2 if closed_after_reclaim else 1):
                yield f"{auction_id} has the marker {slot['marker']} after {count} chargeback(s)"


def cancelled_ads_never_run(world: World) -> Iterator[str]:
    for turn in world.turns:
        if turn.was_shown and turn.sale["auction_id"] in world.cancelled:
            yield f"{turn.user}'s ad ran, though {turn.sale['auction_id']} was cancelled"


def decisions_are_final(world: World) -> Iterator[str]:
    decisions: dict[str, object] = {
        f"the activation of {saga_id}": each for saga_id, each in world.activations.items()
    }
    for each in world.records.all("DeactivationRecord"):
        decisions[f"the deactivation for {each['dispute_id']}"] = each["effect"], each["decided_at"]
    for each in world.records.all("WonSlot"):
        decisions[f"WON_SLOT of {each['saga_id']}"] = each["invoice_id"], each["won_at"]
    # What an older copy lacks is worked out again, and gets the time that can still be known.
    topic = "restored decisions" if world.story.has_lost_recent_writes else "decisions"
    for name in world.memory.changed(topic, decisions):
        yield f"{name} was changed after it had been decided"
