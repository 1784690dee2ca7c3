"""Estimators and their evaluation. Frames in, frames out: no files, databases or clock.

Each package loads its public names when they are first used, so that a command which needs only a constant from one
does not wait a second for scikit-learn.
"""
