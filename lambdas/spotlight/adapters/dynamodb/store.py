"""Reading records. Writing them takes `transaction`, which only services import."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from spotlight.adapters.dynamodb.items import Item, address, to_record
from spotlight.adapters.dynamodb.keys import Key, R
from spotlight.domain.errors import require

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient


_MAX_KEYS_PER_BATCH = 100


class Store:
    """Every read is strongly consistent."""

    def __init__(self, client: "DynamoDBClient", tables: Mapping[str, str]) -> None:
        self.client = client
        self.tables = tables

    def get(self, key: Key[R]) -> R | None:
        return Snapshot(self).get(key)

    def require(self, key: Key[R]) -> R:
        return Snapshot(self).require(key)

    def list(self, prefix: Key[R]) -> list[R]:
        pages = self.client.get_paginator("query").paginate(**self._query(prefix))
        return [to_record(prefix, item) for page in pages for item in page["Items"]]

    def last(self, prefix: Key[R]) -> R | None:
        reply = self.client.query(**self._query(prefix), ScanIndexForward=False, Limit=1)
        return next((to_record(prefix, item) for item in reply["Items"]), None)

    def _query(self, prefix: Key[Any]) -> dict[str, Any]:
        return {
            "TableName": self.tables[prefix.table],
            "KeyConditionExpression": "pk = :pk AND begins_with(sk, :sk)",
            "ExpressionAttributeValues": {":pk": {"S": prefix.pk}, ":sk": {"S": prefix.sk}},
            "ConsistentRead": True,
        }

    def read(self, key: Key[Any]) -> Item | None:
        table = self.tables[key.table]
        reply = self.client.get_item(TableName=table, Key=address(key), ConsistentRead=True)
        return reply.get("Item")

    def read_many(self, keys: Iterable[Key[Any]]) -> dict[Key[Any], Item | None]:
        """Leaves out the keys that DynamoDB did not get to."""
        wanted = {(self.tables[key.table], key.pk, key.sk): key for key in keys}
        request: dict[str, Any] = {}
        for (table, _, _), key in wanted.items():
            request.setdefault(table, {"Keys": [], "ConsistentRead": True})
            request[table]["Keys"].append(address(key))
        reply = self.client.batch_get_item(RequestItems=request)
        found: dict[Key[Any], Item | None] = dict.fromkeys(wanted.values())
        for table, items in reply["Responses"].items():
            found |= {wanted[table, item["pk"]["S"], item["sk"]["S"]]: item for item in items}
        for table, skipped in reply.get("UnprocessedKeys", {}).items():
            for item in skipped["Keys"]:
                del found[wanted[table, item["pk"]["S"], item["sk"]["S"]]]
        return found


class Snapshot:
    """Remembers each item that it has read, so that none is read twice."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.reads: dict[Key[Any], Item | None] = {}

    def prefetch(self, *keys: Key[Any]) -> None:
        """Saves round trips for items that are about to be read."""
        unread = [key for key in keys if key not in self.reads]
        for start in range(0, len(unread), _MAX_KEYS_PER_BATCH):
            self.reads |= self._store.read_many(unread[start : start + _MAX_KEYS_PER_BATCH])

    def assume(self, key: Key[Any], item: Item | None) -> None:
        """Saves reading it. A transaction that writes still commits only if the item is so."""
        self.reads[key] = item

    def get(self, key: Key[R]) -> R | None:
        item = self._item(key)
        return to_record(key, item) if item else None

    def require(self, key: Key[R]) -> R:
        return require(self.get(key), f"item {key.pk} {key.sk} in the table")

    def _item(self, key: Key[Any]) -> Item | None:
        if key not in self.reads:
            self.reads[key] = self._store.read(key)
        return self.reads[key]
