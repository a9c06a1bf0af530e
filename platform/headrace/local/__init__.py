"""The home folder and the private servers behind `headrace up`."""
