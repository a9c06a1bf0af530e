"""Who may commit a node's work. The engine turns the gates; system/gates.sql enforces them."""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from headrace.warehouse.errors import GateClosed
from headrace.warehouse.owner import as_owner

__all__ = ["Gate", "GateClosed", "Receipt", "close_gate", "forget_gates", "open_gate"]

Receipt = dict[str, Any]


@dataclass(frozen=True)
class Gate:
    """With a receipt, an earlier attempt has done the work, and the token admits nobody."""

    token: str = field(repr=False)
    receipt: Receipt | None


def open_gate(key: UUID, generation: int) -> Gate:
    """Issue the gate's one valid token, ending any session that entered with an earlier one.

    Raises `GateClosed` if this generation was closed, or a later one opened or closed.
    """
    token = secrets.token_urlsafe(32)
    turned, receipt = _turn(key, generation, hashlib.sha256(token.encode()).digest())
    if not turned:
        raise GateClosed
    return Gate(token, receipt)


def close_gate(key: UUID, generation: int) -> Receipt | None:
    """After this, no attempt up to `generation` commits. Returns the receipt if one did."""
    return _turn(key, generation, None)[1]


def forget_gates(keys: Iterable[UUID]) -> None:
    """Delete gates that no attempt will ask for again. One that is in use is kept."""
    with as_owner() as connection:
        connection.execute(
            "DELETE FROM headrace.gate WHERE key IN "
            "(SELECT key FROM headrace.gate WHERE key = ANY(%s::uuid[]) FOR UPDATE SKIP LOCKED)",
            [list(keys)],
        )


def _turn(key: UUID, generation: int, token_hash: bytes | None) -> tuple[bool, Receipt | None]:
    with as_owner() as connection:
        [(turned, receipt)] = connection.execute(
            "SELECT * FROM headrace.turn_gate(%s, %s, %s)", [key, generation, token_hash]
        )
    return turned, receipt
