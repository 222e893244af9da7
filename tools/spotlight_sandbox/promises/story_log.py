"""What people did to the system in a story, and when it was troubled. The story writes this.

An act takes time and may be cut short. So it has *possibly* happened once it has begun, and
*surely* once it has been answered.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

UNKNOWN_AUCTION = "unknown"
"""What a stray invoice names in its metadata."""
# Retries, restarts and the back-off of a job have all run their course by then.
_AFTERMATH = timedelta(hours=2.5)
_A_STEP = timedelta(minutes=2)


@dataclass
class Act:
    """`subject` is the creative, file, auction, invoice, case, dispute or user that it is on."""

    verb: str
    subject: str
    began_at: datetime
    cents: int = 0
    answered_at: datetime | None = None
    last_tried_at: datetime | None = None
    tries: int = 0
    is_refused: bool = False
    is_abandoned: bool = False

    @property
    def may_have_happened(self) -> bool:
        return not self.is_refused or self.tries > 1


@dataclass
class StoryLog:
    acts: list[Act] = field(default_factory=list)
    troubles: list[tuple[datetime, datetime]] = field(default_factory=list)
    """From when to when something failed that does not fail on a working network."""
    is_damaged: bool = False
    """Items have been lost or changed, and are not put right yet."""

    def of(self, verb: str, subject: str | None = None) -> list[Act]:
        own = (each for each in self.acts if each.verb == verb and each.may_have_happened)
        return [each for each in own if subject in (None, each.subject)]

    def possibly(self, verb: str, subject: str, by: datetime) -> bool:
        return any(each.began_at <= by for each in self.of(verb, subject))

    def surely(self, verb: str, subject: str, by: datetime) -> bool:
        return (at := self.answered_at(verb, subject)) is not None and at < by

    def answered_at(self, verb: str, subject: str) -> datetime | None:
        return min(filter(None, (a.answered_at for a in self.of(verb, subject))), default=None)

    def was_calm(self, since: datetime, until: datetime) -> bool:
        return not any(start <= until and since <= end + _AFTERMATH for start, end in self.troubles)

    @property
    def has_lost_a_table(self) -> bool:
        """What was decided between the copy and the restore may then have been decided twice."""
        return bool(self.of("lose_table"))

    def was_damaged(self, since: datetime, until: datetime) -> bool:
        """At some time in between, or just before: a step goes on with what it has read."""
        restored_at = self.answered_at("restore", "restored")
        is_over = restored_at is not None and restored_at + _A_STEP < since
        return not is_over and any(each.began_at <= until for each in self.of("lose_table"))

    @property
    def has_lost_recent_writes(self) -> bool:
        """The copy was older than the loss."""
        return any(
            act.began_at > self.of("copy_table")[-1].began_at for act in self.of("lose_table")
        )
