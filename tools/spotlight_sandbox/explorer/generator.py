"""A seed's story. Events are aimed at the edges in time and at the calls inside each step."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from datetime import timedelta
from random import Random

from spotlight_sandbox.explorer.bank_storylines import BankStorylines
from spotlight_sandbox.explorer.draws import HOUR, PLACES
from spotlight_sandbox.explorer.fault_profiles import CREDIT_NOTES, FAULT_PROFILES
from spotlight_sandbox.explorer.faults import FAULT_KINDS, HARMLESS
from spotlight_sandbox.explorer.outlines import OUTLINES
from spotlight_sandbox.explorer.people_storylines import WHILE_UNPAID, PeopleStorylines
from spotlight_sandbox.explorer.story import LAST_INVOICED, Cue, Order, Story
from spotlight_sandbox.explorer.table_loss import LOSSES
from spotlight_sandbox.scenarios.story import Bid, Event
from spotlight_sandbox.stripe_double import VARIANTS

_USERS = ("ann", "bob", "cat", "dan")
_CARDS = {
    "pays": 54,
    "challenges": 10,
    "declines": 7,
    "processing": 6,
    "disputes": 5,
    "missing": 2,
    "deleted": 2,
    "inquires": 2,
    "not_default": 2,
    "link": 2,
    "legacy_source": 1,
    "bank_account": 1,
}
# A country, and a VAT id if the bidder has one.
_HOMES = {("DE", ""): 6, ("FR", "FR12345678901"): 2, ("US", ""): 1, ("FR", ""): 1}
_ORDERS: dict[Order, float] = {"in turn": 1, "in bursts": 2, "at random": 1}
_MORE_THAN_A_PAGE_OF_BIDS = 11
_OTHER_DAMAGE = ("lose_row", "put_ad_up", "change_currency")
# Each round plays every outline once, and leaves the other seeds wholly to chance.
_SEEDS_PER_ROUND = 200
_IN_TURN: list[Story | None] = [*OUTLINES.values(), *[None] * (_SEEDS_PER_ROUND - len(OUTLINES))]
Random(0).shuffle(_IN_TURN)

_Storyline = Callable[[], Iterator[Cue]]


def generate(seed: int) -> Story:
    generator, outline = _StoryGenerator(seed), _IN_TURN[seed % _SEEDS_PER_ROUND]
    return generator.filled_in(outline) if outline else generator.story()


class _StoryGenerator(BankStorylines, PeopleStorylines):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.seed = seed
        self.only_harmless = self.chance(0.3)
        """Only harmless faults, so that no failed saga is excused."""
        profiles = {
            n: profile.weight
            for n, profile in FAULT_PROFILES.items()
            if not (self.only_harmless and profile.kinds)
        }
        self.profile = self.pick(profiles)

    def story(self) -> Story:
        storylines = self.storylines()
        bids = self.bids(stays_open=self.changed_invoice in storylines)
        auctions, cues = [bids], list(self.cues(bids, storylines))
        if self.chance(0.08):
            auctions.append(tuple(replace(bid, cents=self.cents()) for bid in bids))
            cues += (replace(cue, auction=1) for cue in self.cues(bids, self.storylines()))
        kinds = HARMLESS if self.only_harmless else tuple(FAULT_KINDS)
        return Story(
            self.seed,
            tuple(auctions),
            tuple(cues),
            fault_kinds=tuple(
                self.random.sample(kinds, self.random.randint(2, len(kinds) // 2 + 1))
            ),
            fault_rate=self.random.choice((0.005, 0.02, 0.04)),
            fault_focus=self.profile,
            order=self.pick(_ORDERS),
            webhooks=self.pick({"normal": 9, "lost": 1}),
            quirks=tuple(self.random.sample(sorted(VARIANTS), self.pick({0: 5, 1: 2, 3: 2}))),
            tax_percent=self.pick({0: 7, 19: 3}),
            locked_archive=self.chance(0.4),
            refunds_pend=self.chance(0.15),
            settles_abroad=self.chance(0.08),
            bank_seconds=self.pick(
                {1: 3, 600: 3, 12 * HOUR: 5, 44_000: 5, 14 * HOUR: 3, 25 * HOUR: 0.3}
            ),
            bank_declines=self.chance(0.4),
            smart_disputes=self.chance(0.4),
            repeats_commands=self.chance(0.3),
            abandons_commands=self.chance(0.2),
            interrupts_restore=self.chance(0.15),
            locale=self.pick({"": 5, "de-DE": 1, "fr-FR": 1, "fr-FR de-DE": 1}),
        )

    def filled_in(self, outline: Story) -> Story:
        """What the outline leaves open is drawn, and a little more may happen beside it."""
        # Other faults excuse lateness, so every second round mostly does without them.
        is_a_rough_round = self.seed // _SEEDS_PER_ROUND % 2
        self.only_harmless = self.chance(0.3 if is_a_rough_round else 0.85)
        self.profile = "" if self.only_harmless else self.profile
        drawn = self.story()
        given = {
            field.name: value
            for field in fields(Story)
            if (value := getattr(outline, field.name)) != field.default
        }
        bids = tuple(self.varied(bid, moves=not outline.tax_percent) for bid in outline.auctions[0])
        delay = timedelta(milliseconds=self.random.randrange(200_000))
        cues = [cue.delayed(delay) for cue in outline.cues]
        if self.chance(0.1):
            cues += self.random.choice(self.storylines() or [self.chargeback])()
        is_damaged = any(cue.event.do in (*LOSSES, *_OTHER_DAMAGE) for cue in outline.cues)
        if not is_damaged and self.chance(0.3):
            cues += self.lost_table_among(outline.cues)
        quirks = outline.quirks or drawn.quirks[:1]
        auctions = (bids,) * len(outline.auctions)
        filled = replace(drawn, **given)
        return replace(filled, seed=self.seed, auctions=auctions, cues=tuple(cues), quirks=quirks)

    def varied(self, bid: Bid, *, moves: bool) -> Bid:
        country, vat_id = self.pick(_HOMES) if moves else (bid.country, bid.vat_id)
        cents = bid.cents + self.random.randrange(1_000)
        return replace(bid, cents=cents, country=country, vat_id=vat_id)

    def storylines(self) -> list[_Storyline]:
        weights: dict[_Storyline, float] = {
            self.chargeback: 8,
            self.two_chargebacks: 3,
            self.failed_activation: 4,
            self.inquiry: 2,
            self.dashboard: 2,
            self.takedown: 2,
            self.miscellaneous: 3,
            self.unannounced: 2,
            self.missed_time: 3,
            self.changed_draft: 2,
            self.changed_invoice: 5,
            self.copied_invoice: 2,
            self.repaid_by_hand: 3,
            self.invoiced_again: 3,
            self.goodwill: 3,
            self.cancellation: 3,
            self.housekeeping: 3,
        }
        drawn = [self.pick(weights) for _ in range(self.pick({0: 0.3, 1: 6, 2: 4}))]
        return [self.partial_chargeback, *drawn[1:]] if self.profile == CREDIT_NOTES else drawn

    def bids(self, *, stays_open: bool) -> tuple[Bid, ...]:
        bids = [self.bid(user) for user in _USERS[: self.pick({0: 0.2, 1: 4, 2: 9, 3: 5, 4: 1})]]
        if stays_open and bids:
            bids[0] = Bid(bids[0].user, 60_000, "challenges")
        if len(bids) > 1 and self.chance(0.1):
            bids[-1] = replace(bids[-1], cents=bids[0].cents)
            self.random.shuffle(bids)
        if bids and self.chance(0.1):
            bids.append(replace(self.random.choice(bids), cents=self.cents()))
        if self.chance(0.02):
            barred = range(_MORE_THAN_A_PAGE_OF_BIDS)
            bids += (Bid(f"barred{number}", 70_000 + number, strikes=3) for number in barred)
        return tuple(bids)

    def bid(self, user: str) -> Bid:
        country, vat_id = self.pick(_HOMES)
        credit, debt = self.pick({(0, 0): 16, (7_000, 0): 2, (90_000, 0): 1, (0, 3_000): 1})
        strikes = self.pick({0: 18, 2: 3, 3: 1.5})
        return Bid(user, self.cents(), self.pick(_CARDS), strikes, credit, debt, country, vat_id)

    def cues(self, bids: tuple[Bid, ...], storylines: list[_Storyline]) -> Iterator[Cue]:
        for bid in bids:
            if bid.card == "challenges" and self.chance(0.6):
                verb = self.pick({"authenticate": 4, "pay_on_page": 1})
                yield self.among(Event(verb, user=LAST_INVOICED), WHILE_UNPAID, 0.6, hours=12)
        for storyline in storylines:
            yield from storyline()
        if self.chance(0.3):
            yield self.among(Event("sweep"), tuple(PLACES), 1)
        if not self.only_harmless:
            yield from self.troubles(bids)

    def troubles(self, bids: tuple[Bid, ...]) -> Iterator[Cue]:
        if self.chance(0.35):
            yield from self.disruption()
        if self.chance(0.06):
            yield from self.bad_deploy()
        if any(bid.card == "challenges" for bid in bids) and self.chance(0.15):
            yield self.mail_outage()
        if self.chance(0.3):
            yield self.lost_table()
