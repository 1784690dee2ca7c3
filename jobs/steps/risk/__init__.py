"""The early warning's step: learn from finished runs, and score the students of running ones."""
