"""Setting up the alert rules of a job."""
