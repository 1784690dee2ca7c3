"""The overview's list of students: filtered, searched, sorted and paged, and its download."""

from studylens.models.names import DIMENSIONS
from studylens.plugin.pages import risk
from studylens.plugin.pages.formula import (
    Formula,
    Listing,
    Named,
    Query,
    Value,
    case,
    concat,
    count,
    date,
    digits,
    each,
    iso_date,
    join,
    largest,
    let,
    link,
    merge,
    present,
    say,
    smallest,
    when,
    whole,
)
from studylens.plugin.pages.frame import (
    ASKED,
    COURSE,
    FINISHED,
    FOUND,
    IS_ON,
    MAY_MESSAGE,
    MODE,
    STUDENTS,
    VIEWER,
    empty,
    hidden_fields,
)
from studylens.plugin.pages.totals import FILTER_VALUES, FILTERS, OBJECTS, TOTALS, is_letter
from studylens.plugin.pages.words import in_figures, leaning
from studylens.plugin.pages.work import MISSING_LETTERS, PIECES, UNDONE_LETTERS, title

PAGE_SIZES = (25, 200)
_BY_PIECE = {
    "piece": is_letter("states", ":workslot", *MISSING_LETTERS),
    "notdone": is_letter("states", ":workslot", *UNDONE_LETTERS),
    "notopened": is_letter("opened", ":objectslot", "0"),
}
_FILTERS = FILTERS | _BY_PIECE | {"similar": "s.cluster = :similar"}
_PIECE = ASKED["piece"] & each(PIECES, lambda piece: piece["piece"].eq(ASKED["piece"]) & piece)[0]
_OBJECT = ASKED["show"].eq("notopened") & each(OBJECTS, lambda row: row["cmid"].eq(ASKED["piece"]) & row)[0]
_SHOW = Named(
    "show",
    case(
        (_OBJECT, "notopened"),
        (_PIECE, when(ASKED["show"].eq("notdone"), "notdone", "piece")),
        (ASKED["show"].isin([*FILTERS, "similar"]), ASKED["show"]),
    ),
)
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
    ~MODE.isin(["none", "off", "withheld"]) | (TOTALS["showcompleted"] > 0),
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
        "show": _SHOW,
        "piece": _SHOW.isin(list(_BY_PIECE)) & ASKED["piece"],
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


def paging(tab: str, choices: Formula) -> dict[str, Value]:
    """The foot of a list of students."""
    first, last = FOUND["skipped"] + 1, FOUND["skipped"] + count(STUDENTS)
    return {
        "nomatch": ~STUDENTS & empty("nomatch"),
        "range": say("range", first=first, last=last, total=FOUND["total"]),
        "previousurl": (FOUND["page"] > 1) & link(tab, choices, page=FOUND["page"] - 1),
        "nexturl": (FOUND["page"] < FOUND["pages"]) & link(tab, choices, page=FOUND["page"] + 1),
        "longurl": (FOUND["pages"] > 1) & ~choices["long"] & link(tab, choices, long=1),
    }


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
    theirs = {
        "id": student["userid"],
        "url": link("learner", user=student["userid"]),
        "place": in_figures(risk.place(student)),
    }
    more = {"contacted": _contacted(student), "former": student["active"].eq(0)}
    return merge(student, risk.standing(student), theirs, more)


