"""One student across their courses, for their mentor. It compares them with nobody."""

from studylens.plugin.pages import risk, work
from studylens.plugin.pages.formula import Page, concat, part, when
from studylens.plugin.pages.frame import FRESHNESS, STATE, STUDENTS, VIEWER
from studylens.plugin.pages.learner import ACTIVITY_TOTALS

_NEXT_DEADLINES = 2

PAGE = Page(
    "mentee_course",
    (STATE.isin(["running", "finished"]) & STUDENTS)
    & {
        **FRESHNESS,
        "course": VIEWER["coursename"],
        "finished": STATE.eq("finished"),
        "risk": risk.standing(STUDENTS[0]),
        "need": when(risk.SUMMARIES[STUDENTS[0]["userid"]]["needsince"], True, False),
        "activity": ACTIVITY_TOTALS,
        "work": STATE.eq("running")
        & work.work_list(concat(work.PENDING["missing"], part(work.PENDING["upcoming"], 0, _NEXT_DEADLINES))),
    },
)
