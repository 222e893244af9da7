"""Each function's first and second call, and the webhook beside the conventional one."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from statistics import median
from typing import Any

import msgspec

from benchmarks.figures import Figure
from benchmarks.functions import Code, Cost, Function, Region, built_code, open_region
from spotlight.domain.calendar import DAY
from spotlight.domain.documents import DocumentKind, document_id
from spotlight.domain.execution import Execution
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.scenarios.bidders import StagedAuction, stage
from spotlight_sandbox.scenarios.events import hand_over
from spotlight_sandbox.scenarios.story import Bid

WEBHOOK_ROUNDS = 7
FUNCTION_ROUNDS = 3
_TO_AD_DOWN = ("READ_DISPUTE", "CREDIT_NOTE", "DEACTIVATE")
_PROBE = "https://probe.invalid"

Samples = Iterator[tuple[str, Cost]]


def measure() -> Iterator[Figure]:
    costs: defaultdict[str, list[Cost]] = defaultdict(list)
    with built_code() as code:
        for name, cost in _rounds(code):
            costs[name].append(cost)
    cpu_ms = {name: median(cost.cpu_ms for cost in each) for name, each in costs.items()}
    peak_mib = {name: max(cost.peak_mib for cost in each) for name, each in costs.items()}
    for over in ("", "_tls"):
        for baseline in ("conventional", "precompiled"):
            ratio = cpu_ms[f"webhook{over}_cold"] / cpu_ms[f"{baseline}{over}_cold"]
            yield Figure(f"webhook{over}_cold_vs_{baseline}", ratio)
    yield Figure("webhook_peak_mib", max(peak_mib["webhook_warm"], peak_mib["webhook_tls_warm"]))
    for name in costs:
        yield Figure(f"{name}_ms", round(cpu_ms[name], 1), f"peak {peak_mib[name]:.0f} MiB")


def _rounds(code: Code) -> Samples:
    for _ in range(WEBHOOK_ROUNDS):
        yield from _webhooks(code, tls=False)
        yield from _webhooks(code, tls=True)
    for _ in range(FUNCTION_ROUNDS):
        with open_region(code, tls=True) as region:
            yield from _other_functions(region)
        with open_region(code, tls=True, tax_percent=19) as region:
            yield from _e_invoices(region)


def _webhooks(code: Code, *, tls: bool) -> Samples:
    with open_region(code, tls=tls) as region:
        box, auctions = region.box, _auctions(region.box)
        secret = box.webhook_secret
        box.stripe.add_endpoint(_PROBE, ["charge.dispute.created"], secret)
        for name in ("webhook", "conventional", "precompiled"):
            with region.start("webhook", getattr(code, name, None)) as function:
                for call in ("cold", "warm"):
                    box.stripe.dispute(_sell(box, next(auctions)))
                    (event,) = (e for e in box.stripe.take_deliveries() if e.url == _PROBE)
                    started = len(box.executions())
                    body, headers = event.body.decode(), event.headers()
                    cost = function.request("POST /webhooks/stripe", 200, body, **headers)
                    assert box.executions()[started].input["dispute_id"] == event.object_id
                    yield f"{name}{'_tls' if tls else ''}_{call}", cost


def _other_functions(region: Region) -> Samples:
    box, auctions = region.box, _auctions(region.box)

    def control(function: Function) -> Cost:
        body = msgspec.json.encode(next(auctions).handover("eur")).decode()
        return function.request("POST /auctions", 202, body)

    def steps(function: Function) -> Cost:
        dispute_id = box.stripe.dispute(_sell(box, next(auctions)))
        state: Any = Execution.of_dispute(dispute_id, "bench").input
        cpu_ms = 0.0
        for step in _TO_AD_DOWN:
            cost = function.invoke({"step": step, "run": dispute_id, "saga": state})
            state, cpu_ms = cost.reply, cpu_ms + cost.cpu_ms
        assert state["outcome"] == "RESPAWN", state
        return Cost(state, cpu_ms, cost.peak_mib)

    def archive(function: Function) -> Cost:
        note_id = box.stripe.credit_note(_sell(box, next(auctions)), 100, settle="out_of_band")
        return function.invoke({"document_id": document_id(DocumentKind.CREDIT_NOTE, note_id)})

    box.invoke("sweep", {})
    calls = {
        "sweep": lambda function: function.invoke({}),
        "public": lambda function: function.request("GET /spotlight", 200),
        "image": lambda function: function.request("GET /spotlight/images/house", 200),
        "control": control,
        "steps": steps,
        "archive": archive,
    }
    for name, call in calls.items():
        with region.start(name) as function:
            yield f"{name}_tls_cold", call(function)
            yield f"{name}_tls_warm", call(function)


def _e_invoices(region: Region) -> Samples:
    auctions = _auctions(region.box)
    with region.start("archive") as function:
        for call in ("cold", "warm"):
            xml_id = document_id(DocumentKind.INVOICE_XML, _sell(region.box, next(auctions)))
            cost = function.invoke({"document_id": xml_id})
            assert cost.reply["key"].endswith(".xml"), cost.reply
            yield f"e_invoice_tls_{call}", cost


def _auctions(box: Sandbox) -> Iterator[StagedAuction]:
    for days in count(3):
        bids = [Bid(f"first{days}", 50_000), Bid(f"second{days}", 42_000)]
        yield stage(box, box.now.date() + days * DAY, bids)


def _sell(box: Sandbox, auction: StagedAuction) -> str:
    """Returns the paid invoice's id."""
    hand_over(box, auction)
    box.rest()
    winner = auction.bidders[auction.bids[0].user]
    return str(box.stripe.all("invoice", customer=winner.customer_id)[0]["id"])
