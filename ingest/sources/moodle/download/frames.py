"""Log rows are held as categorical columns, with "" for unknown, and reasoned about once per distinct combination."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from studylens.ingest.partitions import ROWS_IN_HAND


def categorical(values: Sequence[str] | np.ndarray | pa.Array) -> pd.Categorical:
    coded = (values if isinstance(values, pa.Array) else pa.array(values, pa.string())).dictionary_encode()
    texts = pd.Index(coded.dictionary.to_numpy(zero_copy_only=False), dtype=object)
    return pd.Categorical.from_codes(coded.indices.to_numpy(), texts, validate=False)


def as_arrow(column: pd.Categorical, unknown: str | None = "") -> pa.DictionaryArray:
    codes, used = pd.factorize(column.codes)
    texts = column.categories.take(used).to_numpy(object)
    places = pa.array(codes, pa.int32(), mask=(texts == unknown)[codes])
    return pa.DictionaryArray.from_arrays(places, pa.array(texts, pa.string()), safe=False)


def joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The frames are emptied, so that their rows are never held twice."""
    columns = {}
    for name in list(frames[0]):
        parts = [frame.pop(name) for frame in frames]
        columns[name] = (_end_to_end if parts[0].dtype == "category" else np.concatenate)(parts)
    return pd.DataFrame(columns, copy=False)


def _end_to_end(parts: Sequence[pd.Series]) -> pd.Categorical:
    """As `union_categoricals`, which refuses its own results, since it changes the type of their categories."""
    texts = categorical(np.concatenate([part.cat.categories.to_numpy(object) for part in parts]))
    starts = np.cumsum([0, *(len(part.cat.categories) for part in parts)])
    codes = [texts.codes[start:][part.array.codes] for start, part in zip(starts, parts, strict=False)]
    return pd.Categorical.from_codes(np.concatenate(codes), dtype=texts.dtype, validate=False)


def grouped(rows: pd.DataFrame, columns: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, as `groupby(columns, sort=False).ngroup()` gives it more slowly, and each group's first row."""
    key, size = np.zeros(len(rows), np.int64), 1
    for column in (rows[name].array for name in columns):
        codes, values = (column.codes, column.categories) if isinstance(column, pd.Categorical) else column.factorize()
        if size * len(values) >= 2**62:
            key, used = pd.factorize(key)
            size = len(used)
        key *= len(values)
        key += codes
        size *= len(values)
    groups = pd.factorize(key, size_hint=1024)[0]
    highest = np.maximum.accumulate(groups, out=key)
    return groups, np.flatnonzero(np.r_[True, highest[1:] > highest[:-1]][: len(groups)])


def _combinations(rows: pd.DataFrame, names: str) -> tuple[np.ndarray, Iterator[tuple[Any, ...]]]:
    groups, first = grouped(rows, names.split())
    return groups, zip(*(np.asarray(rows[name].array.take(first)).tolist() for name in names.split()), strict=True)


def distinct(rows: pd.DataFrame, column: str) -> list[str]:
    return [value for (value,) in _combinations(rows, column)[1]]


def times_by(deeds: pd.DataFrame, columns: str, which: str) -> dict[Any, int]:
    """The "first" or "last" time for each value of a column, or each combination of several."""
    groups, values = _combinations(deeds, columns)
    keys = [key if len(key) > 1 else key[0] for key in values]
    return dict(zip(keys, extreme(which, deeds[which].to_numpy(), groups, len(keys)).tolist(), strict=True))


def extreme(which: str, times: np.ndarray, groups: np.ndarray, size: int) -> np.ndarray:
    found = np.full(size, np.iinfo(np.int64).max if which == "first" else 0)
    for some in (slice(start, start + ROWS_IN_HAND) for start in range(0, len(times), ROWS_IN_HAND)):
        (np.minimum if which == "first" else np.maximum).at(found, groups[some], times[some])
    return found


def counted(deeds: pd.DataFrame, columns: str) -> list[tuple[Any, ...]]:
    """Each combination of values in `columns`, followed by its number of rows in the log; the rarest come first."""
    groups, values = _combinations(deeds, columns)
    counts = np.bincount(groups, deeds["count"]).astype(int).tolist()
    found = [(*combination, count) for combination, count in zip(values, counts, strict=True)]
    return sorted(found, key=lambda row: (row[-1], row))


def derived(rows: pd.DataFrame, columns: str, rule: Callable[..., str]) -> pd.Categorical:
    groups, values = _combinations(rows, columns)
    return categorical([rule(*combination) for combination in values]).take(groups)


def replaced(rows: pd.DataFrame, column: str, changes: Mapping[str, str]) -> pd.Categorical:
    return derived(rows, column, lambda value: changes.get(str(value), value))


def where(rows: pd.DataFrame, columns: str, test: Callable[..., object]) -> np.ndarray:
    groups, values = _combinations(rows, columns)
    return np.array([bool(test(*combination)) for combination in values], dtype=bool)[groups]
