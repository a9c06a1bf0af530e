"""Headrace. This module imports nothing, so that client commands start quickly."""
