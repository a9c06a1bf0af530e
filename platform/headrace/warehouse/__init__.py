"""The users' tables, and the database roles and transactions through which they are reached."""
