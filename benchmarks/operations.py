"""The control and image routes and the operator's commands, on a small and on a large input."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from unittest.mock import patch

from benchmarks.figures import Figure
from benchmarks.served import time_command_on
from spotlight.adapters.dynamodb import keys
from spotlight.adapters.images import MAX_IMAGE_BYTES
from spotlight.domain.calendar import DAY
from spotlight_sandbox.runtime.pictures import picture_for
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.scenarios.bidders import StagedAuction, stage
from spotlight_sandbox.scenarios.events import hand_over
from spotlight_sandbox.scenarios.story import Bid
from spotlight_sandbox.server.serving import Server

# They run in this order, so whatever changes an input comes after whatever reads it.
OPERATIONS = {
    "get_auction": "GET /auctions/{auction}",
    "get_advertiser": "GET /advertisers/{buyer}",
    "get_image": "GET /spotlight/images/{day}/{creative}",
    "get_house_image": "GET /spotlight/images/house",
    "post_cancel": "POST /auctions/{auction}/cancel",
    "auction_list": "auction list {month}",
    "auction_cancel": "auction cancel {other_auction} --reason bench --yes",
    "invoice_show": "invoice show {invoice}",
    "invoice_send": "invoice send {invoice} --yes",
    "invoice_refund": "invoice refund {paid_invoice} --cents 100 --reason bench --yes",
    "dispute_list": "dispute list",
    "dispute_accept": "dispute accept {dispute} --yes",
    "advertiser_show": "advertiser show {buyer}",
    "advertiser_export": "advertiser export {buyer}",
    "advertiser_export_loser": "advertiser export {loser}",
    "creative_revoke": "creative revoke cr-{buyer} --reason bench --yes",
    "advertiser_erase": "advertiser erase {buyer} --yes",
    "sandbox_mail": "sandbox mail",
    "sandbox_published": "sandbox published",
    "smoke": "smoke",
}


@dataclass(frozen=True)
class Size:
    name: str
    bidders: int
    disputes: int
    image_bytes: int


SMALL = Size("small", bidders=1, disputes=1, image_bytes=50_000)
LARGE = Size("large", bidders=100, disputes=20, image_bytes=MAX_IMAGE_BYTES)


def measure_on(server: Server, size: Size) -> Iterator[Figure]:
    """Adds its inputs to the history that the server has, and leaves that changed."""
    box = server.box
    inputs = _prepare(box, size)
    for name, template in OPERATIONS.items():
        line = template.format_map(inputs)
        if line.startswith(("GET", "POST")):
            cpu_seconds, requests = _call_route(box, *line.split())
        else:
            timing = time_command_on(server, *line.split())
            cpu_seconds, requests = timing.cpu_seconds, timing.requests
        yield Figure(f"{name}_{size.name}_cpu_seconds", cpu_seconds, line)
        yield Figure(f"{name}_{size.name}_requests", requests)
        box.rest()


def _call_route(box: Sandbox, method: str, path: str) -> tuple[float, int]:
    """In this process, so the time includes the sandbox's. A first call makes the clients."""
    box.http(method, path if method == "GET" else path.replace("auc-", "unknown-"))
    traffic = box.system.traffic
    with patch.object(traffic, "send", wraps=traffic.send) as send:
        started = time.process_time()
        reply = box.http(method, path)
        cpu_seconds = time.process_time() - started
    assert reply.status == 200, (path, reply.body)
    return cpu_seconds, send.call_count


def _prepare(box: Sandbox, size: Size) -> dict[str, object]:
    store, settings = box.wiring.store, box.wiring.settings
    sales = [item for item in box.items("ledger") if item["type"] == "Sale"]
    ((sale_key, _),) = Counter(item["sk"] for item in sales).most_common(1)
    buyer = sale_key.partition("#")[2]
    latest = store.require(keys.sale(store.list(keys.user_sale(buyer))[-1], buyer))

    disputed = _sell(box, 1, [Bid("disputer", 50_000), Bid("loser", 40_000)])
    disputer = disputed.bidders["disputer"]
    box.advance(3 * DAY)
    invoice = store.require(keys.sale(disputed.auction_id, disputer.user)).require_invoice_id()
    for _ in range(size.disputes):
        dispute = box.stripe.dispute(invoice, 1_000)
        box.rest()
    for key in (disputer.creative.asset_key, settings.house_creative.asset_key):
        picture = picture_for(key).ljust(size.image_bytes, b"\0")
        box.client("s3").put_object(Bucket=settings.creative_bucket, Key=key, Body=picture)

    # Every bidder is invoiced, and only the last one pays.
    bids = [Bid(f"declined{rank}", 50_000 - rank, "declines") for rank in range(1, size.bidders)]
    auction, other = (_sell(box, days, [*bids, Bid("last", 40_000)]) for days in (2, 3))
    return {
        "auction": auction.auction_id,
        "other_auction": other.auction_id,
        "buyer": buyer,
        "loser": "loser",
        "month": f"{latest.day:%Y-%m}",
        "paid_invoice": latest.invoice_id,
        "invoice": invoice,
        "dispute": dispute,
        "day": disputed.day,
        "creative": disputer.creative.id,
    }


def _sell(box: Sandbox, days_ahead: int, bids: list[Bid]) -> StagedAuction:
    auction = stage(box, box.now.date() + days_ahead * DAY, bids)
    hand_over(box, auction)
    box.rest()
    return auction
