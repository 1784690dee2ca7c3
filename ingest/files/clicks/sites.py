"""Keeps apart accounts, or courses, that have one id on two sites.

The first site to have an id keeps it as it is, so that grade sheets still match. On any other it becomes `42@site`. The
store remembers the site of each, and so an id means the same in every later run.
"""

from collections.abc import Callable

import pandas as pd
import pyarrow as pa

ON_SITE = "\x1f"
"""Between an id and its site, until they are settled."""


def bare(id: str) -> str:
    return id.partition(ON_SITE)[0]


class Sites:
    def __init__(self) -> None:
        self._seen = pa.schema({"course": pa.string(), "learner": pa.string(), "time": pa.float64()}).empty_table()
        self.stored_without_site: set[tuple[str, str]] = set()
        """The courses and learners that an earlier release, or another source, has enrolled."""

    def see(self, clicks: pa.Table) -> None:
        rows = pa.concat_tables([self._seen, clicks.select(self._seen.column_names)])
        first = rows.group_by(["course", "learner"], use_threads=False).aggregate([("time", "min")])
        self._seen = first.rename_columns({"time_min": "time"})

    def settle(self, column: str, read_stored: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """The `id` and `site` of each course or learner that was seen, by what the log calls it."""
        seen = self._seen.to_pandas()
        seen = seen[seen[column].str.contains(ON_SITE, regex=False)]
        if seen.empty:
            return pd.DataFrame({"id": [], "site": []}, dtype="str")
        stored = read_stored()
        if column == "learner":
            unplaced = stored[stored["site"].isna()]
            self.stored_without_site = set(zip(unplaced["course"], unplaced["learner"], strict=True))
        seen[["name", "site"]] = seen[column].str.partition(ON_SITE)[[0, 2]]
        seen["apart"] = seen["name"] + "@" + seen["site"]
        # An earlier release kept no sites. What it stored goes to the site that was there first, in the same course.
        places = [seen["course"].map(bare), seen["name"]]
        seen["is_new_here"] = ~pd.MultiIndex.from_arrays(places).isin(
            pd.MultiIndex.from_arrays([stored["course"], stored[column]])
        )
        size = seen.groupby("site")["learner"].transform("nunique")
        seen["smallness"] = -size.where(~seen["name"].isin(stored[column]), 0)
        claims = seen[(seen["site"] != "") & ~seen["apart"].isin(stored[column])]
        claims = claims.sort_values(["is_new_here", "smallness", "time", "site"])
        owners = pd.concat([stored.dropna(subset="site").set_index(column)["site"], claims.set_index("name")["site"]])
        owner = seen["name"].map(owners[~owners.index.duplicated()])
        seen["id"] = seen["name"].where((seen["site"] == "") | (seen["site"] == owner), seen["apart"])
        seen["site"] = seen["site"].where(seen["site"] != "")
        return seen.drop_duplicates(column).set_index(column)[["id", "site"]]
