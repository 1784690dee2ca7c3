"""The names that models, result tables and panels share."""

POLES = {
    "processing": ("active", "reflective"),
    "perception": ("sensing", "intuitive"),
    "input": ("visual", "verbal"),
    "understanding": ("sequential", "global"),
    "social": ("solitary", "social"),
}
"""Each dimension's pole for a score below 0, then above 0."""
DIMENSIONS = tuple(POLES)
MATERIAL_POLES = tuple(pole for dimension in DIMENSIONS[:4] for pole in POLES[dimension])
MAX_SCORE = 11
EVALUATION_COLUMNS = ["task", "model", "target", "metric", "value", "n"]
