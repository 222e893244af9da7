"""Reading everything under one partition key at once."""

from typing import Any

from spotlight.adapters.dynamodb.items import Item, to_record
from spotlight.adapters.dynamodb.keys import Key, R
from spotlight.adapters.dynamodb.store import Snapshot, Store


class Partition(Snapshot):
    """The items beside `key`, from one query. Any other item is read when it is asked for.

    The query goes backwards, so an auction's trail has the event of whatever its sales show.
    """

    def __init__(self, store: Store, key: Key[Any]) -> None:
        super().__init__(store)
        self._pk = key.pk
        pages = store.client.get_paginator("query").paginate(
            TableName=store.tables[key.table],
            KeyConditionExpression="pk = :pk",
            ExpressionAttributeValues={":pk": {"S": key.pk}},
            ConsistentRead=True,
            ScanIndexForward=False,
        )
        self._by_sk = {item["sk"]["S"]: item for page in pages for item in page["Items"]}

    def starting_with(self, prefix: Key[R]) -> list[R]:
        """In the order of their keys."""
        found = sorted(sk for sk in self._by_sk if sk.startswith(prefix.sk))
        return [to_record(prefix, self._by_sk[sk]) for sk in found]

    def _item(self, key: Key[Any]) -> Item | None:
        return self._by_sk.get(key.sk) if key.pk == self._pk else super()._item(key)
