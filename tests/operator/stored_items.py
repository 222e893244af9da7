"""The tables' raw items."""

import json


def as_release_0_1_0_stored_it(desk):
    """Without the indexes, and without the fields that a sale has gained."""
    dynamodb, table = desk.box.client("dynamodb"), desk.box.environ["SPOTLIGHT_LEDGER_TABLE"]
    for item in dynamodb.scan(TableName=table)["Items"]:
        if item.pop("indexed_under", None):
            dynamodb.put_item(TableName=table, Item=item)
        if item["pk"]["S"].startswith(("user#", "number#", "environment")):
            dynamodb.delete_item(TableName=table, Key={"pk": item["pk"], "sk": item["sk"]})
        elif item["type"]["S"] == "Sale":
            data = json.loads(item["data"]["S"])
            del data["total_cents"], data["is_taxed"]
            dynamodb.put_item(TableName=table, Item=item | {"data": {"S": json.dumps(data)}})


def everything_stored(desk):
    return json.dumps([desk.box.items("ledger"), desk.box.items("daily")], default=str)
