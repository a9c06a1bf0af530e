"""One change to many jobs, and the flows as Operations lists them."""
