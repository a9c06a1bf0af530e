"""Reading rows from other systems and loading them into PostgreSQL, without Django."""
