"""From all the traces of some learners, each one's in time order, to one for each thing that they chose to do."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from studylens.ingest.batch import PART_OF_A_CLICK, REDIRECT
from studylens.ingest.files.clicks.click import Fact
from studylens.ingest.files.clicks.playback import PART_OF_A_PLAY, measure_plays
from studylens.ingest.files.reader import ALREADY_READ
from studylens.ingest.frames import among
from studylens.ingest.tables import Action

REPEATED = "a copy of an earlier row"
_AT_ONCE = 5
_PAGES = (Action.VIEW, Action.PAGE_VIEW, Action.THREAD_READ, Action.QUIZ_REVIEW, Action.COURSE_VIEW)
Drop = Callable[[pd.DataFrame, np.ndarray, str], pd.DataFrame]
"""Counts some of the rows as left out for a reason, and gives the others."""


def fold(clicks: pd.DataFrame, drop: Drop) -> pd.DataFrame:
    """With `order`, which numbers a learner's clicks within one second."""
    copies = clicks.loc[clicks["id"].duplicated(keep=False), ["id", "part"]]
    later_file = copies["part"] > copies.groupby("id")["part"].transform("min")
    clicks = drop(clicks, clicks.index.isin(copies.index[later_file]), ALREADY_READ)
    if len(copies):
        clicks = drop(clicks, clicks["id"].duplicated().to_numpy(), REPEATED)
    clicks = drop(clicks, _echoes(clicks), PART_OF_A_CLICK)
    clicks = drop(clicks, _redirected(clicks), REDIRECT)
    seconds, is_part = measure_plays(clicks)
    clicks = drop(clicks.assign(seconds=seconds), is_part, PART_OF_A_PLAY)
    begins = (clicks["learner"].cat.codes.diff() != 0) | (np.floor(clicks["time"]).diff() != 0)
    return clicks.assign(order=clicks.index - np.maximum.accumulate(np.where(begins, clicks.index, 0)))


def _echoes(clicks: pd.DataFrame) -> np.ndarray:
    echoed = among(clicks["action"], *clicks["action"][clicks["echo"]].unique())
    rows = clicks.loc[echoed, ["learner", "action", "time", "echo"]]
    heard, own = rows["time"].where(~rows["echo"]), [rows["learner"], rows["action"]]
    near = (rows["time"] - heard.groupby(own).ffill() <= _AT_ONCE) | (
        heard.groupby(own).bfill() - rows["time"] <= _AT_ONCE
    )
    return clicks.index.isin(rows.index[rows["echo"] & near])


def _redirected(clicks: pd.DataFrame) -> np.ndarray:
    if not clicks["redirects"].any():
        return np.zeros(len(clicks), bool)
    rows = clicks.loc[~among(clicks["action"], *Fact), ["learner", "action", "object", "time", "redirects"]]
    before = rows.shift()
    sent_on = rows["redirects"].shift(fill_value=False) & (before["learner"] == rows["learner"])
    same_page = before["object"].isna() | (before["object"] == rows["object"])
    at_once = rows["time"] - before["time"] <= _AT_ONCE
    return clicks.index.isin(rows.index[sent_on & same_page & at_once & among(rows["action"], *_PAGES)])
