"""CSV that a spreadsheet shows as it was written."""

import pandas as pd


def csv_text(rows: pd.DataFrame, *, header: bool = True) -> str:
    texts = {
        name: _never_a_formula(column.astype("str"))
        for name, column in rows.items()
        if not pd.api.types.is_numeric_dtype(column)
    }
    return rows.assign(**texts).to_csv(index=False, header=header, float_format="%.10g", lineterminator="\n")


def _never_a_formula(texts: pd.Series) -> pd.Series:
    is_one = texts.str.lstrip().str.startswith(("=", "+", "-", "@")) | texts.str.startswith(("\t", "\r"))
    return texts.mask(is_one, "'" + texts) if is_one.any() else texts
