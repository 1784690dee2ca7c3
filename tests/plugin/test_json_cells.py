import json
import math

import pandas as pd
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from studylens.plugin.results.json_cells import json_column

REASON = st.fixed_dictionaries(
    {"key": st.none() | st.text(), "value": st.none() | st.floats(), "count": st.none() | st.integers(-9, 9)}
)
KIND = pa.list_(pa.struct({"key": pa.string(), "value": pa.float64(), "count": pa.int64()}))


def known(reason):
    return {
        name: cell for name, cell in reason.items() if cell is not None and (name != "value" or math.isfinite(cell))
    }


@given(st.lists(st.none() | st.lists(REASON, max_size=3), max_size=5), st.integers(0, 2))
def test_arrow_cells_read_back_without_their_unknowns(cells, skipped):
    column = pd.Series(pd.arrays.ArrowExtensionArray(pa.array(cells, KIND)[skipped:]))
    found = [text and json.loads(text, parse_int=float) for text in json_column(column).to_pylist()]
    assert found == [cell and list(map(known, cell)) for cell in cells[skipped:]]
