"""Bringing each auction up to what Stripe and the executions show."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.items import to_record
from spotlight.adapters.dynamodb.transaction import Transaction, atomically
from spotlight.domain.auction import Auction
from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.calendar import DAY, slot_end, utc_now
from spotlight.domain.cases import CaseKind, case_id
from spotlight.domain.errors import InvoiceBusy, MoneyPaused
from spotlight.domain.identity import ReplacementIdentity, SaleIdentity
from spotlight.domain.jobs import Job, JobKind
from spotlight.domain.sale import Sale, SaleStatus
from spotlight.domain.slot import DeliveryStatus
from spotlight.services import chargebacks, disputes, downtime, reissue, stripe_events
from spotlight.services.balances import read_balance
from spotlight.services.restore import invoices, jobs, repayments, rows, slots
from spotlight.services.restore.rules import known_items
from spotlight.services.restore.run import RestoreRun

# A dispute can still be won a year after it began.
_DISPUTES_CHANGE_FOR = timedelta(days=365)


@dataclass
class StripeFindings:
    """Only what is this environment's, so other products' traffic takes no memory."""

    # By auction, oldest first.
    invoices: dict[str, list[tuple[str, SaleIdentity]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    # The ids of replacement invoices, by their original's.
    replacements: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # The auctions on whose money something has happened, however old they are.
    touched: set[str] = field(default_factory=set)


def recover_auctions(run: RestoreRun) -> dict[str, list[str]]:
    """Returns the invoices of the auctions that the ledger lacks, by auction."""
    wiring, found = run.wiring, _survey_stripe(run)
    found.touched |= {case.details.auction_id or "" for case in wiring.cases.open_cases()}
    for key, item in known_items(wiring.store, "ledger"):
        if key.holds is not Auction:
            continue
        auction: Auction = to_record(key, item)
        is_recent = slot_end(auction.day) >= run.horizon or auction.auction_id in found.invoices
        if is_recent or auction.auction_id in found.touched or key.pk in run.overwrite:
            _recover_auction(run, auction, found)
        else:
            slots.keep_one_auction_a_day(run, auction, [])
            rows.recover_row(run, auction)
    for dispute in run.stripe.disputes(run.as_of - DAY):
        if not wiring.store.get(keys.dispute_seen(dispute.id)):
            chargebacks.carry_out(wiring, dispute.id)
    for event in run.stripe.other_events(run.as_of - DAY):
        stripe_events.route(wiring, event, lambda _: None)
    return {each: [id_ for id_, _ in listed] for each, listed in found.invoices.items()}


def _survey_stripe(run: RestoreRun) -> StripeFindings:
    found = StripeFindings()

    def touch(stripe_id: str | None) -> None:
        if stripe_id and (pointer := run.wiring.store.get(keys.sale_pointer(stripe_id))):
            found.touched.add(pointer.auction_id)

    for invoice_id, identity in run.stripe.invoices(run.horizon):
        run.report.invoices += 1
        if isinstance(identity, ReplacementIdentity):
            found.replacements[identity.replaces].add(invoice_id)
            touch(identity.replaces)
        elif identity.is_valid:
            found.invoices[identity.auction_id].insert(0, (invoice_id, identity))
    for dispute in run.stripe.disputes(run.horizon - _DISPUTES_CHANGE_FOR):
        touch(dispute.payment_intent_id)
    for stripe_id in run.stripe.corrected_ids(run.horizon):
        touch(stripe_id)
    return found


def _recover_auction(run: RestoreRun, auction: Auction, found: StripeFindings) -> None:
    wiring, auction_id = run.wiring, auction.auction_id
    listed = found.invoices.pop(auction_id, [])
    # The main saga first: its chargeback's marker must be there before the reclaim's sales are.
    for is_main in (True, False):
        for _, identity in listed:
            if (identity.saga_instance_id == auction_id) == is_main:
                invoices.claim_again(run, identity)
        for sale in sorted(wiring.store.list(keys.sale(auction_id)), key=lambda each: each.rank):
            if (sale.saga_id == auction_id) == is_main:
                _recover_decisions(run, invoices.recover_sale(run, sale))
    own_ids = {sale.invoice_id for sale in wiring.store.list(keys.sale(auction_id))}
    for invoice_id in (id_ for id_, _ in listed if id_ not in own_ids):
        invoices.adopt(run, invoice_id)
    slots.keep_one_auction_a_day(run, auction, list(jobs.sagas_of(run, auction_id)))
    rows.recover_row(run, auction)
    for sale in wiring.store.list(keys.sale(auction_id)):
        for invoice_id in filter(None, (sale.invoice_id, *sale.other_invoice_ids)):
            if sale.status is not SaleStatus.CLAIMED or invoice_id != sale.invoice_id:
                _recover_invoice(run, sale.on_invoice(invoice_id), found)
    jobs.leave_auction_jobs(run, auction)


def _recover_decisions(run: RestoreRun, sale: Sale) -> None:
    slots.recover_activation(run, sale)
    if sale.status is SaleStatus.WON:
        balance = read_balance(run.wiring, sale)
        for dispute in sorted(balance.disputes, key=lambda each: each.created_at):
            if dispute.is_chargeback:
                slots.recover_deactivation(run, sale, balance, dispute)


def _recover_invoice(run: RestoreRun, sale: Sale, found: StripeFindings) -> None:
    wiring, store = run.wiring, run.wiring.store
    balance = read_balance(wiring, sale)
    if found.replacements.get(balance.invoice_id, set()) - balance.replacement_cents.keys():
        job = Job(JobKind.REISSUE, sale.user_id, sale.auction_id, utc_now())
        atomically(store, lambda tx: wiring.jobs.schedule_once(tx, job))
        with suppress(InvoiceBusy, MoneyPaused):  # The job does what is left.
            reissue.finish_reissue(wiring, sale)
        balance = read_balance(wiring, sale)
    for dispute in sorted(balance.disputes, key=lambda each: each.created_at):
        run.report.disputes += 1
        is_struck = store.get(keys.strike(sale.user_id, balance.invoice_id))
        if is_struck and store.get(keys.deactivation(sale.auction_id, dispute.id)):
            disputes.sync(wiring, dispute.id)
        else:
            chargebacks.carry_out(wiring, dispute.id)
    balance = repayments.recover_money(run, sale)
    atomically(store, partial(jobs.leave_invoice_jobs, run, sale, balance))
    invoices.file_corrections(run, sale, balance)
    atomically(store, partial(_price_missed_time, run, sale, balance))


def _price_missed_time(
    run: RestoreRun, sale: Sale, balance: InvoiceBalance, tx: Transaction
) -> None:
    """The trail has the amount at which its case opened, and more may have been missed since."""
    case = tx.get(keys.case(case_id(CaseKind.SHORT_SERVED, balance.invoice_id)))
    if case and case.is_open and balance.delivery is DeliveryStatus.SHOWN:
        downtime.report(run.wiring, tx, sale)
