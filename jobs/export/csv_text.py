"""CSV that a spreadsheet shows as it was written."""

import pandas as pd

_STARTS_A_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def csv_text(rows: pd.DataFrame, *, header: bool = True) -> str:
    texts = {
        name: column.astype("str").str.replace(_STARTS_A_FORMULA, r"'\1", regex=True)
        for name, column in rows.items()
        if not pd.api.types.is_numeric_dtype(column)
    }
    return rows.assign(**texts).to_csv(index=False, header=header, float_format="%.10g", lineterminator="\n")
