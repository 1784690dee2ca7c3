"""Tables as plain arrays. A course's tables are small and many, and each step on a frame costs about a millisecond."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True, eq=False)
class Coded:
    """A column of texts or lists, as places in an array of `values`. The code -1 is unknown."""

    codes: np.ndarray
    values: pa.Array

    @classmethod
    def of(cls, column: pa.Array) -> Self:
        if pa.types.is_list(column.type):
            return cls(np.arange(len(column)), column)
        column = column.dictionary_encode()
        codes = column.indices.fill_null(-1) if column.null_count else column.indices
        return cls(codes.to_numpy(), column.dictionary)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, which: Any) -> "Coded":
        return Coded(self.codes[which], self.values)

    def take(self, places: np.ndarray) -> "Coded":
        """The place -1 gives an unknown value."""
        return Coded(np.append(self.codes, -1)[places], self.values)

    @property
    def known(self) -> np.ndarray:
        return self.codes >= 0

    def among(self, *texts: str) -> np.ndarray:
        return np.array([*(text in texts for text in self.values.to_pylist()), False]).take(self.codes)

    def places_in(self, other: "Coded") -> np.ndarray:
        """The first row of `other` that has each row's text, or -1."""
        if not len(self.values):
            return np.full(len(self), -1)
        places = pc.index_in(self.values, other.arrow).fill_null(-1).to_numpy()
        return np.append(places, -1).take(self.codes)

    @cached_property
    def arrow(self) -> pa.Array:
        return self.values.take(pa.array(self.codes, mask=self.codes < 0))

    def tolist(self) -> list[Any]:
        return self.arrow.to_pylist()


class Rows:
    """Named columns of one length. Numbers and flags are NumPy's, with NaN for unknown; the rest are `Coded`."""

    def __init__(self, columns: Mapping[str, Any]) -> None:
        self.columns = columns

    @classmethod
    def of(cls, table: pa.Table) -> Self:
        return cls({name: _column(table[name].combine_chunks()) for name in table.column_names})

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, name: str) -> Any:
        return self.columns[name]

    def where(self, which: np.ndarray | slice) -> "Rows":
        """By a mask, row numbers or a slice."""
        if isinstance(which, np.ndarray) and which.dtype == bool:
            if which.all():
                return self
            which = np.flatnonzero(which)
        return Rows({name: column[which] for name, column in self.columns.items()})

    def only(self, *names: str) -> "Rows":
        return Rows({name: self.columns[name] for name in names})

    def assign(self, **columns: Any) -> "Rows":
        return Rows({**self.columns, **columns})

    def records(self, *names: str) -> list[dict[str, Any]]:
        columns = (self.columns[name].tolist() for name in names)
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                name: cells.arrow.to_pandas() if isinstance(cells, Coded) else cells
                for name, cells in self.columns.items()
            }
        )

    def arrow(self) -> pa.Table:
        return pa.table(
            {name: cells.arrow if isinstance(cells, Coded) else cells for name, cells in self.columns.items()}
        )


def texts(*words: str | None) -> Coded:
    return Coded.of(pa.array(words, pa.string()))


def last_of_each(keys: np.ndarray) -> np.ndarray:
    """The place of each key's last occurrence, in the order of the keys."""
    order = keys.argsort(kind="stable")
    return order[np.diff(keys[order], append=np.inf) != 0]


def _column(column: pa.Array) -> np.ndarray | Coded:
    if not pa.types.is_primitive(column.type):
        return Coded.of(column)
    return (column.cast(pa.float64()) if column.type == pa.bool_() else column).to_numpy(zero_copy_only=False)
