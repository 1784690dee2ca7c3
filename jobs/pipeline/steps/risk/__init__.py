"""The early warning, as a step of a run."""
