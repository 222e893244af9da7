"""P9: `short_served` opens for the time that a paid ad missed, and names what that is worth."""

from collections.abc import Iterator
from datetime import timedelta

from spotlight_sandbox.promises.books import InvoiceBooks
from spotlight_sandbox.promises.decisions.story_world import StoryWorld, from_unix
from spotlight_sandbox.promises.world import day_end, day_start

_DAY, _HOUR, _SWEEP = timedelta(days=1), timedelta(hours=1), timedelta(minutes=15)
_NO_TIME, _SECONDS = timedelta(), timedelta(seconds=5)


def missed_time_has_its_case(world: StoryWorld) -> Iterator[str]:
    cases = {case["sk"].removeprefix("case#"): case for case in world.records.all("Case")}
    for book in world.books:
        least, most = _missed(world, book)
        if not (case := cases.get(f"short_served:{book.id}")):
            if least > _SECONDS and not book.chargebacks:
                yield f"the ad of {book} missed {least}, and no case opened"
            continue
        gross = book.invoice["total"] - book.invoice["pre_payment_credit_notes_amount"]
        cents = case["cause"]["amount_cents"]
        least = _NO_TIME if book.chargebacks else least
        if (
            not most
            or not gross * (least - _SECONDS) / _DAY
            <= cents + 1
            <= gross * (most + _SECONDS) / _DAY + 2
        ):
            yield f"the ad of {book} missed {least} to {most}, and its case names {cents}"
        opened_at = min(at for at, _ in world.memory.case_amounts[f"short_served:{book.id}"])
        since = (r for r in book.standing_refunds if from_unix(r["created"]) > opened_at + _SWEEP)
        refunded = sum(each["amount"] for each in since)
        if (
            not case["closed_at"]
            and 0 < cents <= refunded
            and book.refunds == book.standing_refunds
        ):
            yield f"the time that {book} missed has been refunded, and its case is still open"
        is_given = book.refunds or book.notes
        if case["closed_at"] and not case["dismissed_by"] and not is_given:
            yield f"the case for the time that {book} missed closed with no refund"


def _missed(world: StoryWorld, book: InvoiceBooks) -> tuple[timedelta, timedelta]:
    """At least and at most. The sweep dates an outage or a lost row only to its own interval."""
    if not (live := world.event("live", invoice_id=book.id)):
        return _NO_TIME, _NO_TIME
    day = world.sent_auctions[book.auction_id].day
    pulled = world.event("pulled", invoice_id=book.id)
    until = min(pulled.at, day_end(day)) if pulled else day_end(day)
    late = live.at - day_start(day) if live.at > day_start(day) + _HOUR else _NO_TIME
    least = most = late + (day_end(day) - until)
    for service, since_ms, until_ms in world.box.system.traffic.outages:
        overlap = min(from_unix(until_ms / 1000), until) - max(from_unix(since_ms / 1000), live.at)
        if service == "dynamodb" and overlap > _NO_TIME:
            least += (
                overlap if overlap > 2 * _SWEEP and not pulled and world.now > until else _NO_TIME
            )
            most += overlap + 3 * _SWEEP
    for loss in world.story.of("lose_table"):
        # A restore takes it that the ad has been off since its copy was made.
        most += max(
            _NO_TIME, loss.began_at - max(world.story.of("copy_table")[-1].began_at, live.at)
        )
    if world.story.of("damage_row", str(day)):
        is_repaired = (
            not pulled and world.story.of("damage_row", str(day))[0].began_at < until - _HOUR
        )
        return least + 2 * _SECONDS * is_repaired, most + 2 * _HOUR
    return least, most
