"""Users' SQL: binding its parameters, checking it and running it as it was written."""
