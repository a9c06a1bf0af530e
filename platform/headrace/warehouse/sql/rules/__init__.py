"""A space's rules for SQL that is valid, but seldom meant."""
