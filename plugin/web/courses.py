"""The list of courses, which Moodle has no need of."""

from urllib.parse import urlencode

from studylens.plugin.pages.strings import Language
from studylens.plugin.web.across_courses import HEADINGS
from studylens.plugin.web.report import PATHS, Report, course_name, last_run_failed, local
from studylens.plugin.web.selection import Row, Selection

_STATES = ("running", "upcoming", "finished", "empty")
_COURSES = """
    SELECT c.courseid, c.name, c.state, c.mode, c.timezone, c.timestart, c.timeend, c.asof, c.timeupdated,
           COUNT(s.id) AS students, SUM(s.band = 'high') AS high, SUM(s.band = 'medium') AS medium
      FROM local_studylens_course c LEFT JOIN local_studylens_summary s ON s.courseid = c.courseid GROUP BY c.id"""


def course_list(selection: Selection, token: str, language: Language) -> Row:
    courses = selection.totals(_COURSES, {})
    courses = sorted(courses, key=lambda row: (_STATES.index(row["state"]), course_name(row)))
    rows = [
        {
            "name": course_name(course),
            "url": f"{PATHS['overview']}?{urlencode({'id': course['courseid'], 'token': token})}",
            "state": language.say(f"serve_state_{course['state']}"),
            "dates": _dates(course, language),
            "students": language.decimal(course["students"]),
            "warnings": _warnings(course, language),
        }
        for course in courses
    ]
    context = {"warning": language.say("warning_failed") if last_run_failed(selection) else ""}
    if not courses:
        return context
    latest = max(courses, key=lambda course: course["asof"] or 0)
    newest = Report("overview", selection, latest, {}, token, language)
    return context | {
        "listing": {
            "courses": rows,
            "links": [
                {"url": f"/{name}?{urlencode({'token': token})}", "label": language.say(label)}
                for name, label in HEADINGS.items()
            ],
        },
        "updated": newest.named("updated"),
        "models": newest.named("models"),
        "stylemodels": Report("preferences", selection, latest, {}, token, language).named("stylemodels"),
    }


def _dates(course: Row, language: Language) -> str:
    days = [language.date(local(course[key], course["timezone"])) for key in ("timestart", "timeend") if course[key]]
    return language.say("serve_dates", start=days[0], end=days[1]) if len(days) == 2 else "".join(days)


def _warnings(course: Row, language: Language) -> str:
    if course["mode"] == "starter":
        return language.say("serve_starter")
    return (
        language.say("serve_bands", high=course["high"], medium=course["medium"]) if course["mode"] == "bands" else ""
    )
