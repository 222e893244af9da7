"""Which transitions the state machines have, and which a run took."""

import json
from collections.abc import Iterator, Mapping

from spotlight_sandbox.sandbox import LocalExecution


def _edge(machine: str, source: str, target: str, caught: bool = False) -> str:
    return f"{machine}: {source} -> {target}" + " (on an error)" * caught


def transitions(definitions: Mapping[str, str]) -> set[str]:
    """Without the way to a Fail state: only a task of another release can lead there."""
    found = set()
    for machine, text in definitions.items():
        for name, state in json.loads(text)["States"].items():
            if state["Type"] == "Fail":
                continue
            targets = [rule["Next"] for rule in state.get("Choices", [])]
            targets += [state["Next"]] if "Next" in state else []
            found |= {_edge(machine, name, target) for target in targets or ["the end"]}
            found |= {_edge(machine, name, c["Next"], caught=True) for c in state.get("Catch", [])}
    return found


def taken(execution: LocalExecution) -> Iterator[str]:
    source, failed = None, False
    for event in execution.history:
        kind = event["type"]
        if kind in ("TaskFailed", "TaskTimedOut", "TaskSucceeded"):
            failed = kind != "TaskSucceeded"
        elif kind == "ExecutionRedriven":
            source, failed = None, False
        elif kind.endswith("StateEntered") or kind == "ExecutionSucceeded":
            target = event.get("stateEnteredEventDetails", {}).get("name", "the end")
            if source:
                yield _edge(execution.machine, source, target, failed)
            source, failed = target, False
