"""Ten years of history from one. Playing them all would take most of the benchmark's time."""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from spotlight.adapters.dynamodb import keys
from spotlight_sandbox.runtime.traffic import Json
from spotlight_sandbox.sandbox import Sandbox

_YEAR = re.compile(r'\b20[23]\d(?=-\d\d|/)|(?<=filed_year\\":)\d{4}')
_UNIX_TIME = re.compile(r"(?<=: )1[78]\d{8}\b")
_SERIAL = re.compile(r"(?<=_test)0(?=\d{5})")
_NOT_HISTORY = (keys.job(""), keys.open_case(), keys.cursor())


def copy_into_earlier_years(box: Sandbox, years: int) -> None:
    """Ledger, archive and Stripe account, with new dates and ids. No job is copied."""
    dynamodb, ledger = partial(box.system.cloud.call, "dynamodb"), box.wiring.settings.ledger_table
    pages = box.client("dynamodb").get_paginator("scan").paginate(TableName=ledger)
    items = json.dumps([item for page in pages for item in page["Items"] if _is_history(item)])
    stripe = box.stripe.account.store
    # Stripe keeps events for 30 days only, and the endpoint is the same in every year.
    kept = [o for o in stripe.objects.values() if o["object"] not in ("event", "webhook_endpoint")]
    objects = json.dumps(kept)
    documents = box.objects("invoices")
    bucket = box.system.buckets.objects[box.wiring.settings.invoice_bucket]
    for back in range(1, years + 1):
        for item in json.loads(_earlier(items, back)):
            dynamodb("PutItem", {"TableName": ledger, "Item": item})
        for stripe_object in json.loads(_earlier(objects, back)):
            stripe.add(stripe_object)
        for key, stored in documents.items():
            metadata = {name: _earlier(value, back) for name, value in stored.metadata.items()}
            bucket[_earlier(key, back)] = replace(stored, metadata=metadata)


def _is_history(item: Json) -> bool:
    pk, sk = item["pk"]["S"], item["sk"]["S"]
    if "expires_at" in item:
        return False  # DynamoDB would have deleted it by now.
    return not any(pk == key.pk and sk.startswith(key.sk) for key in _NOT_HISTORY)


def _earlier(text: str, years: int) -> str:
    def unix_time(found: re.Match[str]) -> str:
        moment = datetime.fromtimestamp(int(found[0]), UTC)
        day = min(moment.day, 28) if moment.month == 2 else moment.day
        return str(int(moment.replace(year=moment.year - years, day=day).timestamp()))

    text = _YEAR.sub(lambda found: str(int(found[0]) - years), text)
    return _SERIAL.sub(str(years), _UNIX_TIME.sub(unix_time, text))
