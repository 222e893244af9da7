"""Whether a dispute can be answered from our records, and why not."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto

from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.dispute import Dispute
from spotlight.domain.sale import SalePointer

NOTHING_TO_CONTEST = "The ad never ran and nothing was repaid, so there is nothing to contest."


class AdRun(StrEnum):
    """How much of its day the disputed ad got."""

    WHOLE_DAY = auto()
    IN_PART = auto()
    LIVE_NOW = auto()
    NOT_YET = auto()
    NEVER = auto()


@dataclass(frozen=True)
class DisputedSale:
    """`objection` is why we would send no answer."""

    dispute: Dispute
    sale: SalePointer
    ad_run: AdRun
    objection: str | None

    @property
    def has_nothing_to_contest(self) -> bool:
        """The objection then says that the ad never ran, so nothing beside it needs to."""
        return self.objection == NOTHING_TO_CONTEST


def returned_apart_from(dispute_id: str, balance: InvoiceBalance) -> int:
    """In cents, what the payer has back in other ways."""
    held_cents = sum(each.held_cents for each in balance.disputes if each.id != dispute_id)
    return balance.returned_cents + held_cents


def dashboard_url(stripe_mode: str, path: str) -> str:
    return f"https://dashboard.stripe.com{'/test' if stripe_mode == 'test' else ''}/{path}"


def dashboard_only(dispute: Dispute, stripe_mode: str) -> str | None:
    """Why a dispute that waits for an answer cannot have ours."""
    if not dispute.awaits_answer:
        return None
    if dispute.status.startswith("appeal"):
        what = "is at the appeal stage, which takes other evidence"
    elif dispute.is_compliance_case:
        what = "is a card network's compliance case, and answering it costs a large network fee"
    else:
        return None
    url = dashboard_url(stripe_mode, f"disputes/{dispute.id}")
    return f"Dispute {dispute.id} {what}. Deal with it in Stripe's Dashboard: {url}"


def objection_to_answering(dispute: Dispute, stripe_mode: str, now: datetime) -> str | None:
    """By the dispute alone, whatever became of the ad."""
    if not dispute.awaits_answer or dispute.due_by is None:
        return f"Dispute {dispute.id} is {dispute.status}, and takes no answer."
    if now > dispute.due_by:
        return f"The deadline of dispute {dispute.id} has passed."
    return dashboard_only(dispute, stripe_mode)


def objection_to_accepting(dispute: Dispute, stripe_mode: str) -> str | None:
    if not dispute.awaits_answer:
        return f"Dispute {dispute.id} is {dispute.status}, so it cannot be accepted."
    if not dispute.is_chargeback:
        return (
            f"Dispute {dispute.id} is an inquiry, so there is no loss to accept."
            " Answer it, or end it by refunding the invoice in full."
        )
    return dashboard_only(dispute, stripe_mode)
