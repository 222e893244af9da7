"""Somebody changes today's public row. Nobody restores it, so the sweep must put it right."""

from datetime import date

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.items import address, to_item
from spotlight.domain.auction import Creative
from spotlight.domain.calendar import HOUR, slot_end
from spotlight.domain.cursor import SWEEP_INTERVAL
from spotlight.domain.slot import SpotlightRow
from spotlight_sandbox.promises.records import Json
from spotlight_sandbox.promises.story_log import Act, StoryLog
from spotlight_sandbox.sandbox import Sandbox
from spotlight_sandbox.stripe_double import Impossible


class RowDamage:
    def __init__(self, box: Sandbox, log: StoryLog, day: date) -> None:
        self._box, self._log, self._day, self._key = box, log, day, keys.spotlight_row(day)
        self._dynamodb, self._table = box.client("dynamodb"), box.wiring.store.tables["daily"]

    def lose_row(self) -> None:
        if not (row := self._box.wiring.store.get(self._key)) or not row.creative:
            raise Impossible("no paid ad is up")
        self._begin()
        self._dynamodb.delete_item(TableName=self._table, Key=address(self._key))

    def put_up(self, invoice: Json, creative: Creative) -> None:
        """An ad that was pulled, or never ran. Its revocation is lost with that."""
        box, log, auction_id = self._box, self._log, invoice["metadata"]["auction_id"]
        ad = SpotlightRow(self._day, auction_id, creative, invoice["id"])
        if box.wiring.store.get(self._key) == ad:
            raise Impossible("it is up already")
        if any(each.status != "SUCCEEDED" for each in box.executions()) or log.troubles:
            raise Impossible("what is due on that day may not be decided yet")
        self._begin()
        log.is_damaged = True
        self._dynamodb.put_item(TableName=self._table, Item=to_item(self._key, ad))
        self._dynamodb.delete_item(TableName=self._table, Key=address(keys.revocation(creative.id)))
        box.system.schedule.sweep_now()
        while True:
            since = box.now
            box.system.scheduler.sleep(SWEEP_INTERVAL.total_seconds() + 60)
            if all(until < since for _, until in log.troubles):
                break
        log.is_damaged = False

    def _begin(self) -> None:
        box, log = self._box, self._log
        is_its_day = box.now.date() == self._day and box.now < slot_end(self._day) - HOUR
        if not is_its_day or log.of("damage_row") or log.of("copy_table"):
            raise Impossible("a story damages its tables once, and a row on its day")
        log.acts.append(Act("damage_row", str(self._day), box.now))
