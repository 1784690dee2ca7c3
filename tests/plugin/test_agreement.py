"""In small random courses, the pages' counts, `export work` and the features say the same."""

import csv
import io
import random
import re
import time

import lxml.html
import pytest

from studylens.jobs.workspace.folder import Workspace
from studylens.plugin.results.database import Results
from studylens.plugin.web.app import create_app
from support.cli import export, studylens
from support.panel_term import listed_rows, tiles
from support.tiny_moodle import COURSE, NOW, TinyMoodle, day

SEEDS = range(8)


def random_course(folder, rng):
    end = rng.choice([50, 50, 50, 0, -3])
    site = TinyMoodle(folder, students=rng.randint(4, 9), end=end, taught_until=rng.choice([-12, -4, 0]))
    students = list(site.students)

    def some(share):
        return [student for student in students if rng.random() < share]

    group = site.group(*some(0.5))
    for _ in range(rng.randint(0, 6)):
        due, restrict = (
            rng.choice([None, -30, -20, -8, -1, 6]),
            rng.choice([None, None, {"type": "group", "id": group}]),
        )
        dates = {"duedate": due and day(due), "cutoffdate": due and rng.choice([None, day(due + 3), day(30)])}
        work = site.activity("assign", 10, restrict, nosubmissions=int(rng.random() < 0.15), **dates)
        handed_in, when = some(rng.choice([0.15, 0.6, 0.9])), min(due or -5, 0) - 1
        for student in handed_in:
            site.hand_in(work, student, when=when)
        for student in students:
            luck = rng.random()
            if student in handed_in and luck < 0.6:
                site.mark(site.items[work], student, rng.randint(0, 10), when + 0.5, 10)
            elif student not in handed_in and luck < 0.1:
                site.mark(site.items[work], student, None, when, 10, excluded=1)
            elif student not in handed_in and luck < 0.25:
                site.hand_in(work, student, when=when, status="draft", logged=False)
            elif luck > 0.9:
                site.add("assign_user_flags", assignment=work, userid=student, extensionduedate=day(4))
    site.students = [*students, late := len(students) + 1]
    site.add("user", id=late, firstname=f"S{late}", lastname="")
    site.add("user_enrolments", id=late, enrolid=1, userid=late, timestart=day(-10), timecreated=day(-10))
    site.add("role_assignments", roleid=5, contextid=1, userid=late)
    for student in some(0.3):
        site.log(r"\core\event\course_viewed", student, rng.choice([-90, -55, -7.2, -6.1, -0.5]))
    for student in some(0.1):
        site.add("course_completions", course=COURSE, userid=student, timecompleted=day(-5))
    site.db.commit()
    return site


@pytest.mark.parametrize("seed", SEEDS)
def test_pages_exports_and_features_agree(tmp_path, monkeypatch, seed):
    site, workspace = random_course(tmp_path, random.Random(seed)), tmp_path / "workspace"
    monkeypatch.setattr(time, "time", lambda: NOW)
    studylens("run", "--moodle", site.url, "--workspace", workspace, "--no-train")
    client = create_app(Results.workspace(Workspace(workspace).results_path), "t").test_client()

    def page(path="/course", **query):
        return client.get(path, query_string={"id": COURSE, "token": "t", **query}).text

    work, features = export("work", workspace), export("features", workspace).set_index("learner")
    shown = {row["ID"]: row for row in csv.DictReader(io.StringIO(page(download=1).lstrip("\ufeff")))}
    assert set(shown) == set(map(str, features.index)) == set(map(str, site.students))
    owing = work["learner"][work["state"].isin(["overdue", "closed"])].value_counts()
    is_running, counts = "Final grade" not in page(), tiles(page())
    for learner, feature in features["work_missed"].items():
        row, missing = shown[str(learner)], owing.get(learner, 0)
        is_known = feature == feature
        assert row["Missing work"] == (str(missing) if is_known and not row["Completed the course"] else "")
        # A finished course's features are those of its last day, and work can fall due after that.
        assert missing == (feature if is_known else 0) or not is_running
        said = re.search(r"Has not handed in (\d+)", row["Why"])
        assert int(said[1] if said else 0) == (missing if is_running and not row["Completed the course"] else 0)
        chart = lxml.html.fromstring(page("/learner", user=learner)).xpath("//*[@aria-labelledby='sl-weekly']")[0]
        total = re.search(r"Actions so far: (\d+)", chart.text_content())
        assert sum(map(int, chart.xpath(".//tbody/tr/td[1]/text()"))) == int(total[1] if total else 0)

    warned = features[[not shown[str(learner)]["Completed the course"] for learner in features.index]]
    passed = export("outcomes", workspace).set_index("learner")["passed"]
    expected = {
        "Missing work": ("missed", warned["work_missed"] > 0),
        "Away a week or more": ("away", (warned["days_absent"] >= 7) & (warned["active_days"] > 0)),
        "Never came": ("never", warned["active_days"] == 0),
        "Passed": ("passed", passed == 1),
        "Did not pass": ("failed", passed == 0),
    }
    assert ("Missing work" in counts) == (is_running and features["work_missed"].notna().any())
    for label in expected.keys() & counts.keys():
        show, theirs = expected[label]
        assert set(listed_rows(page(show=show))) == {f"S{learner}" for learner in theirs.index[theirs]}, label
        assert counts[label] == theirs.sum()

    done = work[work["state"].isin(["handed_in", "marked"])]["object"].value_counts()
    said = [
        re.search(r"Done by (\d+)", row.text_content())
        for row in lxml.html.fromstring(page("/settings")).xpath("//tbody/tr")
    ]
    assert [int(found[1] if found else 0) for found in said] == [
        done.get(piece, 0) for piece in sorted(work["object"].unique())
    ]
