"""Executes runs. PostgreSQL holds all state; see docs/architecture.md."""
