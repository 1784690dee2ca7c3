"""However a site's history is split into nights, the store ends as one full read would leave it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studylens.ingest.sources.moodle.database import log, scan
from studylens.ingest.sources.moodle.database.schema import moodle_tables
from support.mirror import END_OF_SCRIPT, execute, mirror

LOG = "mdl_logstore_standard_log"


@pytest.fixture(scope="module")
def site(load_recorded_site):
    path = Path(load_recorded_site("sqlite").removeprefix("sqlite:///"))
    read = {table.name for table in moodle_tables().values()}
    with closing(sqlite3.connect(path)) as database:
        for (table,) in database.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'mdl%'"
        ).fetchall():
            if table not in read:
                database.execute(f"DROP TABLE {table}")
        # The site was installed with the real clock, and then used with a scripted, earlier one.
        database.executescript(f"DELETE FROM {LOG} WHERE timecreated > {END_OF_SCRIPT}; VACUUM")
    return path


nights = st.lists(
    st.fixed_dictionaries(
        {
            "last_id": st.integers(341, 1850),
            "uncommitted": st.sets(st.integers(1, 30), max_size=8),
            "marks_off_by": st.sampled_from([0, 0, 3]),
            "private_messages": st.booleans(),
            "pass_share": st.sampled_from([0.5, 0.7]),
            "taking_part": st.sampled_from([None, None, None, {"2"}]),
        }
    ),
    min_size=1,
    max_size=3,
)


@pytest.fixture(scope="module")
def full(site, tmp_path_factory):
    store, _ = mirror(f"sqlite:///{site}", tmp_path_factory.mktemp("full"))
    return {course: store.version(course) for course in store.course_ids()}


@settings(max_examples=12)
@given(nights=nights)
def test_any_split_into_nights_equals_one_full_read(site, full, nights):
    with TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        patch.setattr(scan, "CHUNK", 100)
        folder, then = Path(scratch) / "store", Path(scratch) / "then.db"
        for night in sorted(nights, key=lambda night: night["last_id"]):
            shutil.copy(site, then)
            late = ", ".join(str(night["last_id"] - back) for back in night["uncommitted"])
            with closing(sqlite3.connect(then)) as database:
                database.executescript(f"""
                    DELETE FROM {LOG} WHERE id > {night["last_id"]};
                    DELETE FROM {LOG} WHERE id IN ({late})
                        AND timecreated > (SELECT max(timecreated) FROM {LOG}) - {log.LATE_COMMIT};
                    UPDATE mdl_grade_grades SET finalgrade = finalgrade - {night["marks_off_by"]};
                """)
            mirror(
                f"sqlite:///{then}",
                folder,
                **{key: night[key] for key in ("private_messages", "pass_share", "taking_part")},
            )
        store, _ = mirror(f"sqlite:///{site}", folder)
        assert {course: store.version(course) for course in store.course_ids()} == full


def test_the_next_night_reads_only_the_end_of_the_log(site, tmp_path):
    first, again = (mirror(f"sqlite:///{site}", tmp_path)[1].read for _ in range(2))
    assert again < first / 20


@pytest.mark.parametrize(
    ("at_first", "since"),
    [
        ("UPDATE mdl_question_attempt_steps SET fraction = fraction / 2", "timemodified = {now}"),
        ("UPDATE mdl_question_attempt_steps SET fraction = fraction / 2", "state = 'abandoned'"),
        ("UPDATE mdl_question_attempt_steps SET fraction = fraction / 2", "sumgrades = sumgrades + 1"),
        ("UPDATE mdl_grade_items SET hidden = 1", "id = id"),
        ("UPDATE mdl_question SET questiontext = '<img>'; UPDATE mdl_quiz_attempts SET userid = id + 100", "id = id"),
        ("DELETE FROM mdl_quiz_attempts WHERE id % 2", "id = id"),
        ("", "preview = id % 2"),
    ],
)
def test_quiz_answers_follow_regrades_and_other_changes(site, tmp_path, at_first, since):
    at_first += "; UPDATE mdl_grade_grades SET finalgrade = finalgrade - 1"  # so that the courses are read again
    versions = {"then": at_first, "now": f"UPDATE mdl_quiz_attempts SET {since.format(now=END_OF_SCRIPT)}"}
    for name, change in versions.items():
        with closing(sqlite3.connect(shutil.copy(site, tmp_path / f"{name}.db"))) as database:
            database.executescript(change)
    before = mirror(f"sqlite:///{tmp_path}/then.db", tmp_path / "nightly")[0].arrow("responses")
    nightly, full = (mirror(f"sqlite:///{tmp_path}/now.db", tmp_path / name)[0] for name in ("nightly", "full"))
    assert nightly.arrow("responses") == full.arrow("responses") != before


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_steps_of_settled_attempts_are_not_read_again(site, tmp_path):
    url = f"sqlite:///{shutil.copy(site, tmp_path / 'site.db')}"
    before = mirror(url, tmp_path)[0].arrow("responses")
    execute(url, "DELETE FROM mdl_question_attempt_steps", "UPDATE mdl_grade_grades SET finalgrade = finalgrade - 1")
    assert len(before) and mirror(url, tmp_path)[0].arrow("responses") == before
