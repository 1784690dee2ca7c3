"""Rows of Moodle's log table, as a backup or a dump holds them. They have the ids that a download only mentions."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from studylens.ingest.sources.moodle.download.condensed import NO_ID
from studylens.ingest.sources.moodle.download.frames import categorical, derived, where
from studylens.ingest.sources.moodle.download.rows import ACTIVITY, COURSE, OUTSIDE, TEXT_COLUMNS
from studylens.ingest.sources.moodle.events import as_participation

FIELDS = ("eventname", "crud", "edulevel", "userid", "relateduserid", "realuserid", "anonymous")


def as_deeds(fields: Mapping[str, pd.Categorical]) -> pd.DataFrame:
    """From FIELDS, and `course`, `activity` and `module`, with "" for NULL."""
    rows = pd.DataFrame(fields)
    blank = categorical([""]).take(np.zeros(len(rows), int))
    texts = dict.fromkeys(TEXT_COLUMNS, blank) | {name: fields[name] for name in TEXT_COLUMNS if name in fields}
    return pd.DataFrame(texts).assign(
        event=derived(rows, "eventname crud edulevel", as_participation),
        actor=rows["userid"],
        related=rows["relateduserid"],
        place=derived(
            rows, "course activity", lambda course, own: OUTSIDE if not course else ACTIVITY if own else COURSE
        ),
        impersonated=where(rows, "realuserid", lambda user: user not in ("", "0")),
        anonymous=where(rows, "anonymous", lambda flag: flag not in ("", "0")),
    )


def items(deeds: pd.DataFrame, object_ids: np.ndarray) -> np.ndarray:
    """Outside an activity, only a role's id is of use."""
    is_role = where(deeds, "event", lambda event: event.startswith(r"\core\event\role_"))
    return np.where(is_role | (deeds["activity"] != ""), object_ids, object_ids.dtype.type(NO_ID))
