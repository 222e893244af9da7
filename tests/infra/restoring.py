"""Backing up, damaging and restoring the sandbox's tables."""

from datetime import date, timedelta

from spotlight.adapters.dynamodb import keys
from spotlight.domain.calendar import slot_start
from spotlight.services import repayment
from spotlight.services.cases import close_case
from spotlight_sandbox.scenarios.bidders import stage
from spotlight_sandbox.scenarios.story import Bid

TABLES = {"ledger": "spotlight-dev-ledger", "daily": "spotlight-dev-daily_spotlight"}
WHY = ("--reason", "a script emptied the table", "--yes")
DAY = date(2027, 3, 1)
AUCTION = f"auc-{DAY}"


def scan(box, table):
    return box.client("dynamodb").scan(TableName=table)["Items"]


def back_up(box):
    """What restoring to this moment would give. Returns the options that name the copies."""
    dynamodb, options = box.client("dynamodb"), ["--as-of", box.now.isoformat(), "--yes"]
    for option, table in TABLES.items():
        live = dynamodb.describe_table(TableName=table)["Table"]
        in_key = [a for a in live["AttributeDefinitions"] if a["AttributeName"] in ("pk", "sk")]
        shape = {"KeySchema": live["KeySchema"], "AttributeDefinitions": in_key}
        dynamodb.create_table(TableName=f"{table}-copy", BillingMode="PAY_PER_REQUEST", **shape)
        for item in scan(box, table):
            dynamodb.put_item(TableName=f"{table}-copy", Item=item)
        options += [f"--{option}-from", f"{table}-copy"]
    return options


def delete(box, table, is_lost):
    for item in scan(box, TABLES[table]):
        if is_lost(item["pk"]["S"], item["sk"]["S"]):
            key = {"pk": item["pk"], "sk": item["sk"]}
            box.client("dynamodb").delete_item(TableName=TABLES[table], Key=key)


def empty(box, *tables):
    for table in tables:
        delete(box, table, lambda *_: True)


def damage(box, key, data):
    item = dict(box.wiring.store.read(key)) | {"data": {"S": data}}
    box.client("dynamodb").put_item(TableName=TABLES[key.table], Item=item)


def overwriting_all(box):
    copies = (f"{table}-copy" for table in TABLES.values())
    pks = sorted({item["pk"]["S"] for copy in copies for item in scan(box, copy)})
    return [word for pk in pks for word in ("--overwrite", pk)]


def follow_the_runbook(box, command, options):
    assert command(box, "money", "pause", *WHY).exit_code == 0
    result = command(box, "restore", *options)
    assert result.exit_code == 0, result.output
    assert command(box, "money", "resume", *WHY).exit_code == 0
    return result.output


class Market:
    """One auction, handed over at hour 0, and what people do about it."""

    def __init__(self, box, *bids):
        self.box, self.stripe, self.wiring = box, box.stripe, box.wiring
        bids = bids or (Bid("ann", 50_000), Bid("ben", 42_000), Bid("cem", 30_000))
        self.auction = stage(box, DAY, bids)
        assert box.http("POST", "/auctions", self.auction.handover("eur")).status == 202
        box.rest()

    def until(self, hours):
        self.box.advance_to(slot_start(DAY) + timedelta(hours=hours - 24))

    def happen(self, verb, user, *arguments, **options):
        made = getattr(self.stripe, verb)(self.customer(user), *arguments, **options)
        self.box.advance(timedelta(minutes=1))
        return made

    def revoke(self, user):
        self.box.http("POST", f"/creatives/cr-{user}/revoke")
        self.box.advance(timedelta(minutes=1))

    def repay(self, user, cents, reference):
        transfer = repayment.Transfer(cents, reference)
        repayment.record_repayment(self.wiring, self.sale(user), transfer, "kim", "by bank")
        self.box.advance(timedelta(minutes=1))

    def close(self, kind):
        [case] = (each for each in self.wiring.cases.open_cases() if each.details.kind == kind)
        close_case(self.wiring, case, "kim", "dealt with")
        self.box.advance(timedelta(minutes=1))

    def customer(self, user):
        return self.auction.bidders[user].customer_id

    def sale(self, user):
        return self.wiring.store.require(keys.sale(AUCTION, user))

    def shown(self):
        return self.box.http("GET", "/spotlight").json()["creative"]["id"].removeprefix("cr-")

    def cases(self):
        return {c.details.kind: c.details.amount_cents for c in self.wiring.cases.open_cases()}

    def refunded(self):
        return sum(refund["amount"] for refund in self.stripe.all("refund"))

    def charged(self):
        return [c["amount"] for c in self.stripe.all("charge") if c["status"] == "succeeded"]
