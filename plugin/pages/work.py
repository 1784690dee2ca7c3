"""Work by name: one student's list, and what each student on a page is missing."""

from studylens.plugin.pages.formula import (
    Formula,
    Named,
    Query,
    Value,
    case,
    concat,
    each,
    let,
    letter,
    live,
    merge,
    moment,
    part,
    say,
    sort_by,
    when,
)
from studylens.plugin.pages.frame import COURSE, of_student
from studylens.plugin.pages.words import clauses, exact_percent

STATE_OF_LETTER = {
    **{"n": "not_open_yet", "o": "open", "d": "draft", "v": "overdue", "c": "closed"},
    **{"h": "handed_in", "l": "handed_in", "w": "no_mark_yet", "e": "excused", "p": "optional"},
}
MISSING_LETTERS, DONE_LETTERS, UNDONE_LETTERS = ("v", "c"), ("h", "l"), ("o", "d", "v", "c", "p")
_MISSING, _TO_COME = ["overdue", "closed"], ["open", "draft", "not_open_yet"]
_UPCOMING = 5

PIECES = Query("pieces", "SELECT * FROM {work} WHERE courseid = :course ORDER BY id")
"""Moodle gives those that the viewer may see, with their `title` and `url` as they are now, and a `key`."""
THEIR_ROW = of_student("behaviour", "learner")[0]
_STATES = Named("stateofletter", STATE_OF_LETTER)


def title(piece: Formula) -> Formula:
    return piece["title"] | piece["piece"]


def missing_titles(summary: Formula) -> Formula:
    """As of the last run."""
    titles = each(PIECES, lambda piece: letter(summary["states"], piece["slot"]).isin(MISSING_LETTERS) & title(piece))
    return summary["missing"] & clauses(titles)


def _entry(piece: Formula) -> Formula:
    def theirs(code: Formula) -> Formula:
        place = piece["slot"] - 1
        own_deadline = THEIR_ROW["deadlines"][place]
        return _STATES[code] & {
            "piece": piece["piece"],
            "title": title(piece),
            "url": piece["url"],
            "state": _STATES[code],
            "late": code.eq("l"),
            "due": when(own_deadline.notna(), own_deadline, piece["due"]),
            "handedin": THEIR_ROW["handins"][place],
            "mark": THEIR_ROW["marks"][place],
            "visible": True,
        }

    return let(letter(THEIR_ROW["states"], piece["slot"]), theirs)


def _in_state(entries: Value, states: list[str]) -> Formula:
    return each(entries, lambda entry: entry["state"].isin(states) & entry["visible"] & entry)


def by_deadline(entries: Formula) -> Formula:
    return sort_by(each(entries, lambda entry: entry["due"] & entry), "due")


_LAST_NIGHT = Named("nightwork", each(PIECES, _entry))
ALL = Named("theirwork", live(_LAST_NIGHT))
# Asking Moodle about a piece takes several queries, so it is asked only about those that could matter.
_AHEAD = each(_in_state(_LAST_NIGHT, _TO_COME), lambda entry: (entry["due"] > COURSE["asof"]) & entry)
_PRESSING = Named(
    "pressingwork", live(concat(_in_state(_LAST_NIGHT, _MISSING), part(by_deadline(_AHEAD), 0, _UPCOMING)))
)
PENDING = {
    "missing": Named("missingwork", _in_state(_PRESSING, _MISSING)),
    "overdue": Named("overduework", _in_state(_PRESSING, ["overdue"])),
    "upcoming": Named("upcomingwork", by_deadline(_in_state(_PRESSING, _TO_COME))),
}
"""Of what the student can see."""


def in_words(entry: Formula) -> Formula:
    """A row of the template `work_list`."""
    state = case(
        (entry["late"], "late"),
        (entry["state"].eq("handed_in") & entry["mark"].notna(), "marked"),
        otherwise=entry["state"],
    )
    return merge(
        entry,
        {
            "tone": case((entry["state"].isin(_MISSING), "high"), (entry["state"].eq("handed_in"), "low")),
            "label": say(["workstate_", state]),
            "deadline": entry["due"] & moment(entry["due"]),
            "handedin": entry["handedin"] & say("handedinon", moment(entry["handedin"])),
            "mark": entry["mark"].notna() & exact_percent(entry["mark"]),
        },
    )


def work_list(entries: Value) -> Formula:
    """The context of that template."""
    return let(
        each(entries, in_words),
        lambda rows: rows & {"rows": rows, "hasmarks": when(each(rows, lambda row: row["mark"]), True, False)},
    )
