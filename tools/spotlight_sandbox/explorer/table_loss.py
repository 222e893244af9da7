"""Tables lose their items, and the operator follows docs/restore.md."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial
from random import Random
from typing import NamedTuple

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.items import address
from spotlight.domain.errors import TryAgain
from spotlight.services import money_pause, restore
from spotlight_sandbox.explorer.operator import WHO
from spotlight_sandbox.explorer.terminal import Terminal
from spotlight_sandbox.promises.records import Json
from spotlight_sandbox.promises.story_log import Act, StoryLog
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.stripe_double import Impossible


class Loss(NamedTuple):
    tables: tuple[str, ...]
    takes: Callable[[str, Random], bool] = lambda _sort_key, _chance: True


_BOTH = ("ledger", "daily")
LOSSES = {
    "lose_ledger": Loss(("ledger",)),
    "lose_daily": Loss(("daily",)),
    "lose_tables": Loss(_BOTH),
    "lose_all_but_the_trail": Loss(_BOTH, lambda sort_key, _: not sort_key.startswith("audit#")),
    "lose_some_items": Loss(_BOTH, lambda _, chance: chance.random() < 0.5),
}


class TableLoss:
    def __init__(self, box: Sandbox, log: StoryLog, terminal: Terminal) -> None:
        self._box, self._log, self._terminal = box, log, terminal
        self._dynamodb, self._names = box.client("dynamodb"), box.wiring.store.tables

    def play(self, loss: Loss, copy_age: timedelta, unnoticed: timedelta) -> None:
        """The copy is taken now, and the items are lost `copy_age` later."""
        box, log, sleep = self._box, self._log, self._box.system.scheduler.sleep
        if log.of("copy_table"):
            raise Impossible("a story loses its tables once")
        as_of, saved = self._copy(loss)
        sleep(copy_age.total_seconds())
        # No restore can know of a person's act that only the lost items recorded.
        acts = (each for each in log.acts if each.tries and each.may_have_happened)
        if any(not each.answered_at or as_of <= (each.last_tried_at or as_of) for each in acts):
            as_of, saved = self._copy(loss)
        log.is_damaged = True
        log.acts.append(Act("lose_table", " ".join(loss.tables), lost_at := box.now))
        log.troubles.append((lost_at, lost_at + unnoticed))
        chance = Random(str(lost_at))
        for name in (self._names[table] for table in loss.tables):
            for item in self._dynamodb.scan(TableName=name)["Items"]:
                if loss.takes(item["sk"]["S"], chance):
                    self._dynamodb.delete_item(
                        TableName=name, Key={"pk": item["pk"], "sk": item["sk"]}
                    )
        sleep(unnoticed.total_seconds())
        self._restore(as_of, {table: self._table_of(table, saved[table]) for table in loss.tables})
        log.troubles.append((lost_at, box.now))

    def lose_row(self, day: date) -> None:
        """Nobody restores it. The sweep is to put it back."""
        key = keys.spotlight_row(day)
        if not (row := self._box.wiring.store.get(key)) or not row.creative:
            raise Impossible("no paid ad is up")
        self._log.acts.append(Act("lose_row", str(day), self._box.now))
        self._dynamodb.delete_item(TableName=self._names[key.table], Key=address(key))

    def _copy(self, loss: Loss) -> tuple[datetime, dict[str, list[Json]]]:
        self._log.acts.append(Act("copy_table", "", self._box.now))
        scan = self._dynamodb.scan
        return self._box.now, {t: scan(TableName=self._names[t])["Items"] for t in loss.tables}

    def _table_of(self, table: str, saved: list[Json]) -> str:
        name, key_types = f"{self._names[table]}-copy", {"pk": "HASH", "sk": "RANGE"}
        self._dynamodb.create_table(
            TableName=name,
            BillingMode="PAY_PER_REQUEST",
            KeySchema=[{"AttributeName": key, "KeyType": kind} for key, kind in key_types.items()],
            AttributeDefinitions=[
                {"AttributeName": key, "AttributeType": "S"} for key in key_types
            ],
        )
        for item in saved:
            self._dynamodb.put_item(TableName=name, Item=item)
        return name

    def _restore(self, as_of: datetime, copies: dict[str, str]) -> None:
        run, wiring = self._terminal.run, self._terminal.wiring

        def pause_and_restore() -> None:
            money_pause.pause(wiring, WHO, "a table is lost")
            if not (report := restore.restore(wiring, as_of, WHO, copies)).is_complete:
                raise TryAgain(f"the restore is not complete: {report}")

        run("restore", "", pause_and_restore)
        self._log.is_damaged = False
        run("resume_money", "", partial(money_pause.resume, wiring, WHO, "it is restored"))
