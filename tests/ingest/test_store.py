import random
from pathlib import Path
from tempfile import mkdtemp

import pytest

from studylens.ingest.batch import Batch
from studylens.ingest.store import DamagedStoreError, Store
from studylens.ingest.store.small_tables import MOST_ROWS, SmallTables, decode
from support.cli import files_in
from support.courses import OneCourse

COURSES = [{"course": course, "name": course, "shows": ["stays"]} for course in "xy"]


def commit(folder, **tables):
    batch = Batch(Path(mkdtemp(dir=folder.parent)))
    for table, rows in ({"courses": COURSES} | tables).items():
        batch.add(table, rows)
    Store(folder).commit(batch)
    return Store(folder)


def click(number, time, course="x", learner="a"):
    return {"id": number, "course": course, "learner": learner, "time": time, "action": "view"}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "store"


def test_the_same_rows_again_change_no_file(folder):
    commit(folder, events=[click(1, 10), click(2, 10)])
    before = files_in(folder)
    assert len(commit(folder, events=[click(2, 10), click(1, 10), click(1, 10)]).frame("events")) == 2
    assert files_in(folder) == before


def test_a_later_file_ends_a_stay_in_another_course(folder):
    commit(folder, events=[click(1, 10)])
    assert OneCourse(commit(folder, events=[click(2, 55, "y")]), "x", 99).all_events["gap"].tolist() == [45]


def test_each_column_keeps_its_last_known_value(folder):
    commit(folder, objects=[{"course": "x", "object": "1", "title": "Old", "tags": ["kept"]}])
    row = commit(folder, objects=[{"course": "x", "object": "1", "title": "New"}]).arrow("objects").to_pylist()[0]
    assert (row["title"], row["tags"]) == ("New", ["kept"])


def test_an_erased_learner_is_gone_and_stays_gone(folder):
    rows = {
        "events": [click(1, 10, learner="Ana Erased"), click(2, 20, learner="b")],
        "enrolments": [{"course": "x", "learner": who, "role": "student"} for who in ("Ana Erased", "b")],
        "outcomes": [{"course": "x", "learner": "Ana Erased", "passed": 1}],
        "answers": [{"learner": "Ana Erased", "source": "questionnaire", "input": 3}],
        "posts": [{"course": "x", "post": "1", "learner": "Ana Erased", "replied_to": "b", "time": 10}],
    }
    commit(folder, **rows).erase("Ana Erased")
    for store in (Store(folder), commit(folder, **rows)):
        assert not any(b"Ana Erased" in content for content in files_in(folder).values())
        assert store.frame("events")["learner"].tolist() == store.frame("posts")["replied_to"].tolist() == ["b"]


def test_after_an_erasure_in_one_course_a_learner_can_enrol_afresh(folder):
    commit(folder, events=[click(1, 10), click(2, 10, "y")]).erase("a", "x", until=50)
    enrolment = {"course": "x", "learner": "a", "role": "student", "start": 60}
    store = commit(folder, events=[click(1, 10), click(3, 70)], enrolments=[enrolment])
    assert sorted(store.frame("events")["id"]) == [2, 3]
    assert OneCourse(store, "x", 99).active == ["a"]


@pytest.mark.parametrize(("clicks", "files"), [(1, "small.sqlite"), (MOST_ROWS + 1, "*.parquet")])
def test_a_file_cut_short_is_noticed(folder, clicks, files):
    stored = commit(folder, events=[click(number, 10) for number in range(clicks)]).folder
    (file,) = stored.rglob(files)
    file.write_bytes(file.read_bytes()[:100])
    store = Store(stored)
    with pytest.raises(DamagedStoreError, match=file.name):
        store.bundle("x")
    assert "x" in store.drop_damaged() and not store.drop_damaged()


def test_small_tables_that_can_still_be_read_outlive_damage_to_their_file(tmp_path):
    small, contents = SmallTables(tmp_path), {f"table {number}": random.randbytes(3000) for number in range(60)}
    for name, content in contents.items():
        small.add(name, content)
    small.flush()
    with small.path.open("r+b") as file:
        file.seek(30 * 4096)
        file.write(bytes(4096))
    SmallTables(tmp_path).mend(contents)
    mended = SmallTables(tmp_path)
    assert 55 <= sum(mended.get(name) == content for name, content in contents.items()) < 60
    assert list(tmp_path.iterdir()) == [small.path]


@pytest.mark.parametrize("spoilt", [b"name TEXT", b"content BLOB", b"second"])
def test_a_changed_byte_in_the_names_of_small_tables_is_mended(tmp_path, spoilt):
    contents = {"first": b"1", "second": b"2"}

    def filled():
        small = SmallTables(tmp_path)
        for name, content in contents.items():
            small.add(name, content)
        small.keep_only(contents)
        small.flush()
        return small

    path = filled().path
    path.write_bytes(path.read_bytes().replace(spoilt, b"x" + spoilt[1:], 1))
    SmallTables(tmp_path).mend(contents)
    assert list(map(filled().get, contents)) == [b"1", b"2"]


def test_no_byte_of_an_erased_learner_stays_in_the_table_of_the_course_before(folder):
    people = {"x": "b", "y": "Ana Erased"}
    enrolments = [{"course": course, "learner": who, "role": "student"} for course, who in people.items()]
    commit(folder, enrolments=enrolments).erase("Ana Erased")
    (learners,) = decode(Store(folder).bundle("x")["enrolments"])["learner"].chunks
    assert learners.buffers()[-1].to_pybytes().rstrip(b"\0") == b"b"


def test_a_copy_left_by_a_killed_repair_is_removed(folder):
    store, left = commit(folder), SmallTables(folder / "tables" / "salvaged")
    left.add("name", b"rows")
    left.flush()
    assert not store.drop_damaged()
    assert not left.path.parent.exists()
