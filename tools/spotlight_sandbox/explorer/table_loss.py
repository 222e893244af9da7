"""A table is emptied, and the operator follows docs/restore.md."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from functools import partial

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.items import address
from spotlight.domain.errors import TryAgain
from spotlight.services import money_pause, restore
from spotlight_sandbox.explorer.operator import WHO
from spotlight_sandbox.explorer.terminal import Terminal
from spotlight_sandbox.promises.story_log import Act, StoryLog
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.stripe_double import Impossible

LOST_TABLES = {
    "lose_ledger": ("ledger",),
    "lose_daily": ("daily",),
    "lose_tables": ("ledger", "daily"),
}


class TableLoss:
    def __init__(self, box: Sandbox, log: StoryLog, terminal: Terminal) -> None:
        self._box, self._log, self._terminal = box, log, terminal
        self._dynamodb = box.client("dynamodb")

    def play(self, tables: Sequence[str], copy_age: timedelta, unnoticed: timedelta) -> None:
        """The copy is taken now, and the tables are lost `copy_age` later."""
        box, log, sleep = self._box, self._log, self._box.system.scheduler.sleep
        if log.of("copy_table"):
            raise Impossible("a story loses its tables once")
        as_of, saved = self._copy(tables)
        sleep(copy_age.total_seconds())
        # No restore can know of an act that only the lost table recorded.
        if any(as_of <= (each.answered_at or box.now) for each in self._acts_on_the_tables()):
            as_of, saved = self._copy(tables)
        log.is_damaged = True
        log.acts.append(Act("lose_table", " ".join(tables), lost_at := box.now))
        log.troubles.append((lost_at, lost_at + unnoticed))
        copies = {table: self._empty(table, saved[table]) for table in tables}
        sleep(unnoticed.total_seconds())
        self._restore(as_of, copies)
        log.troubles.append((lost_at, box.now))

    def lose_row(self, day: date) -> None:
        """Nobody restores it. The sweep is to put it back."""
        key = keys.spotlight_row(day)
        if not (row := self._box.wiring.store.get(key)) or not row.creative:
            raise Impossible("no paid ad is up")
        self._log.acts.append(Act("lose_row", str(day), self._box.now))
        name = self._box.wiring.store.tables[key.table]
        self._dynamodb.delete_item(TableName=name, Key=address(key))

    def _acts_on_the_tables(self) -> list[Act]:
        return [a for a in self._log.acts if a.may_have_happened and a.tries]

    def _copy(self, tables: Sequence[str]) -> tuple[datetime, dict[str, list[object]]]:
        names = self._box.wiring.store.tables
        items = {table: self._dynamodb.scan(TableName=names[table])["Items"] for table in tables}
        self._log.acts.append(Act("copy_table", "", self._box.now))
        return self._box.now, items

    def _empty(self, table: str, saved: list[object]) -> str:
        """Returns the name of the copy."""
        dynamodb, name = self._dynamodb, self._box.wiring.store.tables[table]
        dynamodb.create_table(
            TableName=f"{name}-copy",
            BillingMode="PAY_PER_REQUEST",
            KeySchema=dynamodb.describe_table(TableName=name)["Table"]["KeySchema"],
            AttributeDefinitions=[
                {"AttributeName": key, "AttributeType": "S"} for key in ("pk", "sk")
            ],
        )
        for item in saved:
            dynamodb.put_item(TableName=f"{name}-copy", Item=item)
        for item in dynamodb.scan(TableName=name)["Items"]:
            dynamodb.delete_item(TableName=name, Key={"pk": item["pk"], "sk": item["sk"]})
        return f"{name}-copy"

    def _restore(self, as_of: datetime, copies: dict[str, str]) -> None:
        run, wiring = self._terminal.run, self._terminal.wiring

        def pause_and_restore() -> None:
            money_pause.pause(wiring, WHO, "a table is lost")
            if not (report := restore.restore(wiring, as_of, WHO, copies)).is_complete:
                raise TryAgain(f"the restore is not complete: {report}")

        run("restore", "", pause_and_restore)
        self._log.is_damaged = False
        run("resume_money", "", partial(money_pause.resume, wiring, WHO, "it is restored"))
