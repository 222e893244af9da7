"""What people do in the stories that need a safeguard."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from spotlight.adapters.dynamodb import keys
from spotlight.domain.errors import Conflict, TryAgain
from spotlight.services import (
    cases,
    money_pause,
    reissue,
    repayment,
    restore,
)
from spotlight_sandbox.scenarios.files import load
from spotlight_sandbox.scenarios.simulation import simulation
from spotlight_sandbox.stripe_double import Fault, Quirks


class Story(NamedTuple):
    """A scenario file, and what a person does beyond it."""

    file: str
    act: Callable = lambda run: None
    changes: Mapping = {}

    def violations(self):
        (path,) = (Path(__file__).parents[1] / "scenarios").glob(f"{self.file}*.toml")
        with simulation(replace(load(path), **self.changes)) as run:
            self.act(run)
            return run.finish().violations


def _after(run, hours, verb=None, *arguments):
    run.box.advance(timedelta(hours=hours))
    customer = run.auction.bidders["first"].customer_id
    return verb and getattr(run.box.stripe, verb)(customer, *arguments)


def _close_every_case(run):
    for case in run.box.wiring.cases.open_cases():
        cases.close_case(run.box.wiring, case, "operator", "seen to")


def takes_over_and_wins(run):
    _after(run, 1, "dispute", 20_000)
    _after(run, 1)
    _close_every_case(run)
    _after(run, 1, "win")


def closes_a_failing_chargeback(run):
    run.box.before_state(lambda each, state: state == "CREDIT_NOTE" and run.box.fail(each))
    _after(run, 1, "dispute")
    _after(run, 2)
    _close_every_case(run)


def _reissue(run, before):
    _after(run, 50, "dispute")
    _after(run, 1, "win")
    _after(run, 1)
    before()
    wiring = run.box.wiring
    sale = wiring.store.require(keys.sale(run.auction.auction_id, "first"))
    with suppress(Conflict, TryAgain):
        reissue.reissue(wiring, sale, sale.total_cents, "operator", "won")


def pays_the_replacement(run):
    run.box.stripe.quirks = Quirks(draft_can_be_paid_out_of_band=False)
    _reissue(run, lambda: run.box.stripe.inject(Fault.ERROR_AFTER, "POST", "*/finalize"))
    _after(run, 0, "pay_on_hosted_page")


def becomes_exempt(run):
    _reissue(run, lambda: _after(run, 0, "set_tax_exempt", "reverse"))


def changes_the_currency(run):
    def deploy(currency):
        for function in map(run.box.system.functions.__getitem__, ("steps", "sweep")):
            function.environ["SPOTLIGHT_CURRENCY"] = currency
            vars(function).pop("wiring", None)

    _after(run, 11.9)
    deploy("gbp")
    _after(run, 0.5)
    deploy("eur")


def bids_under_a_new_name(run):
    first, second = run.auction.bidders.values()
    run.auction.bidders["second"] = replace(second, customer_id=first.customer_id)


def is_adjusted(run):
    _after(run, 50, "dispute")
    _after(run, 1, "adjust_exchange", 50)


def wins_mid_slot(run):
    _after(run, 30, "dispute")
    _after(run, 1, "win")


def ends_past_the_window(run):
    run.box.system.functions["steps"].environ["SPOTLIGHT_PAYMENT_WINDOW_HOURS"] = "0.1"
    run.player.ends_at = run.box.now + timedelta(hours=2)


def overpays(run):
    part = _after(run, 0.1, "collect_part", 10_000, "challenges")
    _after(run, 0, "pay_on_hosted_page")
    run.box.stripe.authenticate(part)
    _after(run, 1, "refund", 1_000)


def disputes_a_copy(run):
    stripe = run.box.stripe
    stripe.dispute(stripe.pay_on_hosted_page(stripe.finalize(_after(run, 1, "duplicate"))))


def _unswept(run, hours):
    with patch.object(run.box.system.schedule, "sweep_now"):
        _after(run, hours)


def refunds_while_nobody_listens(run):
    _after(run, 50, "refund", 10_000)
    _unswept(run, 35 * 24)
    _after(run, 2)


def disputes_under_a_flood(run):
    _after(run, 1, "dispute")
    _unswept(run, 0.1)
    now = run.box.now
    run.box.stripe.foreign_events(300, now - timedelta(minutes=2), now, "invoice.paid")


def restoring_after(act):
    """The copy is from before the act, and overwrites the auction's items."""

    def story(run):
        _after(run, 1, "dispute", 20_000)
        _after(run, 1)
        box, dynamodb = run.box, run.box.client("dynamodb")
        live, as_of = box.wiring.settings.ledger_table, box.now
        table = dynamodb.describe_table(TableName=live)["Table"]
        in_key = [a for a in table["AttributeDefinitions"] if a["AttributeName"] in ("pk", "sk")]
        shape = {"KeySchema": table["KeySchema"], "AttributeDefinitions": in_key}
        dynamodb.create_table(TableName=f"{live}-copy", BillingMode="PAY_PER_REQUEST", **shape)
        for item in dynamodb.scan(TableName=live)["Items"]:
            dynamodb.put_item(TableName=f"{live}-copy", Item=item)
        act(run)
        _after(run, 1)
        money_pause.pause(box.wiring, "operator", "restoring")
        overwrite = [f"auction#{run.auction.auction_id}"]
        restore.restore(box.wiring, as_of, "operator", {"ledger": f"{live}-copy"}, overwrite)
        money_pause.resume(box.wiring, "operator", "restored")
        _after(run, 1, "win")

    return story


def runner_up_disputes(run):
    run.box.stripe.dispute(run.auction.bidders["second"].customer_id)


def repays_by_bank(run):
    sale = run.box.wiring.store.require(keys.sale(run.auction.auction_id, "first"))
    repayment.record_repayment(run.box.wiring, sale, repayment.Transfer(30_000), "operator", "bank")
