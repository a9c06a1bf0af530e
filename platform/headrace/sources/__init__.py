"""The databases that a space imports from."""
