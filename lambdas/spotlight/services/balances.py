"""Loading an invoice's balance: Stripe's side of its money, and ours. Nothing here writes."""

from spotlight.adapters.dynamodb import keys
from spotlight.adapters.dynamodb.store import Snapshot
from spotlight.domain.balance import InvoiceBalance
from spotlight.domain.sale import Sale
from spotlight.domain.settling import Settlement
from spotlight.domain.slot import DeliveryStatus, Slot, delivery_status
from spotlight.wiring import Wiring


def read_balance(wiring: Wiring, sale: Sale, reader: Snapshot | None = None) -> InvoiceBalance:
    """Without the lease, so only to show: whatever acts on a balance reads it under one."""
    reader = reader or Snapshot(wiring.store)
    settlement = settlement_of(reader, sale)
    return wiring.balances.read(sale.require_invoice_id(), settlement, delivery_of(reader, sale))


def delivery_of(reader: Snapshot, sale: Sale) -> DeliveryStatus:
    return delivery_status(reader.get(keys.slot(sale.auction_id)) or Slot(), sale)


def settlement_of(reader: Snapshot, sale: Sale) -> Settlement:
    return reader.get(keys.settlement(sale.auction_id, sale.require_invoice_id())) or Settlement()
