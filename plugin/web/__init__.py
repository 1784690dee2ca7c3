"""`studylens serve`: the teachers' pages, read-only, over a workspace's results."""
