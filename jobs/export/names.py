"""What can be exported."""

TABLES = (
    "events",
    "features",
    "outcomes",
    "work",
    "activities",
    "styles",
    "risk",
    "risk_history",
    "objects",
    "recommendations",
    "evaluations",
)
"""Each is a method of `Exports`, and prints as CSV."""
DOCUMENTS = ("lom", "profiles")
"""These print as XML."""
