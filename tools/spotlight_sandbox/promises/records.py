"""The tables' records as plain JSON, each parsed once however often it is looked at."""

import json
from collections import defaultdict
from typing import Any, Self

from spotlight_sandbox.sandbox import Sandbox

Json = dict[str, Any]

_UPKEEP = ("Work", "Cursor")


class TableRecords:
    """Each record also carries its item's `pk` and `sk`."""

    def __init__(self, box: Sandbox) -> None:
        self._box = box
        self._parsed: dict[int, tuple[Json, Json]] = {}
        self._by_type: dict[str, list[Json]] = {}

    def refresh(self) -> Self:
        parsed = {}
        self._by_type = defaultdict(list)
        for item in (*self._box.items("ledger"), *self._box.items("daily")):
            # An item that is unchanged is the same object, and we keep it so that its id stays.
            if (known := self._parsed.get(id(item))) is None:
                keys = {"pk": item["pk"], "sk": item["sk"]}
                known = (
                    item,
                    json.loads(item["data"]) | keys if item["data"].startswith("{") else keys,
                )
            parsed[id(item)] = known
            self._by_type[item["type"]].append(known[1])
        self._parsed = parsed
        return self

    @property
    def decisions(self) -> list[list[Json]]:
        """All but the sweep's own bookkeeping."""
        return [records for name, records in self._by_type.items() if name not in _UPKEEP]

    def all(self, type_name: str) -> list[Json]:
        return self._by_type.get(type_name, [])

    def of(self, auction_id: str, type_name: str) -> list[Json]:
        return [each for each in self.all(type_name) if each["pk"] == f"auction#{auction_id}"]

    def open_cases(self) -> list[Json]:
        return [case["cause"] for case in self.all("Case") if not case["closed_at"]]

    def known_cases(self, kind: str) -> dict[str, Json]:
        """By subject, the details of the cases that are open or that an operator dismissed."""
        return {
            case["cause"]["subject"]: case["cause"]
            for case in self.all("Case")
            if case["cause"]["kind"] == kind and (not case["closed_at"] or case["dismissed_by"])
        }
