"""How long each video really played, from the learners' play, pause, seek and stop.

A play is made of stretches. One begins with the play, or with a seek or change of speed while the video runs, and ends
with the next signal about that video.
"""

import numpy as np
import pandas as pd

from studylens.ingest.files.clicks.click import Player
from studylens.ingest.frames import among, lookup
from studylens.ingest.tables import Action

PART_OF_A_PLAY = "a pause, seek or stop, counted in the play's time"
_LONGEST_UNCHECKED = 1800
"""With no position to check it against, a longer silence is a tab left open."""
_LEAVES_THE_PAGE = (
    *(Action.COURSE_VIEW, Action.SECTION_VIEW, Action.VIEW, Action.NEXT, Action.PREVIOUS, Action.THREAD_READ),
    *(Action.VIDEO_PLAY, Action.LOGIN, Action.LOGOUT),
)
_COLUMNS = ["learner", "course", "object", "action", "time", "seconds", "position", "jump_to", "length", "speed"]


def measure_plays(clicks: pd.DataFrame) -> tuple[pd.Series, np.ndarray]:
    """Each click's `seconds`, and whether it is only part of a play. Rows are numbered, by learner and then time."""
    is_part = among(clicks["action"], *Player)
    signals = clicks.loc[is_part | among(clicks["action"], Action.VIDEO_PLAY), _COLUMNS]
    signals["speed"] = signals["speed"].where(signals["speed"] > 0).groupby(signals["learner"]).ffill().fillna(1)
    signals["video"] = signals.groupby(["learner", "course", "object"], dropna=False, sort=False).ngroup()
    signals["is_play"] = signals["action"] == Action.VIDEO_PLAY
    signals = signals.sort_values("video", kind="stable")
    page_closed = among(clicks["action"], Player.PAUSE) & clicks["object"].isna().to_numpy()
    leaves = among(clicks["action"], *_LEAVES_THE_PAGE) | page_closed

    again = _announced_again(_followed(signals, clicks, leaves))
    is_part[signals.index[again]], leaves[signals.index[again]] = True, False
    signals = _followed(signals[~again], clicks, leaves)
    played = _seconds(signals).where(signals["runs"]).groupby(signals["play"]).sum(min_count=1).dropna()
    return clicks["seconds"].fillna(played), is_part


def _followed(signals: pd.DataFrame, clicks: pd.DataFrame, leaves: np.ndarray) -> pd.DataFrame:
    """With each signal's `play`, whether the video `runs` after it, and when the learner then `left` its page."""
    rows, places = signals.index.to_series(), np.flatnonzero(leaves)
    leaving = lookup(np.r_[places, -1], places.searchsorted(rows, "right"))
    is_theirs = lookup(clicks["learner"].cat.codes, leaving, -1) == signals["learner"].cat.codes
    is_last = signals["video"] != signals["video"].shift(-1)
    left = pd.Series(lookup(clicks["time"], leaving, np.nan), rows.index)
    left = left.where(is_theirs & (is_last | (leaving < rows.shift(-1))))
    # On a page that was left and opened anew, a seek is made while the video stands still.
    goes_on = (
        among(signals["action"], Player.SEEK, Player.SPEED) & ~is_last.shift(fill_value=True) & left.shift().isna()
    )
    play = rows.where(~goes_on).ffill().astype(np.int64)
    runs = lookup(among(clicks["action"], Action.VIDEO_PLAY) & clicks["seconds"].isna(), play)
    return signals.assign(play=play, runs=runs, left=left, is_last=is_last, length=lookup(clicks["length"], play))


def _announced_again(signals: pd.DataFrame) -> np.ndarray:
    """Players send another play after a seek, and sometimes send one twice."""
    was_running = (signals["runs"] & ~signals["is_last"]).shift(fill_value=False)
    since, is_exact = signals["time"].diff(), signals["time"] % 1 > 0
    soon = np.where(signals["is_play"].shift(fill_value=False), (since < 1) & is_exact, since <= 2)
    return (signals["is_play"] & was_running & soon).to_numpy()


def _seconds(signals: pd.DataFrame) -> pd.Series:
    """Of the stretch after each signal: the time on the clock, but no more than the video moved."""
    end = signals[["time", "position"]].shift(-1).mask(signals["is_last"], axis=0)
    position = signals["jump_to"].where(signals["action"] == Player.SEEK, signals["position"]).fillna(0)
    moved = end["position"].fillna(0) - position
    checked = np.minimum(end["time"] - signals["time"], moved / signals["speed"])
    silence = signals["left"].fillna(end["time"]) - signals["time"]
    remaining = (signals["length"].replace(0, np.nan) - position).clip(lower=0) / signals["speed"]
    unchecked = np.minimum(silence, remaining.fillna(np.inf)).where(silence <= _LONGEST_UNCHECKED)
    return checked.where(end["time"].notna() & (moved > 0), unchecked)
