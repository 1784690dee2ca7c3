"""A course in one line, to be set beside the others of its category. It names nobody, and hides small groups."""

from studylens.plugin.pages.formula import Page, Query, case, each, let, link, say, when
from studylens.plugin.pages.frame import COURSE, IS_ON, NO_RESULTS, STATE, VIEWER
from studylens.plugin.pages.risk import REPLAYED, STEADY_WITHIN, TRACKED
from studylens.plugin.pages.week import RECENT
from studylens.plugin.pages.words import out_of

SMALLEST_GROUP = 5
_CHECKED_WEEK = 4
_CLASS = Query(
    "glance",
    f"""SELECT COUNT(*) AS students, COUNT(s.score) AS scored, COUNT(s.needsince) AS needy, COUNT(s.trend) AS trends,
               SUM(CASE WHEN s.trend >= {STEADY_WITHIN} THEN 1 ELSE 0 END) AS worse,
               SUM(CASE WHEN s.trend <= -{STEADY_WITHIN} THEN 1 ELSE 0 END) AS better
          FROM {{summary}} s WHERE {{shown}}""",
    totals=True,
)[0]
_CONTACTED = Query(
    "contactedneedy",
    """SELECT COUNT(*) AS n FROM {summary} s WHERE {shown} AND s.needsince IS NOT NULL AND EXISTS (
        SELECT 1 FROM {contact} c WHERE c.courseid = s.courseid AND c.userid = s.userid
           AND (c.timecreated >= s.needsince OR c.timecreated > :recent))""",
    recent=VIEWER["now"] - RECENT,
)[0]["n"]
_PAST = each(
    TRACKED | REPLAYED, lambda week: (week["week"] >= _CHECKED_WEEK) & (week["students"] >= SMALLEST_GROUP) & week
)[0]
_IS_SMALL = _CLASS["students"] < SMALLEST_GROUP
_IS_SCORED = STATE.eq("running") & ~_IS_SMALL & _CLASS["scored"]

PAGE = Page(
    "programme_course",
    {
        "course": VIEWER["coursename"],
        "url": link("overview"),
        "note": case(
            (NO_RESULTS, say(["empty_", STATE])),
            (STATE.eq("finished"), say("coursefinished")),
            (_IS_SMALL, say("toosmall", SMALLEST_GROUP)),
            (~IS_ON["risk"], say("about_off")),
            (COURSE["mode"].eq("none"), say("nowarnings")),
        ),
        "need": _IS_SCORED & out_of(_CLASS["needy"], _CLASS["students"]),
        "contacted": (_IS_SCORED & VIEWER["hascontacts"] & _CLASS["needy"])
        & when(_CLASS["needy"] < SMALLEST_GROUP, say("toofew"), out_of(_CONTACTED, _CLASS["needy"])),
        "trend": _IS_SCORED & _CLASS["trends"] & say("classtrend", worse=_CLASS["worse"], better=_CLASS["better"]),
        "past": ~NO_RESULTS
        & IS_ON["risk"]
        & let(
            _PAST,
            lambda week: (
                week["failed"]
                & say(
                    "pastaccuracy",
                    week=week["week"],
                    caught=out_of(week["warnedfailed"], week["failed"]),
                    right=out_of(week["warnedfailed"], week["warned"]),
                )
            ),
        ),
    },
)
