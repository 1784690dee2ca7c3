"""The list of courses, which Moodle has no need of."""

from studylens.plugin.results.database import Results
from studylens.plugin.web.strings import say
from studylens.plugin.web.view.risk import model_notes
from studylens.plugin.web.view.scene import Row, Scene
from studylens.plugin.web.workspace import count_students, last_run_failed

_STATES = {"running": "Running", "upcoming": "Not started", "finished": "Finished", "empty": "No students"}


def course_name(course: Row) -> str:
    return str(course["name"] or course["course"])


def course_list(results: Results, pages: dict[str, str], token: str) -> Row:
    students, bands = count_students(results)
    courses = sorted(results.rows("course"), key=lambda row: (list(_STATES).index(row["state"]), course_name(row)))
    scenes = [
        Scene(course, [], [], pages, {"id": course["course"], "token": token}, timezone=course["timezone"] or "UTC")
        for course in courses
    ]
    rows = [
        {
            "name": course_name(course),
            "url": scene.link("overview"),
            "state": _STATES[course["state"]],
            "dates": " to ".join(scene.date(course[key]) for key in ("timestart", "timeend") if course[key]),
            "students": students[course["course"]],
            "warnings": _warnings({band: bands[course["course"], band] for band in ("high", "medium", "low", None)}),
        }
        for course, scene in zip(courses, scenes, strict=True)
    ]
    newest = max(scenes, key=lambda scene: scene.as_of, default=None)
    notes = model_notes(results.rows("model"))
    return {
        "updated": newest.freshness()["updated"] if newest else "",
        "warning": say("warning_failed") if last_run_failed(results) else "",
        "listing": {"courses": rows} if rows else None,
        "models": {"notes": notes} if notes else None,
    }


def _warnings(bands: dict[str | None, int]) -> str:
    if bands[None]:
        return "Order of engagement"
    return f"{bands['high']} high, {bands['medium']} medium" if any(bands.values()) else ""
