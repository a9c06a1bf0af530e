"""Dependencies between jobs: which runs they mean, and holding a run until those succeed."""
