"""The overview's list of students: filtered, searched, sorted and paged, and its download."""

from studylens.models.names import DIMENSIONS
from studylens.plugin.pages import risk
from studylens.plugin.pages.formula import (
    Formula,
    Listing,
    Named,
    Query,
    Value,
    count,
    date,
    digits,
    each,
    join,
    let,
    link,
    merge,
    present,
    say,
    when,
)
from studylens.plugin.pages.frame import (
    ASKED,
    COURSE,
    FINISHED,
    FOUND,
    MAY_MESSAGE,
    MODE,
    STUDENTS,
    VIEWER,
    empty,
    hidden_fields,
)
from studylens.plugin.pages.totals import FILTER_VALUES, FILTERS, TOTALS
from studylens.plugin.pages.words import exact_percent, leaning

PAGE_SIZES = (25, 200)
_FILTERS = FILTERS | {"similar": "s.cluster = :similar"}
_SORTS = {
    "name": "s.nameorder",
    "risk": "s.score",
    "result": "s.passed",
    "trend": "s.trend",
    "lastseen": "COALESCE(s.lastseen, 0)",
    "missing": "CASE WHEN s.completed IS NULL THEN s.missing END",
    "contacted": "COALESCE(c.latest, 0)",
}
_JOINS = {
    "contacted": "LEFT JOIN (SELECT userid, MAX(timecreated) AS latest FROM {contact} WHERE courseid = :course"
    " GROUP BY userid) c ON c.userid = s.userid"
}
_CONTACTS = Query(
    "lastcontacts",
    "SELECT s.userid, MAX(s.timecreated) AS latest FROM {contact} s WHERE s.courseid = :course AND {listed}"
    " GROUP BY s.userid",
    by="userid",
)

_HAS_RISK, _HAS_REASONS = (
    ~MODE.isin(["none", "withheld"]) | (TOTALS["showcompleted"] > 0),
    MODE.isin(["bands", "starter"]),
)
_HAS_MISSING = ~COURSE["mode"].eq("finished") & (TOTALS["knownmissing"] > 0)
_UNSORTED = ["reasons", "finalgrade"]
_COLUMNS = Named(
    "columns",
    present(
        "name",
        _HAS_RISK & "risk",
        FINISHED & "finalgrade",
        _HAS_REASONS & "reasons",
        _HAS_REASONS & "trend",
        "lastseen",
        _HAS_MISSING & "missing",
        MAY_MESSAGE & "contacted",
    ),
)
_CHOICES = Named(
    "choices",
    {
        "group": VIEWER["group"],
        "show": ASKED["show"].isin(list(_FILTERS)) & ASKED["show"],
        "similar": ASKED["show"].eq("similar") & digits(ASKED["similar"]),
        "search": ASKED["search"],
        "sort": when(ASKED["sort"].isin(_COLUMNS) & ~ASKED["sort"].isin(_UNSORTED), ASKED["sort"], _COLUMNS[1]),
        "reverse": ASKED["reverse"].eq("1") & "1",
        "long": ASKED["long"].eq("1") & "1",
    },
)
_SORT = when(_CHOICES["sort"].eq("risk") & FINISHED, "result", _CHOICES["sort"])
# Unless reversed, a column starts with those who may need help most.
_DESCENDING = when(_SORT.isin(["risk", "trend", "missing"]), ~_CHOICES["reverse"], _CHOICES["reverse"])


def _link(**changes: Value) -> Formula:
    return link("overview", _CHOICES, **changes)


def _heading(name: Formula) -> Formula:
    return say(["column_", when(name.eq("risk") & MODE.isin(["starter", "finished"]), MODE, name)])


def _column(name: Formula) -> Value:
    current = name.eq(_CHOICES["sort"])
    return {
        "label": _heading(name),
        "url": when(~name.isin(_UNSORTED), _link(sort=name, reverse=current & ~_CHOICES["reverse"] & "1")),
        "order": current & when(_DESCENDING, "descending", "ascending"),
    }


def _contacted(student: Formula) -> Formula:
    return MAY_MESSAGE & let(_CONTACTS[student["userid"]]["latest"], lambda latest: latest & date(latest))


def _row(student: Formula) -> Formula:
    theirs = {"id": student["userid"], "url": link("learner", user=student["userid"]), "place": risk.place(student)}
    more = {"contacted": _contacted(student), "former": student["active"].eq(0)}
    return merge(student, risk.standing(student), theirs, more)


_PASS_MARK = Named(
    "passmark",
    risk.PASS_MARK
    & let(
        exact_percent(COURSE["passpercent"]),
        lambda mark: when(COURSE["passsource"].eq("assumed"), say("assumed", mark), mark),
    ),
)


def _cells(student: Formula) -> Formula:
    def cells(row: Formula) -> Value:
        status = row["band"]["label"] | row["outcome"]["label"] | risk.place(student)
        scores = risk.SUMMARIES[student["userid"]]
        return [
            *(student[name] for name in ("userid", "name", "groups")),
            *(status, row["band"]["chance"], join(row["reasons"], ". "), row["trend"]["label"], row["grade"]),
            *(row["lastseen"], _contacted(student)),
            *(let(scores[f"score{name}"], lambda score: leaning(name, score)) for name in DIMENSIONS),  # noqa: B023
            *(row["missing"], row["completed"], row["finalgrade"], _PASS_MARK),
        ]

    return let(risk.standing(student), cells)


LISTING = Listing(
    filters=_FILTERS,
    sorts=_SORTS,
    joins=_JOINS,
    params=FILTER_VALUES | {"similar": _CHOICES["similar"]},
    choices={
        "filter": _CHOICES["show"],
        "search": _CHOICES["search"],
        "sort": _SORT,
        "descending": _DESCENDING,
        "size": when(_CHOICES["long"], PAGE_SIZES[1], PAGE_SIZES[0]),
        "page": digits(ASKED["page"]),
    },
    headings=[
        *(say(f"column_{name}") for name in ("id", "name", "groups")),
        let("risk", _heading),
        *(say(f"column_{name}") for name in ("chance", "reasons", "trend", "grade", "lastseen", "contacted")),
        *(say(f"dimension_{name}") for name in DIMENSIONS),
        *(say(f"column_{name}") for name in ("missing", "completed", "finalgrade", "passmark")),
    ],
    cells=each(STUDENTS, _cells),
)

ROSTER = {
    "intro": say(["roster_", MODE]),
    "action": VIEWER["action"],
    "hidden": hidden_fields(merge(_CHOICES, {"search": None})),
    "search": _CHOICES["search"],
    "filter": say(["show_", _CHOICES["show"]]),
    "clearurl": (_CHOICES["show"] | _CHOICES["search"]) & _link(search=None, show=None, similar=None),
    "downloadurl": _link(download=1),
    "messageurl": MAY_MESSAGE,
    "columns": each(_COLUMNS, _column),
    "hasrisk": _HAS_RISK,
    "hasreasons": _HAS_REASONS,
    "hasgrades": FINISHED,
    "hasmissing": _HAS_MISSING,
    "rows": each(STUDENTS, _row),
    "nomatch": ~STUDENTS & empty("nomatch"),
    "range": say("range", first=FOUND["skipped"] + 1, last=FOUND["skipped"] + count(STUDENTS), total=FOUND["total"]),
    "previousurl": (FOUND["page"] > 1) & _link(page=FOUND["page"] - 1),
    "nexturl": (FOUND["page"] < FOUND["pages"]) & _link(page=FOUND["page"] + 1),
    "longurl": (FOUND["pages"] > 1) & ~_CHOICES["long"] & _link(long=1),
}
