"""Examples for `evaluate styles`: a workspace's own, or those of any table of features and labels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.ingest.errors import InputError
from studylens.ingest.features.styles.navigation import Routes
from studylens.ingest.features.styles.usage import Usage
from studylens.ingest.files.plain_table import read_table
from studylens.ingest.questionnaire import ITEMS
from studylens.jobs.pipeline.cache import describe_all
from studylens.jobs.pipeline.context import Run
from studylens.jobs.pipeline.steps.styles.extract import choices_in
from studylens.jobs.pipeline.steps.styles.seen import SiteHabits
from studylens.jobs.pipeline.steps.styles.training_set import gather
from studylens.jobs.pipeline.steps.suggest.objects import object_records
from studylens.jobs.pipeline.workers import parts_of
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import Workspace
from studylens.models.names import DIMENSIONS, POLES
from studylens.models.styles.checks import check_rows, check_scores
from studylens.models.styles.examples import Examples, poles
from studylens.models.styles.metrics import Row, questionnaire_rows
from studylens.models.styles.names import INPUTS
from studylens.plugin.results.database import Results

_LEARNER_NAMES = ("learner", "learner_id", "student", "student_id", "studentid", "user", "user_id", "userid")
_SUMMARY_ROWS = ("total", "totals", "sum", "mean", "average")
_NOT_FEATURES = (*_LEARNER_NAMES, "id", "index", "course", "course_id", "courseid")


@dataclass(frozen=True)
class Source:
    name: str
    examples: Examples
    features: list[str]
    poles: dict[str, tuple[str, str]]
    """What each target's 0 and 1 stand for."""
    reliability: list[Row]
    checks: list[Row]
    """Of the rules, which only logs can give."""


@contextmanager
def last_run(settings: Settings, progress: Callable[[str], None] = lambda _: None) -> Iterator[Run]:
    """The site as the last run saw it, with other runs kept out."""
    workspace = Workspace.open(settings.workspace)
    with workspace.locked():
        courses, store = Results.workspace(workspace.results_path).frame("course"), workspace.store()
        as_of = int(courses["asof"].max()) if len(courses) else 0
        own = {course: int(time) for course, time in zip(courses["course"], courses["asof"], strict=True)}
        times = dict.fromkeys(store.course_ids(), as_of) | own
        extracts = describe_all(store, workspace.cache_dir, times, settings, progress)[0] if as_of else None
        if not (extracts and extracts.courses):
            raise InputError(f"{workspace.path}: no course has results yet; start with `studylens run`")
        yield Run(settings, workspace, store, as_of, as_of, extracts, earlier={c: (t, t) for c, t in own.items()})


def from_workspace(settings: Settings, progress: Callable[[str], None]) -> Source:
    with last_run(settings, progress) as run:
        answers = run.answers()
        examples = gather(run, SiteHabits(run.extracts), answers, keep=False).examples
        progress("Checking the rules against shuffled clicks")
        parts = parts_of(run.store, run.extracts.courses)
        scores = pd.concat(_check_scores(run, part) for part in parts)
    reliability = list(questionnaire_rows(answers, ITEMS))
    return Source(str(settings.workspace), examples, list(INPUTS), POLES, reliability, list(check_rows(scores)))


def _check_scores(run: Run, part: list[str]) -> pd.DataFrame:
    times = run.as_of_in(pd.Series(part)).tolist()
    courses = Courses.from_store(run.store, part, times, run.settings.visit_gap * 60).taking_part_in("styles")
    choices = choices_in(Routes(Usage(courses)), object_records(courses))
    return check_scores(choices.by_day(), choices.dealt_again(run.settings.seed)).rename(dict(enumerate(part)), level=0)


def from_table(path: Path, labels: list[str], learner: str | None, ignored: list[str]) -> Source:
    """Every other column of numbers is a feature, ids apart. Rows without labels go into pre-training."""
    table = read_table(path)
    table = table[~table.iloc[:, 0].astype("str").str.casefold().isin(_SUMMARY_ROWS)]
    by_key = {_key(name): name for name in table}

    def column(name: str) -> str:
        if name not in table and _key(name) not in by_key:
            raise InputError(f"{path}: there is no column {name!r}; it has {', '.join(map(repr, table.columns[:30]))}")
        return name if name in table else by_key[_key(name)]

    targets = list(dict.fromkeys(map(column, labels or [name for name in DIMENSIONS if name in by_key])))
    if not targets:
        raise InputError(f"{path}: name the columns that hold the styles with --labels COL,...")
    owner = column(learner) if learner else next((by_key[name] for name in _LEARNER_NAMES if name in by_key), None)
    others = {*targets, owner, *map(column, ignored)}
    offered = [name for name in table if name not in others and _key(name) not in (*_NOT_FEATURES, *DIMENSIONS)]
    # Sorted, so that the order of the columns does not change the seeded results.
    features = sorted((name for name in offered if _is_feature(path, table[name])), key=_key)
    if not features:
        raise InputError(f"{path}: there is no column of numbers beside the labels")
    table = table.dropna(how="all", subset=features)
    learners = pd.factorize(table[owner])[0] if owner else np.full(len(table), -1)
    learners = np.where(learners < 0, learners.max() + 1 + np.arange(len(table)), learners)
    Y, sides = zip(*(_labels(path, table[name]) for name in targets), strict=True)
    names = tuple(name.lower() if _key(name) in DIMENSIONS else name for name in targets)
    examples = Examples(table[features].to_numpy(dtype=float), np.column_stack(Y), learners, names)
    return Source(path.name, examples, features, dict(zip(names, sides, strict=True)), [], [])


def _key(name: str) -> str:
    return "_".join(name.casefold().split())


def _is_feature(path: Path, column: pd.Series) -> bool:
    """Columns of text are passed over, but a column of numbers with a slip in it is not."""
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    usable = numbers.abs() < 1e100
    if usable.sum() <= column.count() / 2:
        return False
    if len(slips := column[column.notna() & ~usable]):
        raise InputError(f"{path}: column {column.name!r} holds {str(slips.iloc[0])[:40]!r} among its numbers")
    return True


def _labels(path: Path, column: pd.Series) -> tuple[np.ndarray, tuple[str, str]]:
    """Scores by their sign; else two values, of which the later in order is the positive one."""
    if not pd.api.types.is_numeric_dtype(column):
        column = column.str.casefold()
    elif (column < 0).any() and (column > 0).any():
        return poles(column.to_numpy(dtype=float)), POLES.get(_key(column.name), ("below 0", "above 0"))
    values = sorted(column.dropna().unique().tolist())
    values = next((list(pair) for pair in POLES.values() if set(pair) == set(values)), values)
    if len(values) != 2:
        raise InputError(
            f"{path}: column {column.name!r} has {len(values)} different values; a label needs two, "
            "or scores below and above 0"
        )
    low, high = (value if isinstance(value, str) else f"{value:g}" for value in values)
    return column.map({values[0]: 0.0, values[1]: 1.0}).to_numpy(dtype=float), (low, high)
