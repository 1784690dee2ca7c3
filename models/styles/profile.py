"""One profile per learner and course, from the best evidence there is."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from studylens.models.names import DIMENSIONS, POLES
from studylens.models.styles.behaviour import Behaviour
from studylens.models.styles.groups import similar_learners
from studylens.models.styles.names import (
    BLEND,
    CORRECTION,
    COUNTS,
    FEATURES,
    NO_SOURCE,
    QUESTIONNAIRE,
    RULES,
    STAYS,
    STRENGTHS,
)
from studylens.models.styles.rules import Habits

if TYPE_CHECKING:
    from studylens.models.styles.detector import Detector

EVIDENCE_SHOWN = 3
_KEYS = (*FEATURES, *(f"choices_{pole}" for poles in POLES.values() for pole in poles))
_UNITS = [
    "events" if key in COUNTS else "time" if key in STAYS else "own" if key in FEATURES else "choices" for key in _KEYS
]


@dataclass(frozen=True)
class Seen:
    """What the logs show of some enrolments. Everything has a row for each of `features`."""

    features: pd.DataFrame
    habits: Habits
    has_choice: np.ndarray
    """For each dimension: whether their course offers a choice."""

    @cached_property
    def behaviour(self) -> Behaviour:
        return Behaviour.of(self.features)

    @property
    def inputs(self) -> np.ndarray:
        """For each of `behaviour.rows`, in the order of `INPUTS`."""
        return np.hstack([self.behaviour.ranks, self.habits.lean[self.behaviour.rows].round(4)])


def answered(answers: pd.DataFrame, source: str, learners: pd.Series) -> np.ndarray:
    """The scores that each of `learners` gave, a column per dimension."""
    scores = answers[answers["source"] == source].set_index("learner")[list(DIMENSIONS)]
    return scores.reindex(learners).to_numpy(dtype=float)


def profiles(
    seen: Seen,
    answers: pd.DataFrame,
    detector: "Detector | None" = None,
    *,
    private: Collection[str] = (),
    seed: int = 0,
) -> pd.DataFrame:
    """Five rows for each active student. Features in `private` may count, but are never given as evidence."""
    features, found = seen.features, _Detected(seen)
    if detector:
        found.revise(detector, private)
    score, confidence = found.score.round(1) + 0.0, np.where(np.isnan(found.score), np.nan, found.confidence.round(2))
    source = np.where(np.isnan(score), NO_SOURCE, found.source)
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
        evidence=found.evidence(active),
        cluster=cluster[each],
    )


def _steady(scores: np.ndarray) -> np.ndarray:
    """Retraining moves a network's estimates a little each night. Whole points keep their side and their strength."""
    return np.sign(scores) * np.maximum(np.floor(np.abs(scores)), 0.5)


def _as_shown(figures: np.ndarray) -> np.ndarray:
    """In hundredths, bar traces. Finer figures would change every night, and each row would be written again."""
    return np.where(np.abs(figures) < 0.02, figures.round(4), figures.round(2))


class _Detected:
    """From behaviour alone, by enrolment and dimension. At first it is what the rules say."""

    def __init__(self, seen: Seen) -> None:
        self._seen, habits = seen, seen.habits
        self.score, self.confidence = habits.score.copy(), habits.confidence.copy()
        self.source = np.full(self.score.shape, RULES, dtype=object)
        shape = (*self.score.shape, EVIDENCE_SHOWN)
        self._keys, self._values, self._typical = np.full(shape, -1), np.zeros(shape), np.zeros(shape)
        above = habits.share > habits.typical
        self._keys[..., 0] = len(FEATURES) + 2 * np.arange(len(DIMENSIONS)) + above
        self._values[..., 0], self._typical[..., 0] = (
            np.where(above, x, 1 - x) for x in (habits.share, habits.typical)
        )
        self._shares_lean = np.sign(habits.share - habits.typical)

    def revise(self, detector: "Detector", private: Collection[str]) -> None:
        columns = np.array([DIMENSIONS.index(target) for target in detector.targets])
        self.score[:, columns[detector.refutes_rules]] = np.nan
        if not detector.serves.any():
            return
        seen, behaviour, at = self._seen, self._seen.behaviour, self._seen.behaviour.rows
        chances = detector.predict(seen.inputs, seen.habits.lean[at][:, columns])
        scores = detector.scores(chances, self.score[at][:, columns])
        unusual = np.nan_to_num(behaviour.ranks - 0.5)
        # Among many ties a value can rank low and yet equal the median, which would explain nothing.
        unusual *= (unusual * (behaviour.values - behaviour.typical) > 0) & ~np.isin(FEATURES, list(private))
        for target in np.flatnonzero(detector.serves):
            own = np.flatnonzero(seen.has_choice[at, columns[target]])
            cells, chance = (at[own], columns[target]), chances[own, target]
            self.score[cells], self.source[cells] = _steady(scores[own, target]), BLEND
            self.confidence[cells] = np.floor(20 * np.maximum(chance, 1 - chance).clip(max=0.99)) / 20
            side = np.where(np.abs(scores[own, target]) >= STRENGTHS["moderate"], np.sign(chance - 0.5), 0)
            support = unusual[own] * detector.influence[target, : len(FEATURES)] * side[:, None]
            tops = np.argsort(-support, axis=1)[:, : EVIDENCE_SHOWN - 1]
            self._keys[(*cells, slice(1, None))] = np.where(np.take_along_axis(support, tops, 1) > 0, tops, -1)
            self._values[(*cells, slice(1, None))] = behaviour.values[own[:, None], tops]
            self._typical[(*cells, slice(1, None))] = behaviour.typical[own[:, None], tops]

    def evidence(self, rows: np.ndarray) -> pd.api.extensions.ExtensionArray:
        """Lists of dicts, held by Arrow since a site has millions."""
        values, typical = _as_shown(self._values), _as_shown(self._typical)
        shown = (self._keys >= 0) & ~np.isnan(values) & ~np.isnan(self.score)[..., None]
        shown[..., 1:] &= values[..., 1:] != typical[..., 1:]  # it would explain nothing
        # A leaning can rest on other things, such as other courses. Shares that point the other way are no reason.
        shown[..., 0] &= self._shares_lean * self.score > -STRENGTHS["moderate"]
        shown = shown[rows]
        keys = self._keys[rows][shown]
        fields = {
            "key": pa.DictionaryArray.from_arrays(keys, _KEYS),
            "value": values[rows][shown],
            "typical": typical[rows][shown],
            "unit": pa.array(_UNITS).dictionary_encode().take(keys),
        }
        reasons = pa.StructArray.from_arrays(list(fields.values()), list(fields))
        return pd.arrays.ArrowExtensionArray(pa.ListArray.from_arrays(np.r_[0, shown.sum(axis=2).cumsum()], reasons))
