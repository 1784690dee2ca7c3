"""An evaluation's results, gathered for both the terminal and the report."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from studylens.jobs.evaluate.report import Report
from studylens.models.names import EVALUATION_COLUMNS


@dataclass
class Findings:
    report: Report = field(default_factory=lambda: Report("StudyLens: how well risk is predicted"))
    sentences: list[str] = field(default_factory=list)
    _rows: list[tuple[str, str, str, str, float, int]] = field(default_factory=list)

    def say(self, sentence: str) -> None:
        self.sentences.append(sentence)
        self.report.text(sentence)

    def add(self, model: str, target: str, scores: Mapping[str, float], n: int, task: str = "risk") -> None:
        self._rows += [(task, model, target, metric, value, n) for metric, value in scores.items()]

    @property
    def rows(self) -> pd.DataFrame:
        return pd.DataFrame(self._rows, columns=EVALUATION_COLUMNS)
