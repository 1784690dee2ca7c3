"""My students this week: a short list from each of a teacher's courses, put together."""

from studylens.plugin.pages import risk
from studylens.plugin.pages.follow_up import what_followed
from studylens.plugin.pages.formula import (
    Formula,
    Named,
    Page,
    Query,
    Value,
    concat,
    count,
    date,
    each,
    flatten,
    given,
    join,
    let,
    link,
    merge,
    present,
    say,
    total,
    when,
)
from studylens.plugin.pages.frame import FRESHNESS, MAY_MESSAGE, STUDENTS, VIEWER, empty
from studylens.plugin.pages.words import DAY, WEEK, in_figures

STAGES = ("new", "waiting", "unchanged", "back")
RECENT = 2 * WEEK
"""For how long a contact counts, and a mistaken flag stays off the list at the least."""
SET_ASIDE = """EXISTS (
    SELECT 1 FROM {note} n WHERE n.courseid = s.courseid AND n.userid = s.userid AND (n.timeuntil > :now
        OR (n.kind = 'wrong' AND (n.timecreated >= s.needsince OR n.timecreated > :recent))))"""
"""That a teacher has snoozed the student, or has called their flag wrong. They then get no reminders either."""
_MOST_LISTED = 10

# A visit is no news of someone who was there anyway, unless they have also left the list.
_RESPONDED = f"""(o.handedin IS NOT NULL OR (o.cameback IS NOT NULL
    AND (s.needsince IS NULL OR COALESCE(o.lastseen, 0) < o.timecontact - {3 * DAY})))"""
_NOT_CONTACTED = "WHEN s.needsince > :weekago THEN 1 ELSE 2"
_WITH_CONTACTS = f"""
    SELECT s.userid, s.score, s.nameorder, c.latest, o.cameback, o.handedin, CASE
           WHEN c.needed > :recent AND {_RESPONDED} THEN 4
           WHEN s.needsince IS NULL THEN 0
           WHEN c.latest > :recent OR (c.latest >= s.needsince AND NOT {_RESPONDED}) THEN 3
           {_NOT_CONTACTED} END AS stage
      FROM {{summary}} s
 LEFT JOIN (SELECT userid, MAX(timecreated) AS latest, MAX(timecreated * inneed) AS needed
              FROM {{contact}} WHERE courseid = :course GROUP BY userid) c ON c.userid = s.userid
 LEFT JOIN {{outreach}} o ON o.courseid = s.courseid AND o.userid = s.userid AND o.timecontact = c.latest
     WHERE {{shown}} AND (s.needsince IS NOT NULL OR c.needed > :recent) AND NOT {SET_ASIDE}"""
_WITHOUT = f"""
    SELECT s.userid, s.score, s.nameorder, NULL AS cameback, NULL AS handedin, CASE {_NOT_CONTACTED} END AS stage
      FROM {{summary}} s WHERE {{shown}} AND s.needsince IS NOT NULL"""


def _first_of_each_stage(name: str, students: str) -> Query:
    # MariaDB would work a MAX over a window out afresh for every row.
    sql = f"""
        SELECT t.* FROM (
            SELECT r.*, COUNT(*) OVER (PARTITION BY r.stage) AS total,
                   FIRST_VALUE(COALESCE(r.handedin, r.cameback))
                       OVER (PARTITION BY r.stage ORDER BY COALESCE(r.handedin, r.cameback, 0) DESC) AS lastnews,
                   ROW_NUMBER() OVER (PARTITION BY r.stage ORDER BY r.score DESC, r.nameorder) AS turn
              FROM ({students}) r WHERE r.stage > 0
        ) t WHERE t.turn <= {_MOST_LISTED} ORDER BY t.turn"""
    now = VIEWER["now"]
    return Query(name, sql, by="userid", now=now, weekago=now - WEEK, recent=now - RECENT)


_FOUND = Named(
    "stages",
    when(
        VIEWER["hascontacts"],
        _first_of_each_stage("contacted", _WITH_CONTACTS),
        _first_of_each_stage("needy", _WITHOUT),
    ),
)


def _row(student: Formula, found: Formula) -> Formula:
    theirs = {
        "url": link("learner", user=student["userid"]),
        "course": VIEWER["coursename"],
        "to": MAY_MESSAGE & join([VIEWER["params"]["id"], student["userid"]], "-"),
        "contacted": found["latest"] & say("contactedon", date(found["latest"])),
        "after": found["latest"] & what_followed(found["latest"], found),
    }
    return merge(student, risk.standing(student), theirs)


def _stage(number: int) -> Value:
    first = each(_FOUND, lambda found: found["stage"].eq(number) & found)[0]
    more = first["total"] - _MOST_LISTED
    return {
        "total": first["total"] | 0,
        "lastnews": first["lastnews"],
        "rows": each(
            STUDENTS, lambda s: let(_FOUND[s["userid"]], lambda found: found["stage"].eq(number) & _row(s, found))
        ),
        "more": (more > 0)
        & {
            "label": say("moreincourse", number=more, course=VIEWER["coursename"]),
            "url": link("overview", show="need"),
        },
    }


OF_COURSE = Page(
    "week_course",
    {
        **{name: _stage(number) for number, name in enumerate(STAGES, 1)},
        "warning": FRESHNESS["warning"],
        "course": {"name": VIEWER["coursename"], "url": link("overview")},
    },
    listed=each(_FOUND, lambda found: found["userid"]),
)

_COURSES = given("courses")
"""The context of `OF_COURSE` for each."""
_SITE = given("site")
"""`messageurl`, where the viewer can write; `previousurl` and `nexturl`, where there are more courses."""


def _rows(name: str) -> Named:
    return Named(f"{name}rows", flatten(each(_COURSES, lambda course: course[name]["rows"])))


_ROWS = {name: _rows(name) for name in STAGES}
_TOTALS = {name: total(each(_COURSES, lambda course: course[name]["total"])) for name in STAGES}  # noqa: B023


def _section(name: str) -> Formula:
    return _ROWS[name] & {
        "name": name,
        "heading": say(f"stage_{name}"),
        "total": in_figures(_TOTALS[name]),
        "about": say(f"stage_{name}_about"),
        "rows": _ROWS[name],
        "more": each(_COURSES, lambda course: course[name]["more"]),
    }


_UNWRITTEN = Named("unwritten", each(concat(_ROWS["new"], _ROWS["waiting"]), lambda row: row["to"]))
_SECTIONS = Named("sections", present(*map(_section, STAGES)))
PAGE = Page(
    "week",
    {
        "site": _SITE,
        "warning": each(_COURSES, lambda course: course["warning"] | None)[0],
        "empty": ~_SECTIONS & empty(when(_COURSES, "noneed", "norunning")),
        "sections": _SECTIONS,
        "writeall": _UNWRITTEN & {"to": join(_UNWRITTEN, ","), "label": say("writetoall", count(_UNWRITTEN))},
        "maymessage": _SITE["messageurl"] & each(concat(*_ROWS.values()), lambda row: row["to"])[0],
        "hascourses": count(_COURSES) > 0,
        "courses": each(_COURSES, lambda course: course["course"]),
    },
)
