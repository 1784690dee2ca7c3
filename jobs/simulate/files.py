"""A simulated site as the files that a teacher could download or write: a folder for each course."""

from datetime import UTC, date, datetime
from pathlib import Path

import pandas as pd

from studylens.ingest.errors import InputError
from studylens.ingest.questionnaire import ALL_ITEMS
from studylens.jobs.export.xml import lom_record, write_document
from studylens.jobs.simulate.course import Played
from studylens.jobs.simulate.events import MODULE_LABELS
from studylens.jobs.simulate.log_download import write_log
from studylens.jobs.simulate.materials import MATERIALS
from studylens.jobs.simulate.site import Site
from studylens.jobs.simulate.syllabus import PASS_MARK, Syllabus
from studylens.models.materials.record import Record

_README = """\
# Simulated data

`studylens simulate` made everything in this folder. It describes no real person or course, so a model's accuracy on
it says nothing about real students.

| File | Holds |
|---|---|
| `*/logs.csv.gz` | A course's log, as Moodle's Reports > Logs downloads it |
| `*/grades.csv` | Its gradebook export |
| `*/course.toml` | Its dates, pass mark, topics and activities |
| `*/lom.xml` | IEEE LOM records of its files and simulations |
| `questionnaire.csv` | Answer sheets of 55 items |
| `truth.json` | Each learner's true scores, ability and diligence. No run reads it |
"""


def write_files(site: Site, folder: Path) -> int:
    """Returns the number of log rows written."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: is not an empty folder, and the simulator overwrites nothing")
    rows = 0
    for played in site.courses():
        own = folder / played.syllabus.name.removesuffix(" (simulated)").lower().replace(" ", "-")
        own.mkdir(parents=True)
        rows += write_log(played, site.users, own / "logs.csv.gz")
        _gradebook(played, site).to_csv(own / "grades.csv", index=False, lineterminator="\n")
        (own / "course.toml").write_bytes(_course_toml(played).encode())
        _write_records(played.syllabus, own / "lom.xml")
    if len(site.sheets):
        _questionnaire(site).to_csv(folder / "questionnaire.csv", lineterminator="\n")
    site.write_truth(folder / "truth.json")
    (folder / "README.md").write_bytes(_README.encode())
    return rows


def _gradebook(played: Played, site: Site) -> pd.DataFrame:
    marked = played.syllabus.objects.query("max > 0")
    points = played.final_marks().pivot(index="related", columns="object", values="points")
    points = points.reindex(index=played.students, columns=marked.index).astype(float)
    points.columns = [
        f"{MODULE_LABELS[MATERIALS[row.material].module]}: {row.title} (Real)" for row in marked.itertuples()
    ]
    points["Course total (Real)"] = points.sum(axis=1, min_count=1)
    users = site.users.loc[played.students]
    sheet = {
        "First name": users["firstname"],
        "Last name": users["lastname"],
        **dict.fromkeys(["ID number", "Institution", "Department"], ""),
        "Email address": [f"student{user}@example.invalid" for user in users.index],
        **points.map("{:.2f}".format).replace("nan", "-"),
        "Last downloaded from this course": site.spec.now - 1,
    }
    return pd.DataFrame(sheet).sort_values(["Last name", "First name"])


def _course_toml(played: Played) -> str:
    syllabus = played.syllabus
    lines = [
        f'name = "{syllabus.name}"',
        f"start = {_day(syllabus.start)}",
        f"end = {_day(syllabus.end - 1)}",
        'timezone = "UTC"',
        f"pass_mark = {PASS_MARK}",
        f"grade_max = {syllabus.objects['max'].sum()}",
    ]
    for row in syllabus.objects.itertuples():
        material = MATERIALS[row.material]
        lines += ["", "[[activity]]", f"id = {row.cmid}", f'title = "{row.title}"', f'module = "{material.module}"']
        lines.append(f'kinds = ["{material.kind}"]')
        lines.append(f'topic = "{syllabus.topics[row.section - 1]}"' if row.section else "topic = 0")
        lines += [f"deadline = {_day(row.due)}"] * bool(row.due)
        lines += [f"weight = {row.max}", f"max = {row.max}"] * bool(row.max)
    return "\n".join(lines) + "\n"


def _write_records(syllabus: Syllabus, path: Path) -> None:
    records = []
    for row in syllabus.objects.itertuples():
        material = MATERIALS[row.material]
        if material.lom and material.mime:
            interactivity, resource_type, level = material.lom
            relations = ("haspart",) if row.material == "map" else ()
            record = Record((material.mime,), interactivity, level, (resource_type,), relations)
            records.append(lom_record(str(syllabus.id), str(row.cmid), row.title, record))
    with path.open("wb") as file:
        write_document("records", records, file)


def _questionnaire(site: Site) -> pd.DataFrame:
    items = [f"q{number + 1}" for number in range(ALL_ITEMS)]
    sheets = pd.DataFrame(map(list, site.sheets), index=site.sheets.index, columns=items)
    sheets.insert(0, "time", datetime.fromtimestamp(site.sheets_time, UTC).isoformat())
    return sheets


def _day(time: int) -> date:
    return datetime.fromtimestamp(time, UTC).date()
