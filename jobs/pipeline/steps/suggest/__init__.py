"""Suggestions, as a step of a run."""
