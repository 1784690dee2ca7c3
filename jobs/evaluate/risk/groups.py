"""A file that says which groups learners are in, for comparing error rates. It is never stored."""

import re
from pathlib import Path

import pandas as pd

from studylens.ingest.errors import InputError
from studylens.ingest.files.plain_table import read_table

_IDS = {
    "learner": ("learner", "learnerid", "student", "studentid", "idstudent", "user", "userid", "id"),
    "course": ("course", "courseid"),
}


def id_keys(ids: pd.Series) -> pd.Series:
    """Spreadsheets drop leading zeros, and people change letter case."""
    return ids.astype("str").str.casefold().str.lstrip("0")


def read_groups(path: Path) -> pd.DataFrame:
    """The `id_keys` of `learner` and perhaps `course`, and a column of text for each trait."""
    table = read_table(path).convert_dtypes().astype("str")
    by_key = {re.sub(r"[\W_]", "", name.casefold()): name for name in table}
    ids = {
        found: role for role, keys in _IDS.items() if (found := next((by_key[k] for k in keys if k in by_key), None))
    }
    if "learner" not in ids.values() or len(table.columns) == len(ids):
        raise InputError(
            f"{path}: it needs a column `learner`, with ids as `studylens export` shows them, and one for each trait"
        )
    table = table.rename(columns=ids).dropna(subset=list(ids.values()))
    table[list(ids.values())] = table[list(ids.values())].apply(id_keys)
    for trait in table.columns.drop(list(ids.values())):
        spelling = table[trait].str.strip()
        table[trait] = spelling.groupby(spelling.str.casefold()).transform("first")
    table = table.drop_duplicates()
    if len(twice := table[table.duplicated(list(ids.values()))]):
        raise InputError(f"{path}: learner {twice['learner'].iloc[0]} has two rows that differ")
    return table
