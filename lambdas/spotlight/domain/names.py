"""Saga instance ids, and the execution names that stand for them."""

import hashlib
import re

ID_PATTERN = r"[A-Za-z0-9_-]{1,64}"
STRIPE_ID_PATTERN = r"[A-Za-z0-9_-]{1,255}"
# In the metadata of each note and refund that we make: its idempotency key.
WRITE_KEY = "write_key"
# Stands in for an auction's id where there is none, as for a dispute on a foreign charge.
NO_AUCTION = "@platform"
_MAX_EXECUTION_NAME_LENGTH = 80
_DIGEST_LENGTH = 16


def reclaim_saga_id(auction_id: str, dispute_id: str) -> str:
    return f"{auction_id}:reclaim:{dispute_id}"


def dispute_saga_id(dispute_id: str) -> str:
    return f"dispute:{dispute_id}"


def execution_name(saga_id: str, trigger: str = "", restarts: int = 0) -> str:
    """Readable at the front; the digest keeps apart ids that were cut or lost their colons."""
    digest = hashlib.sha256(f"{saga_id}\n{trigger}\n{restarts}".encode()).hexdigest()
    ending = (f"-restart{restarts}" if restarts else "") + f"-{digest[:_DIGEST_LENGTH]}"
    readable = re.sub(r"[^A-Za-z0-9_-]", "-", saga_id)
    return readable[: _MAX_EXECUTION_NAME_LENGTH - len(ending)] + ending
