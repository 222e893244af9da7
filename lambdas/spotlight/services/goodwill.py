"""An operator's decision to give money back for an ad that ran, or is still to run.

It is stored as the most that we keep of the invoice, and settling sends back the rest. So whatever
reaches the payer first, a chargeback above all, counts towards it and is never sent again.
"""

from dataclasses import dataclass, replace

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.transaction import Transaction
from spotlight.domain import audit
from spotlight.domain.amounts import money
from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.calendar import utc_now
from spotlight.domain.cases import Case, CaseKind, case_id
from spotlight.domain.errors import Conflict, Unacceptable
from spotlight.domain.jobs import Job
from spotlight.domain.sale import Sale
from spotlight.domain.settling import Settlement
from spotlight.domain.slot import DeliveryStatus
from spotlight.services import downtime, settling
from spotlight.services.settlement_lease import leased
from spotlight.wiring import Wiring


@dataclass(frozen=True)
class GoodwillRefund:
    """Another reason tells a second refund of one amount from a repeated command."""

    cents: int
    reason: str
    # The `short_served` case that it answers, as the operator saw it.
    case: Case | None = None
    # What it leaves us, by the balance from which its amount was worked out.
    max_kept_cents: int | None = None

    def is_among(self, orders: list[audit.RefundOrdered]) -> bool:
        if self.case:
            return not self.cents or any(
                each.is_for_missed_time and each.max_kept_cents == self.max_kept_cents
                for each in orders
            )
        mine = self.cents, self.reason.casefold()
        return mine in ((each.amount_cents, each.reason.casefold()) for each in orders)


def orders_for(wiring: Wiring, sale: Sale) -> list[audit.RefundOrdered]:
    events = wiring.audit_log.events(sale.auction_id, audit.RefundOrdered, f"{sale.invoice_id}/")
    return [event.details for event in events]


def for_missed_time(
    wiring: Wiring, sale: Sale, balance: InvoiceBalance, reason: str
) -> GoodwillRefund:
    """What the case names, less what has gone back for it by any means."""
    case = wiring.store.get(keys.case(case_id(CaseKind.SHORT_SERVED, balance.invoice_id)))
    if case is None:
        raise Unacceptable("missed", "we know of no time that this ad missed, so give --cents")
    cents = min(downtime.left_to_refund(wiring, sale, balance, case), _left_to_give(balance))
    if balance.charged_back_cents:
        raise _charged_back(wiring, balance)
    if cents > 0 and not case.is_open:
        raise Conflict(case.id, "it is closed, so give the amount with --cents")
    return GoodwillRefund(cents, reason, case, _left_to_give(balance) - cents)


def check(wiring: Wiring, refund: GoodwillRefund, balance: InvoiceBalance) -> None:
    def amount(cents: int) -> str:
        return money(cents, wiring.settings.currency)

    if not balance.is_paid:
        raise Unacceptable("invoice", "it was not paid, so there is nothing to refund")
    if balance.delivery is DeliveryStatus.NEVER:
        raise Conflict("invoice", "its ad never ran, so all of it goes back without this command")
    if balance.anomalies:
        raise Conflict("invoice", f"no money moves on it, because {balance.anomalies[0]}")
    if balance.charged_back_cents:
        raise _charged_back(wiring, balance)
    if any(each.failed for each in balance.refunds):
        raise Conflict("invoice", "a refund to its card has failed, so repay it by bank transfer")
    if not 0 < refund.cents <= (left_cents := _left_to_give(balance)):
        raise Unacceptable("cents", f"{amount(left_cents)} of this invoice is left to refund")


def order_refund(wiring: Wiring, sale: Sale, refund: GoodwillRefund, by: str) -> InvoiceBalance:
    """A repeat orders nothing, and finishes one that was cut short."""
    with leased(wiring.store, sale) as lease:
        earlier = orders_for(wiring, sale)
        if not refund.is_among(earlier):
            balance = settling.decide_and_read(wiring, lease, sale)
            check(wiring, refund, balance)
            left_cents = _left_to_give(balance) - refund.cents
            if refund.max_kept_cents not in (None, left_cents):
                raise Conflict("invoice", "its money has just changed, so run the command again")
            order = audit.RefundOrdered(
                refund.cents, left_cents, bool(refund.case), by, refund.reason
            )
            subject = f"{sale.invoice_id}/{len(earlier) + 1}"

            def record(tx: Transaction, settlement: Settlement) -> Settlement:
                wiring.audit_log.record_sale(tx, sale, order, subject)
                wiring.jobs.schedule(tx, Job.to_settle(sale, utc_now()))
                if refund.case and tx.require(keys.case(refund.case.id)) == refund.case:
                    wiring.cases.dismiss(tx, refund.case.id, by, refund.reason)
                return replace(settlement, max_kept_cents=left_cents)

            lease.change(record)
        return settling.settle_under(wiring, lease, sale).balance


def _left_to_give(balance: InvoiceBalance) -> int:
    return max(0, balance.kept_cents - balance.not_ours_cents)


def _charged_back(wiring: Wiring, balance: InvoiceBalance) -> Conflict:
    held = money(balance.charged_back_cents, wiring.settings.currency)
    return Conflict(
        "invoice",
        f"a chargeback has already given the payer {held}, and Stripe refunds no part of a charge"
        " whose dispute is open or lost. To give more, send a bank transfer and record it with"
        " `spotlight invoice repaid`",
    )
