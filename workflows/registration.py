"""Attaches flows to the apps below."""
