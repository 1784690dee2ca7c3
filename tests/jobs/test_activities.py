"""The Activities tab, `export activities` and `export work` count alike."""

import json
from pathlib import Path

import pytest

import studylens
from studylens.ingest.errors import InputError
from studylens.ingest.store import Store
from studylens.jobs.workspace.folder import Workspace
from studylens.plugin.results.database import Results

SAMPLE = Path(__file__).parents[2] / "sample_logs"


def test_the_exports_and_the_published_letters_agree(tmp_path):
    workspace = studylens.run([SAMPLE / "biology-1", SAMPLE / "geography-1"], workspace=tmp_path / "w", train=False)
    activities, work, events = (workspace.table(name) for name in ("activities", "work", "events"))
    activities, whose = activities.set_index(["course", "object"]), ["course", "object"]
    done = work["state"].isin(["handed_in", "marked"]).groupby([work["course"], work["object"]]).sum()
    assert activities["handed_in"].dropna().to_dict() == done[activities["handed_in"].dropna().index].to_dict()
    assert activities["handed_in"].sum() == done.sum() and done.sum() > 0
    assert (activities["mean_mark"] - work.groupby(whose)["mark"].mean()).abs().max() < 1e-3
    opened = activities["opened"].dropna()
    assert opened[opened > 0].to_dict() == events.groupby(whose)["learner"].nunique().to_dict()

    results = Results.workspace(tmp_path / "w" / "results.sqlite")
    summary = results.frame("summary")
    for table, column, letters, counts in (("work", "states", "hl", done), ("object", "opened", "1", opened)):
        for row in results.rows(table):
            theirs = summary.loc[summary["course"] == row["course"], column].str[row["slot"] - 1]
            assert theirs.isin(list(letters)).sum() == counts[row["course"], row["object"]]


@pytest.mark.parametrize("end", ["2024-03-18", "2024-06-01"])
def test_a_source_of_quiz_attempts_alone_tells_neither_openings_nor_hand_ins(tmp_path, end):
    quiz = {"id": "https://x.example/q", "definition": {"type": "http://adlnet.gov/expapi/activities/assessment"}}
    statements = [
        {
            "actor": {"mbox": f"mailto:{who}@x.example"},
            "verb": {"id": "http://adlnet.gov/expapi/verbs/completed"},
            "object": quiz,
            "timestamp": f"2024-03-{day}T10:00:00Z",
        }
        for who, day in (("a", 10), ("b", 20))
    ]
    (folder := tmp_path / "course").mkdir()
    (folder / "statements.json").write_text(json.dumps(statements))
    (folder / "course.toml").write_text(
        f"start = 2024-03-01\nend = {end}\n"
        '[[activity]]\nid = "essay"\ntitle = "Essay"\nmodule = "assign"\ndeadline = 2024-03-15\n'
    )
    workspace = studylens.run([folder], workspace=tmp_path / "w", train=False)
    counts = workspace.table("activities").set_index("object")[["opened", "handed_in"]]
    assert counts.loc[quiz["id"]].tolist() == [2, 2]
    assert counts.loc["essay"].isna().all()
    summary = Results.workspace(tmp_path / "w" / "results.sqlite").frame("summary")
    assert summary["missing"].isna().all() and not summary["opened"].str.contains("0").any()
    assert summary["states"].str.contains("w").all()
    assert workspace.table("work").query("object == 'essay'")["state"].eq("no_mark_yet").all()


def test_an_export_that_a_run_overtakes_does_not_call_the_workspace_damaged(tmp_path, monkeypatch):
    workspace = studylens.run([SAMPLE / "biology-1"], workspace=tmp_path / "w", train=False)
    store, overtaken = Store(tmp_path / "w" / "store"), Store(tmp_path / "w" / "store")
    store.forget_courses(store.course_ids())
    monkeypatch.setattr(Workspace, "store", lambda _: overtaken)
    with pytest.raises(InputError, match="export again"):
        workspace.table("events")
