"""The options and output that the `evaluate` commands share."""

from collections.abc import Collection
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from studylens.models.names import EVALUATION_COLUMNS

if TYPE_CHECKING:
    import pandas as pd


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"


FormatOption = Annotated[Format, Option("--format", case_sensitive=False, help="csv prints every row of `evaluations`")]
ReportOption = Annotated[Path | None, Option("--report", metavar="FILE", help="Where to write the HTML report")]


def print_evaluations(rows: "pd.DataFrame", format: Format, metrics: Collection[str] | None = None) -> None:
    """Print every row as CSV, or a table with a line per target and model, and a column for each of `metrics`.

    The table shows rows named `METRIC_low` and `METRIC_high` as an interval beside their metric.
    """
    if format == Format.CSV:
        from studylens.jobs.export.csv_text import csv_text

        print(csv_text(rows[EVALUATION_COLUMNS].astype({"value": float, "n": "Int64"})), end="")
    else:
        print(_as_table(rows, metrics))


def _as_table(rows: "pd.DataFrame", metrics: Collection[str] | None) -> str:
    present = [name for name in rows["metric"].unique() if not name.endswith(("_low", "_high"))]
    metrics = [name for name in metrics or present if name in present]
    lines = [["target", "model", "n", *metrics]]
    for (target, model), group in rows.groupby(["target", "model"], sort=False):
        values = group.dropna(subset="value").set_index("metric")["value"].to_dict()
        if any(cells := [_cell(values, metric) for metric in metrics]):
            sizes = group.loc[group["metric"].isin(metrics), "n"].dropna()
            lines.append([str(target), str(model), f"{int(sizes.max()):,}" if len(sizes) else "", *cells])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _cell(values: dict[str, float], metric: str) -> str:
    if metric not in values:
        return ""
    digits = 3 if abs(values[metric]) < 10 else 1
    value, low, high = (values.get(metric + end) for end in ("", "_low", "_high"))
    return f"{value:.{digits}f}" + ("" if low is None or high is None else f" ({low:.{digits}f}, {high:.{digits}f})")
