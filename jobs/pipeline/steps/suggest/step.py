"""What to study next: which styles each object suits, what marks say about each learner, and the two put together."""

import numpy as np
import pandas as pd

from studylens.ingest.features.study.sessions import TAUGHT
from studylens.jobs.pipeline.context import Run
from studylens.jobs.pipeline.extracts import Extracts
from studylens.jobs.pipeline.steps import Frames
from studylens.models.adaptation.ranking import rank
from studylens.models.adaptation.replay import adapted_leanings
from studylens.models.names import MATERIAL_POLES
from studylens.models.styles.names import CORRECTION

_DETAIL_OF_REASON = {"remedial": "after", "overdue": "due", "due": "due", "style": "pole", "marks": "pole"}


class Suggestions:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._suggestions = self._enrolments = 0

    def for_courses(self, part: Extracts, earlier: Frames) -> Frames:
        objects = part.frame("object").merge(part.frame("object_fit"), on=["course", "object"], how="left")
        if not part.has("candidate") or not len(candidates := part.frame("candidate")):
            return {"object": objects}
        learners = pd.MultiIndex.from_frame(earlier["learner"][["course", "learner"]])
        items = pd.MultiIndex.from_frame(objects[["course", "object"]])
        candidates = candidates.assign(student=_rows_in(learners, candidates), item=_rows_in(items, candidates))
        candidates = _latest_failure_only(candidates, self._run.settings.pass_share)
        shown, leaning = leanings_of(learners, earlier["style"], part.frame("session"))
        ranked = rank(candidates, objects[list(MATERIAL_POLES)].to_numpy(), leaning, shown)
        self._suggestions += len(ranked)
        self._enrolments += ranked["student"].nunique()
        return {"object": objects, "suggestion": _with_details(ranked)}

    def for_site(self) -> Frames:
        if self._suggestions:
            counts = f"{self._suggestions:,}, for {self._enrolments:,}"
            self._run.notes.append(f"Suggestions: {counts} enrolments in running courses.")
        return {}


def leanings_of(learners: pd.MultiIndex, styles: pd.DataFrame, played: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For each course and learner: the scores that they are shown, and their leanings once marks have had their say."""
    row, column = _rows_in(learners, styles), pd.Index(TAUGHT).get_indexer(styles["dimension"])
    wanted = (row >= 0) & (column >= 0)
    scores = np.full((len(learners), len(TAUGHT)), np.nan)
    corrected = np.zeros(scores.shape, dtype=bool)
    scores[row[wanted], column[wanted]] = styles["score"].to_numpy(float)[wanted]
    corrected[row[wanted], column[wanted]] = (styles["source"] == CORRECTION).to_numpy()[wanted]
    row = _rows_in(learners, played)
    played = played[row >= 0]
    taught, marks = played[TAUGHT].to_numpy(float), played["above_class"].to_numpy(float)
    return scores, adapted_leanings(scores, corrected, row[row >= 0], taught, marks)


def _with_details(ranked: pd.DataFrame) -> pd.DataFrame:
    values = {"after": ranked["after"].tolist(), "due": ranked["due"].fillna(0).astype(int).tolist()}
    values["pole"] = ranked["pole"].tolist()
    details = [
        {name: values[name][row]} if (name := _DETAIL_OF_REASON.get(reason)) else {}
        for row, reason in enumerate(ranked["reason"].tolist())
    ]
    columns = ranked[["course", "learner", "rank", "object", "reason"]].astype({"reason": "str"})
    return columns.assign(details=details).reset_index(drop=True)


def _latest_failure_only(rows: pd.DataFrame, pass_share: float) -> pd.DataFrame:
    """Which marks are failures is settled only here, since the site's default pass share is a setting."""
    rows = rows[~(rows["score"] >= rows["pass_score"].fillna(pass_share))]
    return rows[~(rows["marked"] < rows.groupby("student")["marked"].transform("max"))]


def _rows_in(index: pd.MultiIndex, rows: pd.DataFrame) -> np.ndarray:
    return index.get_indexer(pd.MultiIndex.from_frame(rows[list(index.names)].astype("str")))
