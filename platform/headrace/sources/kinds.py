"""The kinds of source: one for each connector."""

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.connectors import Connector, connector_classes

_ICONS = {
    "mysql": "brand-mysql",
    "mongodb": "brand-mongodb",
    "elasticsearch": "brand-elastic",
    "api": "api",
}


def connector_class(kind: str) -> type[Connector]:
    by_kind = {connector.kind: connector for connector in connector_classes()}
    if kind not in by_kind:
        raise Refused(Message("Choose one of: %(choices)s.", choices=", ".join(by_kind)), at="kind")
    return by_kind[kind]


def icon_of(kind: str) -> str:
    """The name of a Tabler icon."""
    return _ICONS.get(kind, "database")
