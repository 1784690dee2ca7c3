"""Clicks held on disk, so that logs larger than memory can be read some learners at a time."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.files.clicks.click import SCHEMA
from studylens.ingest.files.clicks.sites import bare
from studylens.ingest.files.ids import digests, event_ids
from studylens.ingest.partitions import Partitions, codes
from studylens.ingest.tables import with_schema

_USUALLY = {"echo": False, "redirects": False, "may_recur": False, "sequence": 0}


class Spool:
    def __init__(self, scratch: Path) -> None:
        self._folder = Path(mkdtemp(dir=scratch))
        self._chunks: list[Path] = []
        self._count = 0
        self._spans: dict[int, tuple[float, float]] = {}

    def add(self, clicks: pa.Table) -> None:
        """Each file's clicks come together and in its order. Their `content` makes their ids."""
        rows = with_schema(clicks, SCHEMA).combine_chunks()
        for name, usual in _USUALLY.items():
            rows = _with(rows, name, rows[name].fill_null(usual))
        rows = rows.append_column("id", [digests(clicks["content"].combine_chunks())])
        rows = rows.append_column("line", [np.arange(len(rows)) + self._count])
        self._count += len(rows)
        for part, first, last in (
            rows["time"].to_pandas().groupby(codes(rows["part"])).agg(["first", "last"]).itertuples()
        ):
            self._spans[part] = self._spans.get(part, (first,))[0], last
        self._chunks.append(self._folder / f"{len(self._chunks)}.arrow")
        with pa.ipc.new_file(str(self._chunks[-1]), rows.schema) as file:
            file.write(rows)

    def by_learner(self, course: Callable[[str, int], str], learner: Callable[[str], str]) -> Iterator[pd.DataFrame]:
        """Frames with all the clicks of some learners, by learner and in time order.

        `course` and `learner` give the final ids, the first also by the file's number.
        """
        partitions = Partitions(self._folder, "namesakes")
        for path in self._chunks:
            with pa.OSFile(str(path)) as file:
                partitions.add(_renamed(pa.ipc.open_file(file).read_all(), course, learner))
            path.unlink()
        newest_first = [part for part, (first, last) in self._spans.items() if first > last]
        for rows in partitions:
            rows = _with(rows, "id", _ids(rows))
            keys = {name: rows[name] for name in ("time", "sequence", "part")}
            keys = {"learner": codes(rows["learner"]), **keys}
            keys["line"] = np.where(np.isin(rows["part"], newest_first), -1, 1) * codes(rows["line"])
            order = pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys])
            yield rows.drop_columns(["namesakes", "may_recur", "sequence", "line"]).take(order).to_pandas()


def _renamed(rows: pa.Table, course: Callable[[str, int], str], learner: Callable[[str], str]) -> pa.Table:
    courses, people = (rows[name].chunk(0).dictionary.to_pylist() for name in ("course", "learner"))
    places, pairs = pd.factorize(codes(rows["part"]).astype(np.int64) * len(courses) + codes(rows["course"]))
    ids = [course(courses[pair % len(courses)], pair // len(courses)) for pair in pairs]
    # Namesakes of two sites can have lines with the same content, which must be numbered together.
    namesakes = _coded(codes(rows["learner"]), [bare(id) if bare(id) != id else learner(id) for id in people])
    rows = _with(rows, "learner", _coded(codes(rows["learner"]), list(map(learner, people))))
    return _with(rows, "course", _coded(places, ids)).append_column("namesakes", namesakes)


def _ids(rows: pa.Table) -> np.ndarray:
    lines = rows.select(["id", "part", "may_recur"]).to_pandas()
    alike = lines[lines["may_recur"]].loc[lambda found: found["id"].duplicated(keep=False)]
    before = alike.groupby(["id", "part"]).cumcount().reindex(lines.index, fill_value=0)
    return event_ids(lines["id"].to_numpy(), before.to_numpy())


def _coded(places: np.ndarray, texts: list[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(places.astype(np.int32), pa.array(texts, pa.string()))


def _with(rows: pa.Table, name: str, column: pa.Array | pa.ChunkedArray | np.ndarray) -> pa.Table:
    return rows.set_column(rows.column_names.index(name), name, [column] if isinstance(column, np.ndarray) else column)
