"""Log rows are held as categorical columns, with "" for unknown, and reasoned about once per distinct combination."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals


def categorical(values: Sequence[str]) -> pd.Categorical:
    codes, texts = pd.factorize(np.array(values, dtype=object))
    return pd.Categorical.from_codes(codes, pd.Index(texts, dtype=object))


def joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: (union_categoricals if column.dtype == "category" else np.concatenate)([f[name] for f in frames])
            for name, column in frames[0].items()
        }
    )


def _combinations(rows: pd.DataFrame, names: str) -> tuple[np.ndarray, Iterator[tuple[Any, ...]]]:
    """Each row's group, and each group's values. Grouping by the codes spares pandas the categories not in use."""
    columns = [rows[name].array for name in names.split()]
    columns = [column if isinstance(column, pd.Categorical) else pd.Categorical(column) for column in columns]
    codes = pd.DataFrame(dict(enumerate(column.codes for column in columns)))
    groups = codes.groupby(list(codes), sort=False).ngroup().to_numpy()
    first = np.unique(groups, return_index=True)[1]
    return groups, zip(*(column.categories.take(column.codes[first]).tolist() for column in columns), strict=True)


def distinct(rows: pd.DataFrame, column: str) -> list[str]:
    return [value for (value,) in _combinations(rows, column)[1]]


def times_by(rows: pd.DataFrame, columns: str, which: str) -> dict[Any, int]:
    """The "min" or "max" time for each value of a column, or each combination of several."""
    groups, values = _combinations(rows, columns)
    times = rows["time"].groupby(groups).agg(which).tolist()
    return {key if len(key) > 1 else key[0]: time for key, time in zip(values, times, strict=True)}


def counted(rows: pd.DataFrame, columns: str) -> list[tuple[Any, ...]]:
    """Each combination of values in `columns`, followed by its number of rows; the rarest come first."""
    groups, values = _combinations(rows, columns)
    found = [(*combination, count) for combination, count in zip(values, np.bincount(groups).tolist(), strict=True)]
    return sorted(found, key=lambda row: (row[-1], row))


def derived(rows: pd.DataFrame, columns: str, rule: Callable[..., str]) -> pd.Categorical:
    groups, values = _combinations(rows, columns)
    return categorical([rule(*combination) for combination in values]).take(groups)


def replaced(rows: pd.DataFrame, column: str, changes: Mapping[str, str]) -> pd.Categorical:
    return derived(rows, column, lambda value: changes.get(str(value), value))


def where(rows: pd.DataFrame, columns: str, test: Callable[..., object]) -> np.ndarray:
    groups, values = _combinations(rows, columns)
    return np.array([bool(test(*combination)) for combination in values], dtype=bool)[groups]
