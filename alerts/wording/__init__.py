"""The text of alerts."""
