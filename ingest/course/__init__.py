"""Courses as they stood at a given time: their dates, their kinds of material, and each student's work and outcome."""
