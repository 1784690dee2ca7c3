"""The list of courses, which Moodle has no need of."""

from urllib.parse import urlencode

from studylens.plugin.pages.strings import say
from studylens.plugin.web.across_courses import HEADINGS
from studylens.plugin.web.report import PATHS, Report, course_name, date, last_run_failed
from studylens.plugin.web.selection import Row, Selection

_STATES = {"running": "Running", "upcoming": "Not started", "finished": "Finished", "empty": "No students"}
_COURSES = """
    SELECT c.courseid, c.name, c.state, c.mode, c.timezone, c.timestart, c.timeend, c.asof, c.timeupdated,
           COUNT(s.id) AS students, SUM(s.band = 'high') AS high, SUM(s.band = 'medium') AS medium
      FROM local_studylens_course c LEFT JOIN local_studylens_summary s ON s.courseid = c.courseid GROUP BY c.id"""


def course_list(selection: Selection, token: str) -> Row:
    courses = selection.totals(_COURSES, {})
    courses = sorted(courses, key=lambda row: (list(_STATES).index(row["state"]), course_name(row)))
    rows = [
        {
            "name": course_name(course),
            "url": f"{PATHS['overview']}?{urlencode({'id': course['courseid'], 'token': token})}",
            "state": _STATES[course["state"]],
            "dates": " to ".join(
                date(course[key], course["timezone"]) for key in ("timestart", "timeend") if course[key]
            ),
            "students": course["students"],
            "warnings": _warnings(course),
        }
        for course in courses
    ]
    context = {"warning": say("warning_failed") if last_run_failed(selection) else ""}
    if not courses:
        return context
    latest = max(courses, key=lambda course: course["asof"] or 0)
    newest = Report("overview", selection, latest, {}, token)
    return context | {
        "listing": {
            "courses": rows,
            "links": [
                {"url": f"/{name}?{urlencode({'token': token})}", "label": say(label)}
                for name, label in HEADINGS.items()
            ],
        },
        "updated": newest.named("updated"),
        "models": newest.named("models"),
        "stylemodels": Report("preferences", selection, latest, {}, token).named("stylemodels"),
    }


def _warnings(course: Row) -> str:
    if course["mode"] == "starter":
        return "Order of engagement"
    return f"{course['high']} high, {course['medium']} medium" if course["mode"] == "bands" else ""
