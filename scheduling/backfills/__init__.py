"""Running jobs for past dates, and running a past run again with all that follows it."""
