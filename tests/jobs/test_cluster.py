"""Courses are described the same however they are grouped, from the cache, and on Dask workers."""

import os
import signal

import pandas as pd
import pytest
from distributed import LocalCluster

from studylens.jobs.evaluate.scratch import ingested
from studylens.jobs.pipeline import extracts
from studylens.jobs.pipeline.cache import describe_all
from studylens.jobs.settings import load_settings
from studylens.jobs.simulate import Site, Spec, write_files

TABLES = ("course", "learner", "features", "object_fit", "risk_snapshot", "session", "candidate")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    write_files(Site(Spec(courses=6, enrolments=48, log_rows=6000)), folder)
    with ingested([folder], load_settings()) as store:
        yield store


def assert_same_as_here(store, tmp_path, settings, progress=lambda _: None):
    here, _ = describe_all(store, tmp_path / "here", store.last_event, load_settings(threads=1), lambda _: None)
    there, failed = describe_all(store, tmp_path / "there", store.last_event, settings, progress)
    assert not failed and there.courses == here.courses
    for name in TABLES:
        pd.testing.assert_frame_equal(there.frame(name), here.frame(name), obj=name)


def test_courses_described_one_by_one_are_the_same(store, tmp_path, monkeypatch):
    said = []

    together, _ = describe_all(store, tmp_path / "together", store.last_event, load_settings(), said.append)
    monkeypatch.setattr(extracts, "PART_ENROLMENTS", 1)
    alone, _ = describe_all(store, tmp_path / "alone", store.last_event, load_settings(), said.append)
    assert len(said) == 1 + len(store.course_ids())
    for name in TABLES:
        pd.testing.assert_frame_equal(alone.frame(name), together.frame(name), obj=name)


def test_descriptions_from_the_cache_are_the_same(store, tmp_path):
    describe_all(store, tmp_path / "there", store.last_event, load_settings(), lambda _: None)
    described = []
    assert_same_as_here(store, tmp_path, load_settings(), described.append)
    assert described == ["Working out features: 2 of 2 courses"]


def test_dask_gives_the_same_results_even_when_a_worker_dies(store, tmp_path, monkeypatch):
    monkeypatch.setattr(extracts, "PART_ENROLMENTS", 1)
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        victims = [cluster.workers[0].pid]

        def kill_one(_):
            if victims:
                os.kill(victims.pop(), signal.SIGKILL)

        assert_same_as_here(store, tmp_path, load_settings(dask=cluster.scheduler_address), kill_one)
    assert not victims
