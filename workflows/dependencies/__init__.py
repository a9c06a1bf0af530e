"""Dependencies as users declare them, and their expansion into pairs of jobs."""
