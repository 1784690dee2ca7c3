"""Learning styles, as a step of a run."""
