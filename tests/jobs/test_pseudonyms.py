import io
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import studylens as api
from studylens.jobs.export.names import DOCUMENTS, TABLES
from studylens.jobs.export.pseudonyms import Pseudonyms
from studylens.jobs.workspace.folder import Workspace
from support.cli import studylens

SAMPLE = Path(__file__).parents[2] / "sample_logs/statistics-1"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """One activity is named after a student."""
    folder = tmp_path_factory.mktemp("pseudonyms")
    plain = api.run(SAMPLE, workspace=folder / "plain", train=False, as_of="2025-07-10")
    first, last = Workspace(plain.path).store().frame("enrolments")["name"].dropna().iloc[0].split(" ", 1)
    description = shutil.copytree(SAMPLE, folder / "course") / "course.toml"
    description.write_text(description.read_text().replace("Class notes", f"Resit for {last.upper()}, {first}"))
    return api.run(folder / "course", workspace=folder / "workspace", train=False, as_of="2025-07-10")


@pytest.mark.parametrize("table", [*TABLES, *DOCUMENTS])
def test_no_name_or_id_is_left(workspace, table):
    people = Workspace(workspace.path).store().frame("enrolments")
    printed = studylens("export", table, "--pseudonyms", "--workspace", workspace.path).out
    first, last = people["name"].dropna().iloc[0].split(" ", 1)
    assert f"{last.upper()}, {first}" not in printed and not any(name in printed for name in people["name"].dropna())
    assert not any(f'learner="{learner}"' in printed for learner in people["learner"])
    if table in ("objects", "activities", "lom"):
        assert "Resit for p" in printed
    if table in TABLES and "learner" in (rows := pd.read_csv(io.StringIO(printed), dtype=str)):
        assert rows["learner"].str.fullmatch("p[0-9a-f]{20}").all() and rows["learner"].is_monotonic_increasing
        assert rows["learner"].tolist() == workspace.table(table, pseudonyms=True)["learner"].tolist()


def test_they_join_tables_last_through_runs_and_depend_on_the_key(workspace, tmp_path):
    def joined(place, **options):
        return place.table("risk", **options).merge(place.table("features", **options), on=["course", "learner"])

    plain, disguised = joined(workspace), joined(workspace, pseudonyms=True)
    figures = ["score", "active_days", "content_visit"]
    assert len(plain) and sorted(plain[figures].to_numpy().tolist()) == sorted(disguised[figures].to_numpy().tolist())
    copy = api.run(workspace=shutil.copytree(workspace.path, tmp_path / "copy"), train=False, as_of="2025-07-10")
    assert joined(copy, pseudonyms=True)["learner"].equals(disguised["learner"])
    (copy.path / "pseudonym.key").unlink()
    assert set(joined(copy, pseudonyms=True)["learner"]).isdisjoint(disguised["learner"])


@pytest.fixture
def pseudonyms(tmp_path):
    names = {"5": "Ana García", "6": "小明 王", "7": "Łukasz O'Brien", "8": "Da Ta", "202603": None, "bo@uni.edu": None}
    (tmp_path / "pseudonym.key").write_text("key")
    store = SimpleNamespace(frame=lambda _: pd.DataFrame(names.items(), columns=["learner", "name"]))
    return Pseudonyms(SimpleNamespace(path=tmp_path, store=lambda: store))


@pytest.mark.parametrize(
    ("title", "name", "learner"),
    [
        ("Feedback {}.pdf", "Ana García", "5"),
        ("Resit-{}", "Ana Garci\N{COMBINING ACUTE ACCENT}a", "5"),
        ("essay_{}_v2.docx", "garcia_ana", "5"),
        ("{}.pdf", "AnaGarcia", "5"),
        ("{}的补考", "王小明", "6"),
        ("{}'s talk", "Lukasz O\N{RIGHT SINGLE QUOTATION MARK}Brien", "7"),
        ("Script_{}.pdf", "202603", "202603"),
        ("Sent to {}.", "Bo@uni.edu", "bo@uni.edu"),
        ("Sent to {}.", "agarcia@uni.edu", "agarcia@uni.edu"),
    ],
)
def test_a_name_is_found_however_it_is_written(pseudonyms, title, name, learner):
    rows = pseudonyms.apply(pd.DataFrame({"title": [title.format(name)]}))
    assert rows["title"][0] == title.format(pseudonyms.of(learner))


def test_what_names_nobody_is_left_alone(pseudonyms):
    rows = pd.DataFrame({"title": ["Data in week 5", "Due 2026-03-07", "汪小明", None], "object": "202603"})
    pd.testing.assert_frame_equal(pseudonyms.apply(rows), rows)


def test_an_id_that_names_someone_is_replaced_and_still_joins(pseudonyms):
    ids = ["Tutorial for Ana García", "https://lms/files/Ana%20Garc%C3%ADa", "https://lms/user?id=202603"]
    rows = pseudonyms.apply(pd.DataFrame({"course": ids, "object": ids}))
    assert rows["course"].str.fullmatch("p[0-9a-f]{20}").all() and rows["course"].is_unique
    assert rows["course"].tolist() == rows["object"].tolist() and pseudonyms.of("202603") not in set(rows["course"])
