"""How the warnings of each week turned out."""

import pandas as pd

from studylens.models.risk.names import AWAY_DAYS, REPLAYED_DAYS
from studylens.models.risk.warnings import is_warned

COLUMNS = ["course", "week", "students", "failed", "warned", "warnedfailed", "model"]


def track_record(nights: pd.DataFrame) -> pd.DataFrame:
    """`nights` holds one night's results per `course` and `week`, and whether each student has since `failed`."""
    nights = nights.dropna(subset="failed")
    warned = is_warned(nights)
    failed = nights["failed"] == 1
    counts = nights.assign(students=1, failed=failed, warned=warned, warnedfailed=warned & failed)
    weeks = counts.groupby(["course", "week"]).agg(dict.fromkeys(COLUMNS[2:-1], "sum") | {"model": "first"})
    return weeks.reset_index()[COLUMNS]


def replay_record(rows: pd.DataFrame, scored: pd.DataFrame) -> pd.DataFrame:
    """The same by `term`, for snapshots and their `scores`; with what "not seen for 7 days" would have caught."""
    week, away = rows["day"].map({day: week for week, day in REPLAYED_DAYS.items()}), rows["days_absent"] >= AWAY_DAYS
    nights = scored.assign(course=rows["term"], week=week, failed=rows["failed"], away=away).dropna(subset="failed")
    by_absence = nights.assign(awayfailed=nights["away"] & (nights["failed"] == 1)).groupby(["course", "week"])
    record = track_record(nights).join(by_absence[["away", "awayfailed"]].sum(), on=["course", "week"])
    return record.rename(columns={"course": "term"})
