"""Reading a workspace's result tables into what the views take."""

from collections import Counter
from typing import Any

from sqlalchemy import func, select

from studylens.plugin.results.database import Results
from studylens.plugin.web.strings import say
from studylens.plugin.web.view.scene import Row, Scene


def load_scene(results: Results, course: Row, **viewer: Any) -> Scene:
    """`viewer` is the rest of the scene: its pages, params and query."""
    course_id = course["course"]
    risks = {row["learner"]: row for row in results.rows("risk", course_id)}
    styles: dict[str, Row] = {}
    for row in results.rows("style", course_id):
        styles.setdefault(row["learner"], {})[row["dimension"]] = row
    learners: list[Row] = [
        row
        | {
            "name": row["name"] or say("unnamed", row["learner"]),
            "groups": row["groups"] or [],
            "risk": risks.get(row["learner"]),
            "styles": styles.get(row["learner"], {}),
            "contacted": None,
        }
        for row in results.rows("learner", course_id)
    ]
    learners.sort(key=lambda learner: (learner["name"].casefold(), learner["learner"]))
    groups = [{"id": name, "name": name} for name in sorted({name for row in learners for name in row["groups"]})]
    warning = "warning_failed" if last_run_failed(results) else ""
    return Scene(course, learners, groups, warning=warning, timezone=course["timezone"] or "UTC", **viewer)


def load_objects(results: Results, course_id: str) -> list[Row]:
    rows = sorted(results.rows("object", course_id), key=lambda row: row["position"] or 0)
    return [
        row
        | {
            "title": row["title"] or row["object"],
            "sectiontitle": row["sectiontitle"]
            or (say("topicnumber", row["section"]) if row["section"] else say("general")),
            "url": "",
        }
        for row in rows
    ]


def load_learner_rows(results: Results, course_id: str, learner_id: str) -> dict[str, list[Row]]:
    rows = {name: results.rows(name, course_id, learner_id) for name in ("riskday", "styleday", "suggestion")}
    return rows | {"contact": []}


def count_students(results: Results) -> tuple[Counter[str], Counter[tuple[str, str | None]]]:
    """Students by course, and by course and band."""
    learner, risk = results.tables["learner"].c, results.tables["risk"].c
    with results.engine.connect() as connection:
        sizes = connection.execute(select(learner.course, func.count()).group_by(learner.course))
        students = Counter({row[0]: row[1] for row in sizes})
        bands = connection.execute(select(risk.course, risk.band, func.count()).group_by(risk.course, risk.band))
        return students, Counter({(course, band): size for course, band, size in bands})


def last_run_failed(results: Results) -> bool:
    run = results.tables["run"].c
    with results.engine.connect() as connection:
        latest = select(run.status).where(run.status != "running").order_by(run.id.desc()).limit(1)
        return bool(connection.scalar(latest) == "failed")
