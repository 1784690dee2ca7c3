import json
import math

import pandas as pd
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from studylens.plugin.results.as_json import json_column

REASON = st.fixed_dictionaries(
    {"key": st.none() | st.text(), "value": st.none() | st.floats(), "count": st.none() | st.integers(-9, 9)}
)
KIND = pa.list_(pa.struct({"key": pa.string(), "value": pa.float64(), "count": pa.int64()}))


def finite(reason):
    return reason | {"value": reason["value"] if math.isfinite(reason["value"] or 0) else None}


def read_back(cells, kind, skipped):
    column = pd.Series(pd.arrays.ArrowExtensionArray(pa.array(cells, kind)[skipped:]))
    return [text and json.loads(text) for text in json_column(column).to_pylist()]


@given(st.lists(st.none() | st.lists(REASON, max_size=3), max_size=5), st.integers(0, 2))
def test_lists_read_back_with_null_for_what_json_cannot_hold(cells, skipped):
    assert read_back(cells, KIND, skipped) == [cell and list(map(finite, cell)) for cell in cells[skipped:]]


@given(st.lists(st.none() | REASON, max_size=5), st.integers(0, 2))
def test_structs_read_back_in_order_without_their_unknowns(cells, skipped):
    fields = KIND.value_type.names
    known = [cell and [(name, v) for name in fields if (v := finite(cell)[name]) is not None] for cell in cells]
    found = read_back(cells, KIND.value_type, skipped)
    assert [None if cell is None else list(cell.items()) for cell in found] == known[skipped:]
