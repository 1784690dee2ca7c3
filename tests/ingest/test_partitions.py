import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studylens.ingest import partitions
from studylens.ingest.partitions import Partitions, in_time_order

LEARNERS = st.sampled_from("abcdefg")


@given(chunks=st.lists(st.lists(LEARNERS, max_size=12), max_size=5), in_hand=st.integers(1, 20))
def test_every_row_comes_back_once_in_order_and_with_all_others_of_its_key(tmp_path_factory, chunks, in_hand):
    held, given_rows = Partitions(tmp_path_factory.mktemp("partitions"), "learner"), []
    for chunk in chunks:
        numbers = range(len(given_rows), len(given_rows) + len(chunk))
        learners = pa.array(chunk, pa.string()).dictionary_encode()
        held.add(pa.table({"learner": learners, "row": pa.array(numbers, pa.int64())}))
        given_rows += zip(chunk, numbers, strict=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(partitions, "ROWS_IN_HAND", in_hand)
        parts = [list(zip(*part.to_pydict().values(), strict=True)) for part in held]
    keys = [{learner for learner, _ in part} for part in parts]
    assert sum(map(len, keys)) == len(set().union(*keys))
    assert all(len(part) <= in_hand or len(own) == 1 for part, own in zip(parts, keys, strict=True))
    assert sorted((row for part in parts for row in part), key=lambda row: row[0]) == sorted(given_rows)


NUMBERS = st.integers(0, 3) | st.integers(-(2**63), 2**63 - 1)


@given(st.lists(st.tuples(LEARNERS, st.integers(0, 3), NUMBERS, NUMBERS), min_size=1, max_size=12))
def test_time_order_is_by_time_order_and_id_within_each_key(rows):
    learners, *numbers = zip(*rows, strict=True)
    columns = [pa.array(learners).dictionary_encode(), *map(pa.array, numbers)]
    found = in_time_order(pa.table(columns, ["learner", "time", "order", "id"]), by="learner")
    expected = sorted(rows, key=lambda row: (learners.index(row[0]), row[1:]))
    assert list(zip(*found.to_pydict().values(), strict=True)) == expected
