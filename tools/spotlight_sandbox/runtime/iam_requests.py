"""What IAM checks for each call."""

import re
from collections.abc import Iterator, Mapping
from email import message_from_bytes
from email.utils import parseaddr
from functools import lru_cache
from typing import Any, NamedTuple

from spotlight_sandbox.runtime.stack import ACCOUNT, REGION, arn_of

_SES_IDENTITY = f"arn:aws:ses:{REGION}:{ACCOUNT}:identity"
_PARTITION = re.compile(r"\bpk = (:\w+)")
_PREFIXES = {"sesv2": "ses"}
_TRANSACTION_ACTIONS = {
    "Put": "PutItem",
    "Update": "UpdateItem",
    "Delete": "DeleteItem",
    "ConditionCheck": "ConditionCheckItem",
    "Get": "GetItem",
}


class RequestedAccess(NamedTuple):
    """One thing that IAM checks for a call. `context` holds each condition key's values."""

    action: str
    resource: str
    context: tuple[tuple[str, str], ...] = ()


@lru_cache(maxsize=256)
def _arn(kind: str, name_or_arn: str) -> str:
    return name_or_arn if name_or_arn.startswith("arn:") else arn_of(kind, name_or_arn)


def _on_table(action: str, table: str, request: Mapping[str, Any]) -> RequestedAccess:
    keys = request.get("Keys") or [request.get("Key") or request.get("Item") or {}]
    values = [key[name] for key in keys for name in ("pk", "id") if name in key]
    if asked := (query := request.get("KeyConditionExpression")) and _PARTITION.search(query):
        values.append(request["ExpressionAttributeValues"][asked[1]])
    leading = tuple(("dynamodb:LeadingKeys", value.get("S", "")) for value in values)
    return RequestedAccess(f"dynamodb:{action}", _arn("AWS::DynamoDB::Table", table), leading)


def needed(service: str, operation: str, params: Mapping[str, Any]) -> Iterator[RequestedAccess]:
    match service, params:
        case "dynamodb", {"TransactItems": items}:
            for item in items:
                for kind, action in item.items():
                    yield _on_table(_TRANSACTION_ACTIONS[kind], action["TableName"], action)
        case "dynamodb", {"RequestItems": tables}:
            yield from (_on_table(operation, name, request) for name, request in tables.items())
        case "dynamodb", {"TableName": name}:
            yield _on_table(operation, name, params)
        case "sts", _:
            return  # GetCallerIdentity needs no permission.
        case "lambda", {"FunctionName": name}:
            action = "InvokeFunction" if operation == "Invoke" else operation
            yield RequestedAccess(f"lambda:{action}", _arn("AWS::Lambda::Function", name))
        case "secretsmanager", {"SecretId": name} | {"Name": name}:
            yield RequestedAccess(
                f"secretsmanager:{operation}", _arn("AWS::SecretsManager::Secret", name)
            )
        case "events", {"Entries": entries}:
            for entry in entries:
                bus = entry.get("EventBusName", "default")
                yield RequestedAccess(f"events:{operation}", _arn("AWS::Events::EventBus", bus))
        case "events", {"Rule": rule, "EventBusName": bus}:
            arn = f"arn:aws:events:{REGION}:{ACCOUNT}:rule/{bus}/{rule}"
            yield RequestedAccess(f"events:{operation}", arn)
        case "events", {"Name": name} if operation.endswith("Connection"):
            arn = _arn("AWS::Events::Connection", name)
            yield RequestedAccess(f"events:{operation}", f"{arn}/id")
        case "sesv2", {"EmailIdentity": name}:
            yield RequestedAccess(f"ses:{operation}", f"{_SES_IDENTITY}/{name}")
        case "logs", {"logGroupName": function}:  # Here, a group goes by its function's name.
            arn = f"arn:aws:logs:{REGION}:{ACCOUNT}:log-group:spotlight-dev-service-{function}"
            yield RequestedAccess(f"logs:{operation}", arn)
        case "sns", {"TopicArn": arn}:
            yield RequestedAccess(f"sns:{operation}", arn)
        case "sesv2", {"Content": {"Raw": {"Data": data}}}:
            sender = parseaddr(message_from_bytes(data)["From"])[1]
            identity = f"{_SES_IDENTITY}/{sender}"
            yield RequestedAccess("ses:SendRawEmail", identity, (("ses:FromAddress", sender),))
        case "stepfunctions", _:
            arn = params.get("stateMachineArn") or params.get("executionArn") or params["machine"]
            yield RequestedAccess(f"states:{operation}", arn)
        case _:
            yield RequestedAccess(f"{_PREFIXES.get(service, service)}:{operation}", "*")
