"""Debug runs: a flow's drafts, run in the order of its canvas."""
