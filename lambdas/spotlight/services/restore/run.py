"""One run of a restore: what it was asked to do, and what it has found."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from spotlight.adapters.dynamodb.store import Store
from spotlight.adapters.dynamodb.transaction import Transaction
from spotlight.adapters.stripe.history import StripeHistory
from spotlight.domain import audit
from spotlight.domain.audit import AuditDetails
from spotlight.domain.calendar import DAY, LONGEST_NOTICE
from spotlight.domain.names import NO_AUCTION
from spotlight.domain.sale import Sale
from spotlight.wiring import Wiring

_MAX_LISTED = 20


@dataclass
class Findings:
    """Counts them all, and keeps the first few."""

    count: int = 0
    first: list[str] = field(default_factory=list)

    def add(self, finding: str) -> None:
        self.count += 1
        if len(self.first) < _MAX_LISTED:
            self.first.append(finding)


@dataclass
class RestoreReport:
    # By table.
    copied: Counter[str] = field(default_factory=Counter)
    invoices: int = 0
    disputes: int = 0
    unreadable: Findings = field(default_factory=Findings)
    differing: Findings = field(default_factory=Findings)
    remarks: Findings = field(default_factory=Findings)
    # The auctions that the ledger lacks, each with the ids of its invoices.
    missing: dict[str, list[str]] = field(default_factory=dict)

    @property
    def is_complete(self) -> bool:
        return not (self.unreadable.count or self.missing)


@dataclass
class RestoreRun:
    wiring: Wiring
    by: str
    as_of: datetime
    paused_since: datetime
    # It has only the tables that have a copy.
    copies: Store
    overwrite: Collection[str]
    report: RestoreReport = field(default_factory=RestoreReport)

    @property
    def horizon(self) -> datetime:
        """Whatever was under way at the restore time began after this."""
        return self.as_of - LONGEST_NOTICE - DAY

    @cached_property
    def stripe(self) -> StripeHistory:
        return StripeHistory(self.wiring.stripe)

    def note_loss(self, tx: Transaction, auction_id: str) -> None:
        """Stored, because a later run finds the items back in place and could not tell."""
        log, subject = self.wiring.audit_log, self.paused_since.isoformat()
        if not log.has(tx, auction_id, audit.Restored, subject):
            log.record(tx, auction_id, subject, audit.Restored(self.by, self.as_of.isoformat()))

    def has_lost_records(self, auction_id: str) -> bool:
        """A ledger that lacks the pause was emptied or put back whole, whatever else it lacks."""
        log = self.wiring.audit_log
        pauses = log.events(NO_AUCTION, audit.PausedMoney)
        is_noted = log.events(auction_id, audit.Restored, self.paused_since.isoformat())
        return bool(is_noted) or all(each.at < self.paused_since for each in pauses)

    def record_past(
        self, tx: Transaction, sale: Sale, details: AuditDetails, subject: str, at: datetime
    ) -> None:
        """An audit event that was lost, under the time at which it happened."""
        if not self.wiring.audit_log.has(tx, sale.auction_id, type(details), subject):
            self.wiring.audit_log.record_sale(tx, sale, details, subject, at=at)
