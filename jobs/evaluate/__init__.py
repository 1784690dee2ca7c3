"""What the `evaluate` commands measure, and their reports."""
