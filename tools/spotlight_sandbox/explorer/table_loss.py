"""Tables lose their items, and the operator follows docs/restore.md."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from random import Random
from typing import Literal, NamedTuple

from spotlight.domain.errors import TryAgain
from spotlight.services import money_pause, restore
from spotlight_sandbox.explorer.operator import WHO, pause_money
from spotlight_sandbox.explorer.terminal import Terminal
from spotlight_sandbox.promises.records import Json
from spotlight_sandbox.promises.story_log import UNKNOWN_AUCTION, Act, StoryLog
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.stripe_double import Impossible


class Loss(NamedTuple):
    tables: tuple[str, ...]
    takes: Callable[[str, Random], bool] = lambda _sort_key, _chance: True
    keeps_the_trail: bool = False
    how: Literal["deletes", "garbles", "rolls back"] = "deletes"


# No restore is over sooner.
_INTERRUPTED_AFTER_MS = (30, 120)
_UNTIL_THE_NEXT_TRY = timedelta(minutes=50)
_SEEN_IN_STRIPE = ("reissue", "settle", "contest", "accept", "plan")
_SOMEBODY_ELSES = {name: {"S": "junk"} for name in ("pk", "sk", "type", "data")}
_BOTH = ("ledger", "daily")
LOSSES = {
    "lose_ledger": Loss(("ledger",)),
    "lose_daily": Loss(("daily",), keeps_the_trail=True),
    "lose_tables": Loss(_BOTH),
    "lose_all_but_the_trail": Loss(
        _BOTH, lambda sort_key, _: not sort_key.startswith("audit#"), keeps_the_trail=True
    ),
    "garble_some_items": Loss(_BOTH, lambda _, chance: chance.random() < 0.3, how="garbles"),
    "garble_daily": Loss(("daily",), keeps_the_trail=True, how="garbles"),
    "roll_back_tables": Loss(_BOTH, how="rolls back"),
    "roll_back_some_items": Loss(_BOTH, lambda _, chance: chance.random() < 0.5, how="rolls back"),
    "lose_receipts": Loss(
        ("ledger",), lambda sort_key, _: sort_key.startswith("archived#"), keeps_the_trail=True
    ),
    "lose_sales": Loss(
        ("ledger",), lambda sort_key, _: sort_key.startswith("sale#"), keeps_the_trail=True
    ),
    "roll_back_sales": Loss(
        ("ledger",), lambda sort_key, _: sort_key.startswith("sale#"), how="rolls back"
    ),
    "lose_some_items": Loss(_BOTH, lambda _, chance: chance.random() < 0.5),
}


def _address(item: Json) -> tuple[str, str]:
    return item["pk"]["S"], item["sk"]["S"]


class TableLoss:
    def __init__(
        self, box: Sandbox, log: StoryLog, terminal: Terminal, *, is_interrupted: bool
    ) -> None:
        self._box, self._log, self._terminal = box, log, terminal
        self._is_interrupted = is_interrupted
        self._dynamodb, self._names = box.client("dynamodb"), box.wiring.store.tables

    def play(self, loss: Loss, copy_age: timedelta, unnoticed: timedelta) -> None:
        """The copy is taken now, and the items are lost `copy_age` later."""
        box, log, sleep = self._box, self._log, self._box.system.scheduler.sleep
        if log.of("copy_table") or log.of("damage_row") or log.of("change_currency"):
            raise Impossible("a story damages its tables once")
        as_of, saved = self._copy(loss)
        sleep(copy_age.total_seconds())
        earlier = saved
        if loss.how == "rolls back" or self._would_leave_no_trace(loss, as_of):
            as_of, saved = self._copy(loss)
        log.is_damaged = True
        log.acts.append(Act("lose_table", " ".join(loss.tables), lost_at := box.now))
        log.troubles.append((lost_at, lost_at + unnoticed))
        self._damage(loss, earlier)
        sleep(unnoticed.total_seconds())
        copies = {table: self._table_of(table, saved[table]) for table in loss.tables}
        self._restore(as_of, copies)
        log.troubles.append((lost_at, box.now))

    def _would_leave_no_trace(self, loss: Loss, as_of: datetime) -> bool:
        """No restore can know of a person's act that only the lost items recorded."""
        acts = (each for each in self._log.acts if each.tries and each.may_have_happened)
        since = (a for a in acts if not a.answered_at or as_of <= (a.last_tried_at or as_of))
        return not all(act.answered_at and self._leaves_a_trace(loss, act) for act in since)

    def _leaves_a_trace(self, loss: Loss, act: Act) -> bool:
        if act.verb == "repaid" and len(self._log.of("repaid")) == 1:
            notes = self._box.stripe.all("credit_note", invoice=act.subject)
            if [each["out_of_band_amount"] for each in notes] == [act.cents]:
                return True
        # The restore holds all money that a person might have taken over.
        if act.subject.startswith("refund_owed") and len(self._log.of("close_case")) == 1:
            return True
        return act.verb in _SEEN_IN_STRIPE or (loss.keeps_the_trail and act.verb != "hand_over")

    def _damage(self, loss: Loss, earlier: dict[str, list[Json]]) -> None:
        chance = Random(str(self._box.now))
        for table in loss.tables:
            name, old = self._names[table], {_address(each): each for each in earlier[table]}
            items = self._dynamodb.scan(TableName=name)["Items"]
            self._dynamodb.put_item(TableName=name, Item=_SOMEBODY_ELSES)
            for item in (each for each in items if loss.takes(each["sk"]["S"], chance)):
                left = {
                    "garbles": item | {"data": {"S": "?"}},
                    "rolls back": old.get(_address(item)),
                }.get(loss.how)
                if left:
                    self._dynamodb.put_item(TableName=name, Item=left)
                else:
                    self._dynamodb.delete_item(
                        TableName=name, Key={k: item[k] for k in ("pk", "sk")}
                    )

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
        resume = partial(money_pause.resume, wiring, WHO, "it is restored")

        overwrite: set[str] = set()

        def pause_and_restore() -> None:
            pause_money(wiring)
            while True:
                report = restore.restore(wiring, as_of, WHO, copies, overwrite, [UNKNOWN_AUCTION])
                listed = {each.split()[0] for each in report.unreadable.first}
                if listed <= overwrite:
                    break
                overwrite.update(listed)
            if not report.is_complete:
                raise TryAgain(f"the restore is not complete: {report}")

        if self._is_interrupted and self._interrupt(pause_and_restore):
            with suppress(Impossible):
                run("resume_money_early", "", resume)
            self._box.system.scheduler.sleep(_UNTIL_THE_NEXT_TRY.total_seconds())
        run("restore", "restored", pause_and_restore)
        self._log.is_damaged = False
        run("resume_money", "restored", resume)

    def _interrupt(self, command: Callable[[], None]) -> bool:
        """Says whether it had got as far as reading the tables."""
        box = self._box
        known = len(box.calls)
        self._terminal.interrupt(command, Random(str(box.now)).randint(*_INTERRUPTED_AFTER_MS))
        calls = (each for each in box.calls[known:] if each.function == "operator")
        if has_begun := any(each.operation == "Scan" for each in calls):
            self._log.acts.append(Act("interrupt_restore", "", box.now))
        return has_begun
