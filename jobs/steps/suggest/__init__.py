"""What to study next: which styles each object suits, what marks say about each learner, and the two put together."""
