"""Why a student stands out, in terms that a teacher can act on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from studylens.models.risk.inputs import columns_of
from studylens.models.risk.latecomers import as_if_on_time
from studylens.models.risk.names import NEVER_CAME
from studylens.models.risk.standing import classes

Reasons = list[list[dict[str, str | int]]]
_MOST = 3
_LEAST_LOGITS = 0.05


@dataclass(frozen=True)
class _Topic:
    """Named after the feature that is shown."""

    gap: int
    """How far from the class's median is worth a sentence; its sign says which way is worse."""
    features: str
    """The others that tell the same story, and so are weighed with it."""
    needs_visit: bool = True
    """It goes without saying for a student who never came."""


_TOPICS = {
    "days_absent": _Topic(3, "longest_absence week_days week_clicks"),
    "recent_days": _Topic(-1, "month_days activity_trend recent_attendance"),
    "active_days": _Topic(
        -2, "active_day_share active_week_share early_days first_seen irregularity total_clicks events_per_day"
    ),
    "material_opened": _Topic(
        -10, "current_material rare_material material_pace material_likeness material_focus content_days"
    ),
    "quiz_days": _Topic(-2, "quiz_share"),
    "forum_days": _Topic(-2, "forum_recent_days forums_opened"),
    "work_missed": _Topic(1, "work_missed_share work_behind days_overdue marks_earned marks_lost", False),
    "work_late": _Topic(1, "work_lead_days", False),
    "work_in_draft": _Topic(1, "", False),
    "mean_mark": _Topic(-5, "unweighted_mark recent_mark_standing marks_failed marks_earned marks_lost", False),
}


class _Facts:
    def __init__(self, rows: pd.DataFrame) -> None:
        values = rows[list(_TOPICS)].astype(float)
        self.value, self.typical = values.round(), values.groupby(classes(rows)).transform("median").round()
        self._paced = as_if_on_time(rows)[list(_TOPICS)].astype(float).round()
        self.never_came = (values["active_days"] == 0).to_numpy()
        self.value[NEVER_CAME], self.typical[NEVER_CAME] = self.value["days_absent"], self.typical["active_days"]

    def stands_out(self, key: str) -> np.ndarray:
        if key == NEVER_CAME:
            return self.never_came
        topic = _TOPICS[key]
        worse = ((self._paced[key] - self.typical[key]) / topic.gap >= 1).to_numpy()
        return worse & ~self.never_came if topic.needs_visit else worse

    def strongest(self, strengths: Mapping[str, np.ndarray]) -> Reasons:
        keys, strength = list(strengths), np.column_stack(list(strengths.values()))
        value, typical = self.value[keys].to_numpy(), self.typical[keys].to_numpy()

        def reason(row: int, k: int) -> dict[str, str | int]:
            found: dict[str, str | int] = {"key": keys[k], "value": int(value[row, k])}
            if keys[k] != NEVER_CAME or typical[row, k]:  # else most of the class never came either
                found["typical"] = int(typical[row, k])
            return found

        return [
            [reason(row, k) for k in order if strength[row, k] >= _LEAST_LOGITS]
            for row, order in enumerate((-strength).argsort(axis=1, kind="stable")[:, :_MOST].tolist())
        ]


def model_reasons(rows: pd.DataFrame, X: np.ndarray, logits: Callable[[np.ndarray], np.ndarray]) -> Reasons:
    """A topic's strength is how far the model's logit falls when its inputs are set to the class's medians."""
    facts, actual = _Facts(rows), logits(X)
    medians = pd.DataFrame(X).groupby(classes(rows)).transform("median").to_numpy()
    features = {key: [key, *topic.features.split()] for key, topic in _TOPICS.items()}
    features[NEVER_CAME] = [name for key, topic in _TOPICS.items() if topic.needs_visit for name in features[key]]
    strengths = {}
    for key, names in features.items():
        strengths[key], chosen, columns = np.zeros(len(X)), facts.stands_out(key), columns_of(names)
        if chosen.any():
            typical = X[chosen]
            typical[:, columns] = medians[chosen][:, columns]
            strengths[key][chosen] = actual[chosen] - logits(typical)
    # Where most of the class never came, the medians are no better, and the model has nothing to attribute to it.
    strengths[NEVER_CAME] = np.maximum(strengths[NEVER_CAME], _LEAST_LOGITS) * facts.never_came
    return facts.strongest(strengths)


def plain_facts(rows: pd.DataFrame) -> Reasons:
    """What goes with the order of engagement, which has no attributions to give."""
    facts = _Facts(rows)
    given = {key: facts.stands_out(key) for key in (NEVER_CAME, "days_absent")}
    # However many others have missed as much.
    given["work_missed"] = (facts.value["work_missed"] > 0).to_numpy()
    return facts.strongest({key: chosen * 1.0 for key, chosen in given.items()})
