"""Runs users' programs apart from the platform. It knows no node type."""
