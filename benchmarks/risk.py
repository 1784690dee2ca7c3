"""The early warning on OULAD's terms that it has not seen: `python benchmarks/risk.py oulad.zip [NAME ...]`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from studylens.jobs.evaluate.risk.terms import Finished, finished_terms, training_rows
from studylens.jobs.evaluate.scratch import ingested
from studylens.jobs.settings import Settings
from studylens.models.risk.metrics import auc
from studylens.models.risk.predictor import RiskPredictor
from studylens.models.risk.starter import shipped_weights, starter_scores

DAYS = (13, 27, 55)
LONG_AFTER = 2_000_000_000
Tables = dict[str, pd.DataFrame]
_COURSE = ["code_module", "code_presentation"]


@contextmanager
def terms_of(tables: Tables, days: tuple[int, ...] = DAYS) -> Iterator[list[Finished]]:
    with TemporaryDirectory() as folder:
        for name, rows in tables.items():
            rows.to_csv(Path(folder, f"{name}.csv"), index=False)
        with ingested([Path(folder)], Settings()) as store:
            yield finished_terms(store, LONG_AFTER, days, None, lambda _: None)


def trained(terms: list[Finished], chosen: Callable[[str], bool]) -> RiskPredictor:
    return RiskPredictor().fit(training_rows([term for term in terms if chosen(term.entry.course)]))


def scored(model: RiskPredictor, terms: list[Finished], part: str) -> pd.DataFrame:
    rows = pd.concat([term.snapshots for term in terms if part in term.entry.course], ignore_index=True)
    return rows.assign(chance=model.probability(rows), starter=starter_scores(rows, shipped_weights())).dropna(
        subset="failed"
    )


def figures(rows: pd.DataFrame) -> pd.Series:
    found = {
        name: auc(rows["failed"], score) for name, score in (("auc", rows["chance"]), ("starter", rows["starter"]))
    }
    gain = found["auc"] - auc(rows["failed"], -rows["active_days"])
    return pd.Series(found | {"gain": gain, "predicted": rows["chance"].mean(), "failed": rows["failed"].mean()})


def left_out(tables: Tables) -> None:
    """Each presentation, and then each module, is left out in turn. `worst` is a course's gain over active days."""
    courses = tables["courses"]
    with terms_of(tables) as terms:
        for part in [*sorted(set(courses["code_presentation"])), *sorted(set(courses["code_module"]))]:
            rows = scored(trained(terms, lambda course, part=part: part not in course), terms, part)
            worst = rows.groupby(["day", "term"]).apply(figures).groupby("day")["gain"].min()
            print(
                part, rows.groupby("day").apply(figures).assign(worst=worst).round(3).to_string(), sep="\n", flush=True
            )


def with_piece(tables: Tables, weight: float, share: float, graded: bool) -> Tables:
    """Each course gains a piece of work, due on day 10, that a random share of its students hand in."""
    pieces = tables["courses"][_COURSE].assign(assessment_type="CMA", date=10, weight=weight)
    pieces["id_assessment"] = 900_000 + np.arange(len(pieces))
    done = tables["studentInfo"].merge(pieces, on=_COURSE).sample(frac=share, random_state=0)
    score = np.random.default_rng(0).integers(101, size=len(done)) if graded else 100
    done = done[["id_assessment", "id_student"]].assign(date_submitted=8, is_banked=0, score=score)
    return tables | {
        name: pd.concat([tables[name], rows]) for name, rows in (("assessments", pieces), ("studentAssessment", done))
    }


def with_break(tables: Tables) -> Tables:
    """Everything from day 10 on happens two weeks later."""
    dated = {"studentVle": "date", "assessments": "date", "studentAssessment": "date_submitted"}
    dated |= {"studentRegistration": "date_unregistration", "courses": "module_presentation_length"}
    days = {name: pd.to_numeric(tables[name][column], errors="coerce") for name, column in dated.items()}
    return tables | {name: tables[name].assign(**{dated[name]: day + 14 * (day >= 10)}) for name, day in days.items()}


def changed(tables: Tables) -> None:
    """Trained on 2013. How far a change to the courses of 2014B moves the figures of the course that it moves most."""
    with terms_of(tables) as terms:
        model = trained(terms, lambda course: "2013" in course)
    latest = {
        name: rows.query("code_presentation == '2014B'") if _COURSE[1] in rows else rows
        for name, rows in tables.items()
    }
    with terms_of(latest) as terms:
        usual = scored(model, terms, "").groupby(["day", "term"]).apply(figures)
    changes = {
        "a tick-box of weight 0": (with_piece(latest, 0, 0.8, False), 0),
        "an optional quiz": (with_piece(latest, 2, 0.2, True), 0),
        "a break of two weeks": (with_break(latest), 14),
    }
    for name, (other, later) in changes.items():
        with terms_of(other, tuple(day + later for day in DAYS)) as terms:
            rows = scored(model, terms, "")
        moves = rows.assign(day=rows["day"] - later).groupby(["day", "term"]).apply(figures) - usual
        print(name, moves[["auc", "starter", "predicted"]].abs().groupby("day").max().round(3).to_string(), sep="\n")


def as_live(tables: Tables) -> None:
    """2014B by a model of 2013B alone, the only presentation that had ended by then."""
    with terms_of(tables) as terms:
        print(
            scored(trained(terms, lambda course: "2013B" in course), terms, "2014B")
            .groupby("day")
            .apply(figures)
            .round(3)
        )


BENCHMARKS = {each.__name__: each for each in (left_out, changed, as_live)}

if __name__ == "__main__":
    with ZipFile(sys.argv[1]) as archive, threadpool_limits(1):
        oulad = {
            Path(name).stem: pd.read_csv(archive.open(name)) for name in archive.namelist() if name.endswith(".csv")
        }
        for chosen in sys.argv[2:] or BENCHMARKS:
            print(f"\n{chosen}: {BENCHMARKS[chosen].__doc__}", flush=True)
            BENCHMARKS[chosen](oulad)
