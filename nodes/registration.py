"""What the node types attach to the apps below them."""

from jobs import node_waits
from nodes import source_limits

node_waits.explainers.append(source_limits.waits_of)
