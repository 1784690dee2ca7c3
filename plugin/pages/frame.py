"""What the hosts give every page, and the parts that all pages have."""

from studylens.plugin.pages.formula import (
    Formula,
    Named,
    Query,
    Value,
    case,
    concat,
    each,
    given,
    let,
    link,
    merge,
    moment,
    say,
    when,
)
from studylens.plugin.pages.published import PAGE_VERSION

TABS = ("overview", "activities", "preferences", "materials", "reminders", "settings")
"""The pages about a whole class, in the order of their tabs. Each name is also the key of its tab's string."""

COURSE = given("course")
"""Its row, if a run has published one."""
VIEWER = given("viewer")
"""Who is looking, and through which host.

- `everyone`, `marks`, `seesformer`: they may see every student; marks and results; those whose enrolment has ended.
- `own`: they are the student. `followsup`: they may see and add to what has been done about a student.
- `group`: the id of the one that they chose. `action` and `params`: this page's address, for a form.
- `warning`: the key of a string, when the results are not as fresh as they should be.
- `coursename`, and the time `now`. `identity`: the headings of the details by which students can be told apart.
- `countsopenings`, `hassheets`, `hascontacts`: the host has the tables `opened`; `answer`; `contact` and `note`.
- `hasstances`: it can give the students who are `notanalysed`. `off`: the parts that are now switched off.
"""
ASKED = given("asked")
"""The parameters of the address, as text."""
GROUPS = given("groups")
"""Those that the viewer may choose, each with `id` and `name`."""
STUDENTS = given("students")
"""Those on this page, in order, each with `userid`, `name`, `groups`, whether they are `active`, their
`details` under the viewer's `identity` headings, and the same as one text, `identity`."""
FOUND = given("found")
"""Of a page's listing: the `total`, the number of `pages`, the `page` shown, and how many are `skipped` before it."""
MAY_COMPARE = given("maycompare")
"""Whether the viewer may see the whole class's median beside a `risk`, and beside a `style`."""
TYPICAL = given("typical")
"""The medians of `weekly` and of `features` among those whom the viewer may see, and the size of any `sample`."""

STATE = Named(
    "state",
    case((~COURSE, "notrun"), (~COURSE["pageversion"].eq(PAGE_VERSION), "outdated"), otherwise=COURSE["state"]),
)
NO_RESULTS = STATE.isin(["notrun", "outdated", "upcoming"])
SEES_MARKS = VIEWER["marks"]
_OFF = Named("off", concat(COURSE["switchedoff"], VIEWER["off"]))
IS_ON = {part: ~Formula("among", part, _OFF) for part in ("risk", "styles", "suggestions")}
"""A host removes the rows of whatever has been switched off since the night, and says so in the course's row."""
MODE = Named(
    "mode",
    case(
        (COURSE["mode"].eq("finished"), when(SEES_MARKS, "finished", "withheld")),
        (IS_ON["risk"], COURSE["mode"]),
        otherwise="off",
    ),
)
"""What the course has to show: bands, starter (an order of engagement), none, off, finished, or withheld results."""
FINISHED = MODE.eq("finished")
"""It has, and the viewer may see its results."""
WHOLE_CLASS = VIEWER["everyone"] & ~VIEWER["group"]
MAY_MESSAGE = Named("maymessage", link("message"))


def of_listed(name: str, table: str, columns: str = "s.*") -> Query:
    """A row of a table for each student on the page, by id."""
    return Query(name, f"SELECT {columns} FROM {{{table}}} s WHERE s.courseid = :course AND {{listed}}", by="userid")


def of_student(name: str, table: str, order: str = "id", by: str = "") -> Query:
    """The rows about the one student whose page this is."""
    sql = f"SELECT * FROM {{{table}}} WHERE courseid = :course AND userid = :student ORDER BY {order}"
    return Query(name, sql, by=by)


def empty(cause: Value) -> Formula:
    """What to show in place of results."""
    return let(cause, lambda key: {"cause": say(["empty_", key]), "advice": say(["empty_", key, "_advice"])})


def hidden_fields(choices: Value = None) -> Formula:
    fields = merge(VIEWER["params"], choices)
    return each(fields, lambda value, name: when(~value.isin(["", None]), {"name": name, "value": value}))


_UPDATED = say("updated", updated=moment(COURSE["timeupdated"]), asof=moment(COURSE["asof"] | 0))
FRESHNESS = {
    "updated": Named("updated", when(COURSE, _UPDATED, say("notupdated"))),
    "warning": say([VIEWER["warning"]]),
}


def header(page: str, *, by_group: bool = False) -> Value:
    chooser = {
        "action": VIEWER["action"],
        "hidden": hidden_fields(),
        "all": when(VIEWER["everyone"], say("allgroups"), say("allmygroups")),
        "options": each(GROUPS, lambda group: merge(group, {"selected": group["id"].eq(VIEWER["group"])})),
    }
    every = [{"label": say(tab), "url": link(tab, group=VIEWER["group"]), "current": tab == page} for tab in TABS]
    tabs = each(every, lambda tab: tab["url"] & tab)
    return {"tabs": tabs, "chooser": when(GROUPS, chooser) if by_group else None, **FRESHNESS}
