"""A record as a DynamoDB item, and back."""

import uuid
from collections.abc import Mapping
from datetime import datetime
from typing import Any, cast

import msgspec

from spotlight.adapters.dynamodb.keys import Key, R
from spotlight.domain import audit
from spotlight.domain.audit import DETAILS, AuditDetails, AuditEvent, AuditEventType
from spotlight.domain.errors import StepFailed

FORMAT = 1
INDEX_KEY = "indexed_under"
# A page holds several users' bids, so all pages share one index key. No user can have this id.
BID_PAGES = "@bids"

Item = Mapping[str, Any]

# By item type: the fields, at any depth, that are stored under another name than the code's.
_STORED_NAMES = {
    "Case": {"details": "cause"},
    "Settlement": {"pending_write": "write", "outcome_unknown": "stripe_failed"},
    "Work": {"receipt_handle": "ticket", "execution": "run", "max_restarts": "most_restarts"},
}
_AUDIT_EVENT = "Entry"
_ABOUT_A_SALE = ("day", "user_id", "invoice_id")
_SKIP = f"audit#{AuditEventType.SKIPPED}/"


def address(key: Key[Any]) -> dict[str, Any]:
    return {"pk": {"S": key.pk}, "sk": {"S": key.sk}}


def to_item(key: Key[R], record: R, expires_at: datetime | None = None) -> dict[str, Any]:
    item = address(key) | {
        "type": {"S": key.item_type},
        "format": {"N": str(FORMAT)},
        # Random, not a count: an item that was deleted and made again must not look unchanged.
        "revision": {"S": uuid.uuid4().hex},
        "data": {"S": msgspec.json.encode(to_data(key, record)).decode()},
    }
    if expires_at:
        item["expires_at"] = {"N": str(int(expires_at.timestamp()))}
    return indexed(item)


def indexed(item: Item) -> dict[str, Any]:
    """With the key of the ledger's index, if it is a page of bids, a skip or a creative's owner."""
    if (sk := item["sk"]["S"]).startswith("bids#"):
        index_key = BID_PAGES
    elif sk.startswith(_SKIP):
        index_key = sk.removeprefix(_SKIP)
    elif sk == "owner":
        index_key = msgspec.json.decode(item["data"]["S"])
    else:
        return dict(item)
    return {**item, INDEX_KEY: {"S": index_key}}


def to_data(key: Key[R], record: R) -> Any:
    """Plain values, under the names that are stored."""
    data = msgspec.to_builtins(record)
    if isinstance(record, AuditEvent):
        facts = {name: data.pop(name) for name in _ABOUT_A_SALE} | data.pop("details")
        return data | {"what": record.type.value, "facts": facts}
    return _renamed(data, _STORED_NAMES.get(key.item_type, {}))


def to_record(key: Key[R], item: Item) -> R:
    if (found := int(item["format"]["N"])) > FORMAT:
        raise StepFailed(f"{key.pk} {key.sk} has format {found}; this release reads {FORMAT}")
    data = msgspec.json.decode(item["data"]["S"])
    if key.item_type == _AUDIT_EVENT:
        return cast(R, _to_audit_event(data))
    in_code = {stored: name for name, stored in _STORED_NAMES.get(key.item_type, {}).items()}
    return msgspec.convert(_renamed(data, in_code), key.holds)


def unchanged(item: Item | None) -> dict[str, Any]:
    """The condition that an item is still as it was read."""
    if item is None:
        return {"ConditionExpression": "attribute_not_exists(pk)"}
    return {
        "ConditionExpression": "revision = :read",
        "ExpressionAttributeValues": {":read": item["revision"]},
    }


def _renamed(data: Any, names: Mapping[str, str]) -> Any:
    if not (names and isinstance(data, dict)):
        return data
    return {names.get(name, name): _renamed(value, names) for name, value in data.items()}


def _to_audit_event(data: dict[str, Any]) -> AuditEvent[AuditDetails]:
    details, facts = DETAILS.get(data["what"]), data["facts"]
    flat = data | {name: facts.get(name) for name in _ABOUT_A_SALE}
    flat["details"] = facts if details else {"name": data["what"]}
    event_type: Any = AuditEvent
    event: AuditEvent[AuditDetails] = msgspec.convert(flat, event_type[details or audit.Unknown])
    return event
