"""The paper's experiment and the grade interval, on a plain table with a row per student."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from studylens.ingest.errors import InputError
from studylens.ingest.files.plain_table import read_table
from studylens.jobs.evaluate.risk import figures
from studylens.jobs.evaluate.risk.findings import Findings
from studylens.jobs.settings import Settings
from studylens.models.risk.grade import cross_validated, interval_scores
from studylens.models.risk.paper import can_split, paper_experiment, random_test_rows

_NOTES = {".md", ".html", ".pdf", ".names"}
_TABLES = {".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods"}
_MOST_BYTES = 20 * 2**20
_FEWEST_ROWS = 30
_MOST_CATEGORIES = 12
_SCALES = (1, 4, 5, 10, 20, 30, 100)
_GRADE_NAMES = ("g3", "final grade", "final mark", "final", "overall", "course total", "total", "grade", "mark")
_ID = re.compile(r"(.* )?(id|name|email|username)( number)?|(student|user|learner)(id)?")
_PERSONAL = re.compile(
    r"\b(sex|gender|age|birth|dob|race|ethnic\w*|national\w*|religio\w*|disab\w*|health|income|imd|deprivation|region"
    r"|address|postcode|school|famil\w*|parent\w*|mother\w*|father\w*|marital|guardian"
    # The UCI Student Performance tables' own names for home and private life.
    r"|famsize|famsup|famrel|pstatus|[mf]edu|[mf]job|nursery|internet|traveltime|romantic|[dw]alc|paid)\b"
)


def plain_tables(paths: Sequence[Path]) -> dict[Path, pd.DataFrame]:
    """The tables at `paths`, or none if there is anything else. A log has fewer than three columns of numbers."""
    found = (sorted(path.rglob("[!.]*")) if path.is_dir() else [path] for path in paths)
    files = [file for group in found for file in group if file.is_file() and file.suffix.lower() not in _NOTES]
    suffixes = {Path(file.name.lower().removesuffix(".gz")).suffix for file in files}
    if not suffixes <= _TABLES or any(file.stat().st_size > _MOST_BYTES for file in files):
        return {}
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"{missing[0]}: there is no such file or folder")
    tables = {}
    for file in files:
        try:
            tables[file] = read_table(file)
        except InputError:
            if len(files) == 1:
                raise
            return {}
        if tables[file].select_dtypes("number").shape[1] < 3:
            return {}
    return tables


def evaluate_table(
    path: Path, table: pd.DataFrame, settings: Settings, ignore: Collection[str], findings: Findings, named: bool
) -> None:
    """With `named`, the file's name goes into each row's target."""
    column = _grade_column(path, table, settings.grade_column)
    table = table.dropna(subset=column).reset_index(drop=True)
    grades = table.pop(column)
    scale = next((scale for scale in _SCALES if grades.max() <= scale), grades.max())
    pass_mark = settings.pass_share * scale if settings.pass_mark is None else settings.pass_mark
    failed = (grades < pass_mark).to_numpy(int)
    if len(table) < _FEWEST_ROWS or not can_split(failed):
        raise InputError(
            f"{path}: needs {_FEWEST_ROWS} students, with 5 on each side of the pass mark of {pass_mark:g} "
            f"(see --pass-mark); it has {len(table)}, of whom {failed.sum()} are below it"
        )
    if grades.min() < 0:
        raise InputError(f"{path}: column {column!r} has grades below 0")
    X, left_out = _features(path, table, ignore)
    experiment = paper_experiment(X, failed, random_test_rows(failed, settings.seed), settings.seed)
    if experiment is None:
        raise InputError(f"{path}: no column is left that could predict {column!r}")

    target = f"{path.stem} {column}" if named else column
    findings.report.heading(path.name)
    findings.say(
        f"{path.name}: {len(X):,} students, of whom {failed.sum():,} have {column} below {pass_mark:g} out of "
        f"{scale:g}. Classifiers are trained on 70% and tested on 30%; the grade interval is cross-validated."
    )
    if left_out:
        findings.say(f"Left out, as personal or as labels: {', '.join(left_out)}.")
    for model, scores in experiment.scores.iterrows():
        findings.add(model, target, scores.to_dict(), experiment.tested)
    figures.add_experiment(findings.report, experiment)
    percent = 100 * grades / scale
    intervals = cross_validated(X.to_numpy(float), percent.to_numpy(), settings.seed)
    scores = interval_scores(percent.to_numpy(), intervals)
    findings.add("interval", target, scores, len(X))
    caption = "The 90% interval covers {coverage:.1%} of grades, and is {width:.0f} percentage points wide on average."
    findings.report.figure(figures.intervals(percent, intervals), caption.format(**scores))


def _grade_column(path: Path, table: pd.DataFrame, named: str | None) -> str:
    columns = {_words(name): name for name in table}
    column = next((columns[name] for name in ([_words(named)] if named else _GRADE_NAMES) if name in columns), None)
    if column is None:
        lack = f"has no column {named!r}" if named else "has no column that is clearly the final grade"
        raise InputError(f"{path}: {lack}; give --grade-column one of {', '.join(table.select_dtypes('number'))}")
    if not pd.api.types.is_numeric_dtype(table[column]):
        raise InputError(f"{path}: column {column!r} holds something other than numbers")
    return column


def _features(path: Path, table: pd.DataFrame, ignore: Collection[str]) -> tuple[pd.DataFrame, list[str]]:
    """Words are numbered in alphabetical order, as the paper maps them straight to numbers."""
    if strays := set(map(_words, ignore)) - set(map(_words, table)):
        raise InputError(f"{path}: has no column {min(strays)!r} to ignore")
    features, left_out = {}, []
    for name, cells in table.items():
        key, numeric = _words(name), pd.api.types.is_numeric_dtype(cells)
        if key in map(_words, ignore):
            continue
        if _PERSONAL.search(key) or _ID.fullmatch(key) or not (numeric or cells.nunique() <= _MOST_CATEGORIES):
            left_out.append(name)
        elif numeric:
            features[name] = cells.astype(float).where(cells.abs() < 1e30)
        else:
            features[name] = cells.str.casefold().rank(method="dense")
    return pd.DataFrame(features, index=table.index), left_out


def _words(name: str) -> str:
    """A column's name as lower-case words: `AgeBand` and `age_band` are both "age band"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()
