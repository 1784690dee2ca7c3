"""A large site is modelled and published a few courses at a time."""

from concurrent.futures import Future

import pandas as pd
import pytest

from studylens.jobs.evaluate.styles.sources import last_run
from studylens.jobs.pipeline import extracts
from studylens.jobs.pipeline.run import run
from studylens.jobs.pipeline.steps.styles import training_set
from studylens.jobs.pipeline.steps.styles.seen import SiteHabits
from studylens.jobs.pipeline.workers import describe_parts
from studylens.jobs.settings import load_settings
from studylens.jobs.simulate import Site, Spec, write_database
from studylens.plugin.results.database import Results
from support.cohorts import cohort, site

SPEC = Spec(courses=8, enrolments=400, running=3, questionnaires=20, log_rows=60_000)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    write_database(Site(SPEC), url := f"sqlite:///{folder}/moodle.db")
    settings = load_settings(moodle=url, workspace=folder / "whole", as_of=SPEC.today, quick=True)
    return settings, run(settings)


def test_results_do_not_depend_on_the_parts(whole, tmp_path, monkeypatch):
    settings, summary = whole
    monkeypatch.setattr(extracts, "PART_ENROLMENTS", 120)
    said = []
    assert run(settings.model_copy(update={"workspace": tmp_path}), progress=said.append).notes == summary.notes
    assert sum(line.startswith("Publishing") for line in said) > 2
    at_once, in_parts = (Results.workspace(folder / "results.sqlite") for folder in (settings.workspace, tmp_path))
    assert set(at_once.frame("risk")["model"]) and len(at_once.frame("suggestion"))
    for table in at_once.tables.keys() - {"run"}:
        found, expected = (
            results.frame(table).drop(columns=["timeupdated", "timetrained"], errors="ignore")
            for results in (in_parts, at_once)
        )
        pd.testing.assert_frame_equal(found, expected, obj=table)


def test_a_large_site_keeps_every_label_and_a_sample_of_the_rest(whole, monkeypatch):
    with last_run(whole[0]) as night:
        everyone = training_set.gather(night, SiteHabits(night.extracts), night.answers(), keep=False)
        monkeypatch.setattr(training_set, "MOST_UNLABELLED", 100)
        sample = training_set.gather(night, SiteHabits(night.extracts), night.answers(), keep=False)
    assert sample.tags == everyone.tags and sample.tags
    assert 50 < (~sample.examples.has_label).sum() < 125 < (~everyone.examples.has_label).sum()


def test_a_part_that_cannot_be_written_fails_the_run_and_leaves_whole_courses(whole, tmp_path, monkeypatch):
    monkeypatch.setattr(extracts, "PART_ENROLMENTS", 120)
    publish, written = Results.publish_courses, []

    def only_once(results, news):
        if written:
            raise OSError("out of order")
        publish(results, news)
        written.extend(news.heads)

    monkeypatch.setattr(Results, "publish_courses", only_once)
    with pytest.raises(OSError, match="out of order"):
        run(whole[0].model_copy(update={"workspace": tmp_path, "train": False}))
    results = Results.workspace(tmp_path / "results.sqlite")
    assert results.rows("run")[-1]["status"] == "failed"
    for table in ("course", "learner", "style", "object"):
        assert set(results.frame(table)["course"]) == set(written)


@pytest.mark.parametrize(("students_of_a_part", "together"), [(40, 2), (20, 1), (5, 1)])
def test_courses_too_large_for_a_part_wait_for_room(tmp_path, monkeypatch, students_of_a_part, together):
    monkeypatch.setattr(extracts, "PART_ENROLMENTS", students_of_a_part)
    store, submitted = site(tmp_path, *(cohort(name, size=30) for name in "abc")).store(), []

    class Pool:
        def submit(self, *task):
            submitted.append(done := Future())
            done.set_result(None)
            return done

    parts = describe_parts(Pool(), 2, store, list("abc"), dict.fromkeys("abc", 0), 1800)
    first = next(parts)
    assert len(submitted) == together
    assert sorted(part for part, _ in [first, *parts]) == [["a"], ["b"], ["c"]]
