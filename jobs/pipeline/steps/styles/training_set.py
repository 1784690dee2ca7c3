"""A run's features and questionnaires, and the rows archived from earlier terms, as examples to learn from."""

import hashlib
import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from studylens.jobs.pipeline.context import Run
from studylens.jobs.pipeline.steps.styles.seen import SiteHabits
from studylens.jobs.workspace.style_archive import TERM_KEY, carry_over, replaced
from studylens.models.names import DIMENSIONS
from studylens.models.styles.examples import Examples, poles
from studylens.models.styles.names import INPUTS, LEANS, QUESTIONNAIRE
from studylens.models.styles.profile import Seen, answered

_SIZES = [f"{dimension}_size" for dimension in DIMENSIONS]
BUCKETS = 16
MOST_UNLABELLED = 40_000
"""A larger site pre-trains on a sample of about this many enrolments, beside all its labelled ones."""


@dataclass(frozen=True)
class TrainingSet:
    examples: Examples
    tags: dict[str, int]
    """How many labelled rows have each tag: enough to tell how much the labels have changed."""
    events: float
    """In the courses that have labelled rows."""
    digest: str
    """Of all the rows, since the networks also learn from those without labels."""


def gather(run: Run, habits: SiteHabits, answers: pd.DataFrame, *, keep: bool) -> TrainingSet:
    """Only questionnaires are labels: a correction answers what the panel showed, so it is no independent test."""
    courses, chance = run.extracts.frame("course"), np.random.default_rng(run.settings.seed)
    share = MOST_UNLABELLED / max(courses["students"].sum(), 1)
    parts = [_rows(habits.seen(part), answers, share, chance) for part in run.extracts.parts]
    rows, events = (pd.concat(pieces) for pieces in zip(*parts, strict=True))
    totals = _course_totals(courses, events)
    about = rows[["course", "learner"]].merge(totals.drop(columns="running"), on="course", how="left")
    about["asof"] = run.as_of_in(about["course"])
    rows = about.join(rows.drop(columns=["course", "learner"]).reset_index(drop=True))
    rows = rows[~(rows["ended"] < run.kept_from)]

    archived = carry_over(run, rows[rows["tag"].notna()].drop(columns=["learner", *_SIZES]), totals, keep=keep)
    rows = pd.concat([rows[~replaced(rows, archived)], archived], ignore_index=True)
    # An archived row may be that of anyone with its tag, so all of them count as one learner and share a fold.
    shared = rows["tag"].isin(archived["tag"])
    learners = pd.factorize(("learner " + rows["learner"].astype("str")).where(~shared, rows["tag"]))[0]
    X, Y, leans, sizes = (rows[list(names)].to_numpy(dtype=float) for names in (INPUTS, DIMENSIONS, LEANS, _SIZES))

    labelled = rows[rows["tag"].notna()]
    content = rows[[*DIMENSIONS, *INPUTS]].fillna(-1).assign(tag=rows["tag"])
    hashes = pd.util.hash_pandas_object(content, index=False)
    return TrainingSet(
        Examples(X, Y, learners, DIMENSIONS, leans, sizes),
        labelled["tag"].value_counts().to_dict(),
        float(labelled.drop_duplicates(TERM_KEY)["course_events"].sum()),
        hashlib.sha256(np.sort(hashes.to_numpy()).tobytes()).hexdigest(),
    )


def _rows(
    seen: Seen, answers: pd.DataFrame, share: float, chance: np.random.Generator
) -> tuple[pd.DataFrame, pd.Series]:
    """The labelled rows and a `share` of the others; and each course's events."""
    features, at = seen.features, seen.behaviour.rows
    who, usable = features[["course", "learner"]].iloc[at].reset_index(drop=True), seen.has_choice[at]
    scores = answered(answers, QUESTIONNAIRE, who["learner"])
    labels = pd.DataFrame(np.where(usable, poles(scores), np.nan), columns=list(DIMENSIONS))
    sizes = pd.DataFrame(np.abs(scores), columns=_SIZES)
    has_label = labels.notna().any(axis=1)
    tags = pd.Series(_tags(who["learner"][has_label], scores[has_label]), labels.index[has_label], "str")
    rows = pd.concat([who.assign(tag=tags), labels, sizes, pd.DataFrame(seen.inputs, columns=list(INPUTS))], axis=1)
    chosen = has_label | (usable.any(axis=1) & (chance.random(len(rows)) < share))
    return rows[chosen], features.groupby("course")["events"].sum()


def _course_totals(courses: pd.DataFrame, events: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "course": courses["course"].astype("str"),
            "reset": courses["timereset"].astype(float).fillna(0),
            "running": courses["state"] == "running",
            "ended": courses["timeend"].astype(float).where(courses["state"] == "finished"),
            "withheld": courses["withheld"].astype(float),
            "course_events": events.reindex(courses["course"]).fillna(0).to_numpy(dtype=float),
        }
    )


def _tags(learners: pd.Series, scores: np.ndarray) -> list[str]:
    """A learner's type and one of a few buckets, such as "01-10/7", which is the same in all their courses.

    The bucket depends on their exact scores, so once those are erased it cannot be worked out from an id.
    """
    types = np.select([scores > 0, scores < 0], ["1", "0"], "-").tolist()
    return [
        f"{''.join(bits)}/{zlib.crc32(f'{learner}{theirs}'.encode()) % BUCKETS}"
        for learner, bits, theirs in zip(learners.tolist(), types, scores.tolist(), strict=True)
    ]
