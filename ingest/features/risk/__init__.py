"""Attendance, work and marks on any day of a term: the inputs of the early warning."""
