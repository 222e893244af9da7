"""What the tables say that can never become untrue."""

from collections.abc import Iterator

from spotlight_sandbox.promises.records import TableRecords
from spotlight_sandbox.sandbox import Sandbox

_LASTING_ENTRIES = ("won", "live", "pulled", "charged_back", "repaid", "reissued", "cancelled")


def lasting_facts(records: TableRecords) -> Iterator[str]:
    for sale in records.all("Sale"):
        who = f"{sale['bid']['user_id']} in {sale['auction_id']}"
        if sale["status"] != "claimed":
            yield from (
                f"{who} got {id_}"
                for id_ in filter(None, (sale["invoice_id"], *sale["other_invoice_ids"]))
            )
        if sale["status"] in ("won", "passed_over") and sale["invoice_id"]:
            yield f"{who} was {sale['status']}"
    for slot in records.all("Slot"):
        shown = (saga_id for saga_id, each in slot["activations"].items() if each["shown_at"])
        yield from (f"the ad of {saga_id} was shown" for saga_id in shown)
        yield from [f"{slot['pk']} was cancelled"] * bool(slot["cancelled_at"])
    for each in records.all("DeactivationRecord"):
        is_respawn = each["effect"] == "RESPAWN"
        yield f"{each['dispute_id']} was dealt with{', by a reclaim' * is_respawn}"
    for each in records.all("Strike"):
        yield f"{each['user_id']} has a strike for {each['invoice_id']}"
        yield from [f"the strike for {each['invoice_id']} was lifted"] * bool(each["lifted_at"])
    for each in records.all("Settlement"):
        yield from (f"{id_} is a replacement" for id_ in each["replacement_ids"])
    yield from (f"{each['creative_id']} was revoked" for each in records.all("Revocation"))
    yield from (f"{each['key']} is archived" for each in records.all("Archived"))
    yield from (
        f"{each['saga_id']} was won by {each['user_id']}" for each in records.all("WonSlot")
    )
    for pointer in records.all("SalePointer"):
        if number := pointer["invoice_number"]:
            yield f"{pointer['pk']} leads to {pointer['user_id']} and {number}"
    for entry in records.all("Entry"):
        if entry["what"] in _LASTING_ENTRIES:
            yield f"{entry['pk']} says {entry['what']} of {entry['facts']['invoice_id']}"


def lasting_items(box: Sandbox) -> dict[str, str]:
    """By its address, each item but the sweep's own and the task tokens."""
    items = (*box.items("ledger"), *box.items("daily"))
    lasting = (
        each for each in items if each["pk"] not in ("work", "sweep") and "token#" not in each["sk"]
    )
    return {f"{each['pk']} {each['sk']}": each["data"] for each in lasting}
