"""Lists and dicts as JSON, which is strict since PHP reads no NaN."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import to_json

TEXT = pa.large_string()


def json_text(value: Any) -> str:
    if isinstance(value, set | frozenset):
        value = sorted(value)
    return to_json(value, inf_nan_mode="null", fallback=lambda item: None if item is pd.NA else item.tolist()).decode()


def json_column(cells: pd.Series) -> pa.Array:
    """Text is taken to be JSON already. A column that Arrow holds is written out whole, which is far quicker."""
    if isinstance(cells.dtype, pd.StringDtype):
        return pa.array(cells, TEXT)
    if isinstance(cells.dtype, pd.ArrowDtype):
        return _from_arrow(pa.chunked_array(pa.array(cells)).combine_chunks())
    pairs = zip(cells.tolist(), cells.notna().tolist(), strict=True)
    return pa.array([json_text(cell) if known else None for cell, known in pairs], TEXT)


def joined(*parts: pa.Array | str, between: str = "") -> pa.Array:
    """Row by row. A row with an unknown part is unknown."""
    return pc.binary_join_element_wise(
        *(pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, between))
    )


def _from_arrow(values: pa.Array) -> pa.Array:
    """A struct's unknown fields are left out."""
    if pa.types.is_struct(values.type):
        names = (f",{json_text(field.name)}:" for field in values.type)
        members = (joined(name, _from_arrow(part)) for name, part in zip(names, values.flatten(), strict=True))
        inside = pc.binary_replace_slice(joined(*(part.fill_null("") for part in members)), 0, 1, "")
        return pc.if_else(values.is_valid(), joined("{", inside, "}"), None)
    if pa.types.is_list(values.type):
        ends = np.r_[0, values.value_lengths().fill_null(0).to_numpy().cumsum()]
        items = pa.ListArray.from_arrays(ends, _from_arrow(values.flatten()).fill_null("null"), mask=values.is_null())
        return joined("[", pc.binary_join(items, pa.scalar(",", TEXT)), "]")
    if pa.types.is_floating(values.type):
        return pc.if_else(pc.is_finite(values), values, None).cast(TEXT)
    if pa.types.is_integer(values.type):
        return values.cast(TEXT)
    values = values.dictionary_encode()
    return pa.array(map(json_text, values.dictionary.to_pylist()), TEXT).take(values.indices)
