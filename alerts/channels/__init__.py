"""Setting up the channels of a space."""

from alerts.channels.services import check_recipients, find_channel

__all__ = ["check_recipients", "find_channel"]
