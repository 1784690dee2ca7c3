"""What teachers have done about one student, and what came of it."""

from studylens.plugin.pages.formula import (
    Formula,
    Value,
    case,
    date,
    each,
    given,
    let,
    moment,
    present,
    say,
    when,
)
from studylens.plugin.pages.frame import COURSE, VIEWER, of_student
from studylens.plugin.pages.words import WEEK, paragraph

WRONG_BECAUSE = ("elsewhere", "agreed", "left", "data", "other")
"""Why a flag can be mistaken."""

_ENTRIES = given("followup")
"""Latest first, each with `kind`, `time` and `sender`. A note also has `body`, `reason` and `until`, and one that the
viewer may delete has a `key`."""
_AFTER = of_student("outreach", "outreach", by="timecontact")


def what_followed(time: Formula, after: Formula) -> Formula:
    """`after` has when they first `cameback` and `handedin` since."""

    def happened(name: str) -> Formula:
        in_time = after[name] <= time + WEEK
        return after[name] & when(
            in_time, say(f"after_{name}", date(after[name])), say(f"later_{name}", date(after[name]))
        )

    return let(
        present(happened("cameback"), happened("handedin")),
        lambda news: case(
            (news, paragraph(news)),
            (COURSE["asof"] < time, say("after_unknown")),
            (COURSE["asof"] < time + WEEK, say("after_notyet")),
            otherwise=say("after_nothing"),
        ),
    )


def _entry(entry: Formula) -> Value:
    kind, time = entry["kind"], entry["time"]
    facts = {
        "name": entry["sender"],
        "until": entry["until"] & date(entry["until"]),
        "reason": say(["wrong_", entry["reason"]]),
    }
    return {
        "when": moment(time),
        "what": say(["did_", kind], **facts),
        "body": entry["body"],
        "key": entry["key"],
        "after": (_AFTER[time] | (kind.isin(["message", "talk", "reminder"]) & (COURSE["asof"] < time)))
        & what_followed(time, _AFTER[time]),
    }


FOLLOW_UP = VIEWER["followsup"] & {
    "entries": each(_ENTRIES, _entry),
    "form": given("followupform"),
    "reasons": [
        {"value": reason, "label": say(f"wrong_{reason}"), "selected": given("followupform")["reason"].eq(reason)}
        for reason in WRONG_BECAUSE
    ],
}
