"""The ledger's secondary index, which finds a user's items that are not under their own key."""

from collections.abc import Iterator

from spotlight.adapters.dynamodb.items import INDEX_KEY, Item, indexed
from spotlight.adapters.dynamodb.store import Store

NAME = "by_user"


def addresses_under(store: Store, index_key: str) -> list[tuple[str, str]]:
    """Each item's `pk` and `sk`. An index can be a moment behind, so the item may be gone."""
    pages = store.client.get_paginator("query").paginate(
        TableName=store.tables["ledger"],
        IndexName=NAME,
        KeyConditionExpression=f"{INDEX_KEY} = :key",
        ExpressionAttributeValues={":key": {"S": index_key}},
    )
    return sorted((item["pk"]["S"], item["sk"]["S"]) for page in pages for item in page["Items"])


def items_left_out(store: Store) -> Iterator[Item]:
    """Those that release 0.1.0 stored without the index's key. This reads the whole ledger."""
    pages = store.client.get_paginator("scan").paginate(
        TableName=store.tables["ledger"], ConsistentRead=True
    )
    return (item for page in pages for item in page["Items"] if indexed(item) != item)
