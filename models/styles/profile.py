"""One profile per learner and course, from the best evidence there is."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa

from studylens.models.names import DIMENSIONS, MAX_SCORE
from studylens.models.styles import rules
from studylens.models.styles.behaviour import Behaviour
from studylens.models.styles.detector import Detector
from studylens.models.styles.groups import similar_learners
from studylens.models.styles.names import (
    CORRECTION,
    COUNTS,
    FEATURES,
    NO_SOURCE,
    QUESTIONNAIRE,
    RULES,
    STAYS,
)

EVIDENCE_SHOWN = 3
_UNITS = ["events" if name in COUNTS else "time" if name in STAYS else "own" for name in FEATURES]


def modelled(behaviour: Behaviour) -> np.ndarray:
    """The rows and dimensions that a trained model learns from and speaks on. Elsewhere it would only guess."""
    return rules.hint_counts(behaviour.ranks) >= rules.MIN_HINTS


def answered(answers: pd.DataFrame, source: str, learners: pd.Series) -> np.ndarray:
    """The scores that each of `learners` gave, a column per dimension."""
    scores = answers[answers["source"] == source].set_index("learner")[list(DIMENSIONS)]
    return scores.reindex(learners).to_numpy(dtype=float)


def profiles(
    features: pd.DataFrame,
    behaviour: Behaviour,
    answers: pd.DataFrame,
    detector: Detector | None = None,
    *,
    private: Collection[str] = (),
    seed: int = 0,
) -> pd.DataFrame:
    """Five rows for each active student. Features in `private` may count, but are never given as evidence."""
    shape = (len(features), len(DIMENSIONS))
    score, confidence = np.full(shape, np.nan), np.full(shape, np.nan)
    source, tops = np.full(shape, NO_SOURCE, dtype=object), np.full((*shape, EVIDENCE_SHOWN), -1)
    at, seen = behaviour.rows, np.zeros(len(features), int)
    score[at], confidence[at], source[at], tops[at] = _detected(behaviour, detector, private)
    seen[at] = np.arange(len(at))
    columns = {"detectedscore": score, "detectedconfidence": confidence, "detectedsource": source}
    for own in (QUESTIONNAIRE, CORRECTION):
        theirs = answered(answers, own, features["learner"])
        given = ~np.isnan(theirs)
        score, confidence = np.where(given, theirs, score), np.where(given, 1.0, confidence)
        source = np.where(given, own, source)
    columns |= {"score": score, "confidence": confidence, "source": source}

    active = np.flatnonzero(features["active"].to_numpy(dtype=bool))
    cluster = np.full(len(features), np.nan)
    for members in features.iloc[active].groupby("course").indices.values():
        cluster[active[members]] = similar_learners(score[active[members]], seed)
    each = active.repeat(len(DIMENSIONS))
    rows = features[["course", "learner"]].iloc[each].reset_index(drop=True)
    return rows.assign(
        dimension=pd.array(DIMENSIONS, "str")[np.tile(np.arange(len(DIMENSIONS)), len(active))],
        **{name: cells[active].ravel() for name, cells in columns.items()},
        evidence=_evidence(seen[each], tops[active].reshape(-1, EVIDENCE_SHOWN), behaviour),
        cluster=cluster[each],
    )


def _detected(behaviour: Behaviour, detector: Detector | None, private: Collection[str]) -> tuple[np.ndarray, ...]:
    """Score, confidence, source and the columns of the evidence, from behaviour alone."""
    score, confidence = rules.rule_scores(behaviour.ranks), rules.evidence_levels(behaviour)
    source, tops = np.full(score.shape, RULES, dtype=object), np.empty((*score.shape, EVIDENCE_SHOWN), int)
    predicted, usable = detector.predict(behaviour.ranks) if detector else {}, modelled(behaviour)
    unusual = np.nan_to_num(behaviour.ranks - 0.5)
    # Among many ties a value can rank low and yet equal the median, which would explain nothing.
    unusual *= (unusual * (behaviour.values - behaviour.typical) > 0) & ~np.isin(FEATURES, list(private))
    hinting = unusual * np.abs(rules.terciles(behaviour.ranks))
    for column, dimension in enumerate(DIMENSIONS):
        pulls = hinting * rules.DIRECTIONS[:, column]
        if detector and dimension in predicted:
            rows = usable[:, column]
            p = predicted[dimension][rows]
            score[rows, column], confidence[rows, column] = MAX_SCORE * (2 * p - 1), np.maximum(p, 1 - p).clip(max=0.99)
            source[rows, column], pulls[rows] = (
                detector.source(dimension),
                unusual[rows] * detector.influence[dimension],
            )
        balanced = score[:, column] == 0  # then the pulls both ways are the reason
        support = pulls * np.nan_to_num(np.sign(score[:, [column]]))
        support[balanced] = np.abs(pulls[balanced])
        tops[:, column] = _strongest(support)
    unknown = np.isnan(score)
    confidence[unknown], source[unknown] = np.nan, NO_SOURCE
    return score.round(1) + 0.0, confidence.round(2), source, tops


def _strongest(support: np.ndarray) -> np.ndarray:
    """For each row, the columns of the behaviours that most support its score; -1 where there are no more."""
    rows, tops = np.arange(len(support)), []
    for _ in range(EVIDENCE_SHOWN):
        top = support.argmax(axis=1)
        tops.append(np.where(support[rows, top] > 0, top, -1))
        support[rows, top] = 0
    return np.column_stack(tops)


def _evidence(rows: np.ndarray, tops: np.ndarray, behaviour: Behaviour) -> pd.api.extensions.ExtensionArray:
    """Lists of dicts, held by Arrow since a site has millions."""
    shown = (tops >= 0).sum(axis=1)
    at = rows.repeat(shown), tops[tops >= 0]
    fields = {
        "key": pa.DictionaryArray.from_arrays(at[1], FEATURES),
        "value": behaviour.values[at].round(6),
        "typical": behaviour.typical[at].round(6),
        "unit": pa.array(_UNITS).dictionary_encode().take(at[1]),
    }
    reasons = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    return pd.arrays.ArrowExtensionArray(pa.ListArray.from_arrays(np.r_[0, shown.cumsum()], reasons))