def _cells(student: Formula) -> Formula:
    """Numbers are numbers, and dates can be sorted."""

    def cells(row: Formula, summary: Formula) -> Value:
        forecast, final = risk.RISKS[student["userid"]], row["finalgrade"] & risk.GRADES[student["userid"]]
        contacted = MAY_MESSAGE & _CONTACTS[student["userid"]]["latest"]
        return [
            student["groups"],
            row["band"]["label"] | row["outcome"]["label"] | risk.place(student),
            row["band"] & smallest([largest([whole(100 * forecast["probability"]), 1]), 99]),
            *(join(row["reasons"], join([say("fullstop"), say("betweensentences")])), row["trend"]["label"]),
            *(row["grade"] & whole(forecast[name]) for name in ("grade", "gradelow", "gradehigh")),
            *(when(summary["lastseen"], iso_date(summary["lastseen"]), say("never")), contacted & iso_date(contacted)),
            *(IS_ON["styles"] & leaning(name, summary[f"score{name}"]) for name in DIMENSIONS),
            *(row["missing"], row["missingnames"], summary["completed"] & iso_date(summary["completed"])),
            *(final["finalgrade"], final["finalgrademax"], risk.PASS_MARK & COURSE["passpercent"]),
            risk.PASS_MARK & when(COURSE["passsource"].eq("assumed"), say("flag_yes"), say("flag_no")),
        ]

    rest = let(risk.standing(student), lambda row: let(risk.SUMMARIES[student["userid"]], lambda own: cells(row, own)))
    return concat([student["userid"], student["name"]], student["details"], rest)


def headings(*rest: Value) -> Formula:
    """Of a download whose rows begin with a student's id, name and details."""
    return concat([say("column_id"), say("column_name")], VIEWER["identity"], list(rest))


LISTING = Listing(
    filters=_FILTERS,
    sorts=_SORTS,
    joins=_JOINS,
    params=FILTER_VALUES | {"similar": _CHOICES["similar"], "workslot": _PIECE["slot"], "objectslot": _OBJECT["slot"]},
    choices={
        "filter": _CHOICES["show"],
        "search": _CHOICES["search"],
        "sort": _SORT,
        "descending": _DESCENDING,
        "size": when(_CHOICES["long"], PAGE_SIZES[1], PAGE_SIZES[0]),
        "page": digits(ASKED["page"]),
    },
    headings=headings(
        say("column_groups"),
        let("risk", _heading),
        *(say(f"column_{name}") for name in ("chance", "reasons", "trend", "grade_number", "gradelow", "gradehigh")),
        *(say(f"column_{name}") for name in ("lastseen", "contacted")),
        *(say(f"dimension_{name}") for name in DIMENSIONS),
        *(say(f"column_{name}") for name in ("missing", "missingnames", "completed", "finalgrade", "finalgrademax")),
        *(say(f"column_{name}") for name in ("passmark", "passassumed")),
    ),
    cells=each(STUDENTS, _cells),
)

_DUE = each(
    PIECES,
    lambda piece: (
        piece["expected"] & (piece["why"].isin(["mostdid", "teacher"]) | piece["piece"].eq(ASKED["piece"])) & piece
    ),
)
_PIECE_CHOOSER = Named(
    "piecechooser",
    (_HAS_MISSING & ~_SHOW.isin(["notdone", "notopened"]) & _DUE)
    & {
        "options": each(
            _DUE,
            lambda piece: {"id": piece["piece"], "title": title(piece), "selected": piece["piece"].eq(ASKED["piece"])},
        )
    },
)
ROSTER = {
    "intro": say(["roster_", MODE]),
    "action": VIEWER["action"],
    "hidden": hidden_fields(merge(_CHOICES, {"search": None}, _PIECE_CHOOSER & {"piece": None})),
    "pieces": _PIECE_CHOOSER,
    "search": _CHOICES["search"],
    "filter": say(["show_", _SHOW], (_OBJECT | _PIECE)["title"] | ASKED["piece"]),
    "clearurl": (_CHOICES["show"] | _CHOICES["search"]) & _link(search=None, show=None, similar=None, piece=None),
    "downloadurl": _link(download=1),
    "messageurl": link("message", back=_link(page=FOUND["page"])),
    "columns": each(_COLUMNS, _column),
    "hasrisk": _HAS_RISK,
    "hasreasons": _HAS_REASONS,
    "hasgrades": FINISHED,
    "hasmissing": _HAS_MISSING,
    "rows": each(STUDENTS, _row),
    **paging("overview", _CHOICES),
}
