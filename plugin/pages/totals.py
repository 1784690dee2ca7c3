"""The parts of a class that can be listed alone, and the counts of them.

A tile counts by the very condition that its list is filtered by, so the two always agree.
"""

from studylens.models.names import DIMENSIONS
from studylens.models.styles.names import CORRECTION, QUESTIONNAIRE, RULES
from studylens.plugin.pages.formula import Named, Query, case, given, when
from studylens.plugin.pages.frame import COURSE, GROUPS, NO_RESULTS, SEES_MARKS, STATE, VIEWER
from studylens.plugin.pages.words import MODERATE, STRONG

OBJECTS = Query("objects", "SELECT * FROM {object} o WHERE o.courseid = :course ORDER BY COALESCE(o.position, 0), o.id")
"""Moodle gives those that the viewer may see, as they are now, with the teacher's choices since the night."""
FILTERS = {
    "need": "s.needsince IS NOT NULL",
    "high": "s.band = 'high'",
    "medium": "s.band = 'medium'",
    "away": "s.lastseen > 0 AND s.lastseen < :awaybefore AND s.completed IS NULL",
    "never": "COALESCE(s.lastseen, 0) = 0 AND s.completed IS NULL",
    "missed": "s.missing > 0 AND s.completed IS NULL",
    "completed": "s.completed IS NOT NULL",
    "awaited": "s.awaited = 1",
    "passed": "s.passed = :passed",
    "failed": "s.passed = :failed",
}
FILTER_VALUES = {
    "awaybefore": COURSE["awaybefore"],
    "passed": when(SEES_MARKS, 1, -1),
    "failed": when(SEES_MARKS, 0, -1),
}
"""Someone who may not see results finds nobody by them."""
STEPS = (
    f"{{0}} <= -{STRONG}",
    f"{{0}} > -{STRONG} AND {{0}} <= -{MODERATE}",
    f"{{0}} > -{MODERATE} AND {{0}} < {MODERATE}",
    f"{{0}} >= {MODERATE} AND {{0}} < {STRONG}",
    f"{{0}} >= {STRONG}",
)
"""Conditions on a score: from strongly the first pole, through balanced, to strongly the second."""
OWN_SOURCES = (CORRECTION, QUESTIONNAIRE, RULES)
"""Any other source of a score is a trained model."""


def number_of(*conditions: str) -> str:
    return "COALESCE(SUM({}), 0)".format(" + ".join(f"CASE WHEN {each} THEN 1 ELSE 0 END" for each in conditions))


def is_letter(column: str, slot: str, *letters: str) -> str:
    """That one of a student's texts has one of these letters in a slot."""
    return f"SUBSTR(s.{column}, {slot}, 1) IN ({', '.join(map(repr, letters))})"


def _scores_from(source: str) -> str:
    return number_of(*(f"s.score{name} IS NOT NULL AND s.source{name} {source}" for name in DIMENSIONS))


_COUNTS = {
    "students": "COUNT(*)",
    "ranked": "COUNT(s.score)",
    "knownmissing": "COUNT(s.missing)",
    **{f"show{name}": number_of(condition) for name, condition in FILTERS.items()},
    **{f"known{name}": f"COUNT(s.score{name})" for name in DIMENSIONS},
    **{f"{name}{i}": number_of(step.format(f"s.score{name}")) for name in DIMENSIONS for i, step in enumerate(STEPS)},
    **{f"from{source}": _scores_from(f"= '{source}'") for source in OWN_SOURCES},
    "frommodel": _scores_from(f"NOT IN {OWN_SOURCES}"),
}
_COLUMNS = ", ".join(f"{sql} AS {name}" for name, sql in _COUNTS.items())
_SQL = f"SELECT {_COLUMNS} FROM {{summary}} s WHERE {{shown}}"
TOTALS = Query("totals", _SQL, by="", totals=True, **FILTER_VALUES)[0]
"""Of the students shown."""
WHY_NOBODY = Named(
    "whynobody",
    case(
        (NO_RESULTS, STATE),
        (TOTALS["students"], None),
        (STATE.eq("finished") & ~VIEWER["seesformer"] & (VIEWER["everyone"] | GROUPS), "former"),
        (VIEWER["hasstances"] & given("notanalysed"), "unanalysed"),
        (VIEWER["group"], "group"),
        (VIEWER["everyone"], "nostudents"),
        otherwise="nogroup",
    ),
)
"""The key of what to show in place of a class, if there is nobody to show."""
