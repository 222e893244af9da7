"""Which calls the template lets each role and each person make."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import Any

from spotlight_sandbox.runtime.stack import Resource, Stack

# Whoever signs with one of these as their access key id is held to that managed policy.
PEOPLE = ("operator", "bookkeeper")
# The operator again, but with calls that take turns and meet faults, as a function's do.
TERMINAL = "terminal-operator"
_KEY_ID = re.compile(r"Credential=([^/]*)/")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


class Role:
    """A condition that the sandbox cannot judge grants nothing."""

    def __init__(self, policies: Iterable[Mapping[str, Any]]) -> None:
        self._statements = [
            statement for policy in policies for statement in policy["PolicyDocument"]["Statement"]
        ]
        self._naming = cache(self._statements_naming)
        self.allows = lru_cache(maxsize=4096)(self._allows)

    def _allows(
        self, action: str, resource: str, context: tuple[tuple[str, str], ...] = ()
    ) -> bool:
        named = self._naming(action, resource)
        return {each["Effect"] for each in named if _holds(each, context)} == {"Allow"}

    def _statements_naming(self, action: str, resource: str) -> list[Mapping[str, Any]]:
        return [
            each
            for each in self._statements
            if _matches(action, each["Action"]) and _matches(resource, each["Resource"])
        ]


def _matches(value: str, patterns: str | list[str]) -> bool:
    return any(fnmatchcase(value, pattern) for pattern in _listed(patterns))


def _holds(statement: Mapping[str, Any], context: tuple[tuple[str, str], ...]) -> bool:
    def is_met(operator: str, key: str, allowed: str | list[str]) -> bool:
        values = [value for name, value in context if name == key]
        if operator == "ForAllValues:StringLike":  # As on AWS, also when there is no value.
            return all(_matches(value, allowed) for value in values)
        return operator == "StringEquals" and any(value in _listed(allowed) for value in values)

    tests = statement.get("Condition", {}).items()
    return all(is_met(operator, *test) for operator, keys in tests for test in keys.items())


def roles(stack: Stack) -> dict[str, Role]:
    """By the name of the function, the state machine or the person."""
    by_arn = {role.arn: role.properties for role in stack.of("AWS::IAM::Role")}

    def role_of(resource: Resource) -> Role:
        arn = resource.properties.get("Role") or resource.properties["RoleArn"]
        return Role(by_arn[arn].get("Policies", []))

    principals = stack.of("AWS::Lambda::Function", "AWS::StepFunctions::StateMachine")
    managed = stack.of("AWS::IAM::ManagedPolicy")
    people = {
        who: Role(each.properties for each in managed if who.title() in each.name) for who in PEOPLE
    }
    functions = {principal.name: role_of(principal) for principal in principals}
    return functions | people | {TERMINAL: people["operator"]}


def person_who_signed(authorization: str) -> str | None:
    key_id = _KEY_ID.search(authorization)
    return key_id[1] if key_id and key_id[1] in PEOPLE else None
