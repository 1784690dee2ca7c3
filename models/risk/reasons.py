"""Why a student stands out, in terms that a teacher can act on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from studylens.models.risk.latecomers import as_if_on_time
from studylens.models.risk.names import BANDS, COURSE_PASS_RATE, MANY_SMALL, NEVER_CAME
from studylens.models.risk.standing import classes

Reasons = list[list[dict[str, str | int]]]
_MOST = 3
_LEAST_LOGITS = 0.05
_LIKE_THE_CLASS = 0.05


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
    "days_absent": _Topic(3, "teaching_days_absent longest_absence week_days week_clicks"),
    "recent_days": _Topic(-1, "month_days activity_trend recent_attendance"),
    "active_days": _Topic(
        -2, "active_day_share active_week_share early_days first_seen irregularity total_clicks events_per_day"
    ),
    "material_opened": _Topic(
        -10, "current_material rare_material material_pace material_likeness material_focus content_days"
    ),
    "quiz_days": _Topic(-2, "quiz_share"),
    "forum_days": _Topic(-2, "forum_recent_days forums_opened"),
    "work_missed": _Topic(1, "work_behind earned_standing", False),
    "work_late": _Topic(1, "work_lateness", False),
    "work_in_draft": _Topic(1, "", False),
    "mean_mark": _Topic(-5, "mark_standing earned_standing", False),
}
_NEED_THE_WHOLE_LOG = ("active_days", "material_opened", "quiz_days", "forum_days")


class _Facts:
    def __init__(self, rows: pd.DataFrame) -> None:
        values = rows[list(_TOPICS)].astype(float)
        self.value, self.typical = values.round(), values.groupby(classes(rows)).transform("median").round()
        self._paced = as_if_on_time(rows)[list(_TOPICS)].astype(float).round()
        # Where the log begins later than the course, they may well have come before.
        self._whole_log, unseen = np.asarray(rows.get("whole_log", True)), (values["active_days"] == 0).to_numpy()
        self.never_came, self.last_visit_unknown = unseen & self._whole_log, unseen & ~self._whole_log
        self._missed_teaching = ~(rows["teaching_days_absent"] < _TOPICS["days_absent"].gap).to_numpy()
        self._failed_any, self._failing = (rows["marks_failed"] > 0).to_numpy(), (rows["marks_margin"] < 0).to_numpy()
        self.value[NEVER_CAME], self.typical[NEVER_CAME] = self.value["days_absent"], self.typical["active_days"]

    def stands_out(self, key: str) -> np.ndarray:
        if key == NEVER_CAME:
            return self.never_came
        topic = _TOPICS[key]
        worse = ((self._paced[key] - self.typical[key]) / topic.gap >= 1).to_numpy()
        if key == "days_absent":  # a holiday is no absence
            worse = worse & self._missed_teaching & ~self.last_visit_unknown
        elif key in _NEED_THE_WHOLE_LOG:
            worse = worse & self._whole_log
        return worse & ~self.never_came if topic.needs_visit else worse

    def plain(self) -> dict[str, np.ndarray]:
        """To whom each of the facts that need no model applies."""
        return {
            NEVER_CAME: self.never_came,
            "days_absent": self.stands_out("days_absent"),
            "recent_days": self.stands_out("recent_days") & self.last_visit_unknown,
            # These two hold however many others have done as badly.
            "work_missed": (self.value["work_missed"] > 0).to_numpy(),
            "mean_mark": self._failed_any & (self.stands_out("mean_mark") | self._failing),
        }

    def strongest(self, strengths: Mapping[str, np.ndarray]) -> Reasons:
        keys, strength = list(strengths), np.column_stack(list(strengths.values())).astype(float)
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


def model_reasons(
    rows: pd.DataFrame, chance: np.ndarray, effect: Callable[[Sequence[str], np.ndarray], np.ndarray]
) -> Reasons:
    """A topic's strength is its `effect`: how far the logit falls when its inputs are set to the class's medians.

    Everyone whose `chance` is not low gets a reason: failing those, the plain facts, and only then the class.
    """
    facts = _Facts(rows)
    features = {key: [key, *topic.features.split()] for key, topic in _TOPICS.items()}
    features[NEVER_CAME] = [name for key, topic in _TOPICS.items() if topic.needs_visit for name in features[key]]
    strengths = {key: np.zeros(len(rows)) for key in features}
    for key, names in features.items():
        if (chosen := facts.stands_out(key)).any():
            strengths[key][chosen] = effect(names, chosen)
    # Where most of the class never came, the medians are no better, and the model has nothing to attribute to it.
    strengths[NEVER_CAME] = np.maximum(strengths[NEVER_CAME], _LEAST_LOGITS) * facts.never_came
    reasons, in_class = facts.strongest(strengths), pd.Series(chance).groupby(classes(rows))
    usual, expected_to_pass = in_class.transform("median").to_numpy(), 100 * (1 - in_class.transform("mean").to_numpy())
    plain = facts.strongest(facts.plain())
    for row in np.flatnonzero(chance >= BANDS["medium"]):
        reasons[row] = reasons[row] or plain[row]
        if not reasons[row] and chance[row] <= usual[row] + _LIKE_THE_CLASS:
            reasons[row] = [{"key": COURSE_PASS_RATE, "value": round(expected_to_pass[row])}]
        elif not reasons[row]:
            reasons[row] = [{"key": MANY_SMALL, "value": 0}]
    return reasons


def plain_facts(rows: pd.DataFrame) -> Reasons:
    """What goes with the order of engagement."""
    facts = _Facts(rows)
    return facts.strongest(facts.plain())
