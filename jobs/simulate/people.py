"""The simulated learners: their styles, their habits, and how they answer the questionnaire."""

import numpy as np
import pandas as pd

from studylens.ingest.questionnaire import ALL_ITEMS, ITEMS
from studylens.jobs.simulate.spec import Spec
from studylens.models.names import DIMENSIONS, MAX_SCORE

FIRST_USER = 3
"""Moodle's users 1 and 2 are the guest and the administrator."""
_TYPICAL_SCORES = (-0.5, -1.5, -2.0, -0.5, 0.0)
_SPREAD_OF_SCORES = 5.5
_ITEMS_TELLING = 0.85
"""The share of a learner's answers that follow their style; the rest are tosses of a coin."""
# Nobody is called this, so a simulated learner is never taken for a real one.
_COLOURS = (
    "Amber", "Azure", "Beige", "Bronze", "Cedar", "Cobalt", "Copper", "Coral", "Crimson", "Cyan", "Emerald", "Fern",
    "Golden", "Granite", "Indigo", "Ivory", "Jade", "Lemon", "Lilac", "Magenta", "Maple", "Maroon", "Mint", "Ochre",
    "Olive", "Onyx", "Orange", "Pearl", "Plum", "Russet", "Saffron", "Sepia", "Silver", "Slate", "Teal", "Topaz",
    "Umber", "Violet", "Walnut", "Willow",
)  # fmt: skip
_ANIMALS = (
    "Alpaca", "Badger", "Beaver", "Bison", "Condor", "Crane", "Dolphin", "Egret", "Falcon", "Ferret", "Finch",
    "Gazelle", "Gecko", "Heron", "Ibex", "Ibis", "Jaguar", "Kestrel", "Koala", "Lemur", "Lynx", "Marten", "Narwhal",
    "Newt", "Ocelot", "Orca", "Osprey", "Otter", "Panda", "Pelican", "Penguin", "Puffin", "Quail", "Raven", "Salmon",
    "Seal", "Tapir", "Toucan", "Walrus", "Wombat", "Zebra",
)  # fmt: skip


def make_learners(spec: Spec, rng: np.random.Generator) -> pd.DataFrame:
    """Indexed by user id: names, a true score per dimension, and `ability` and `diligence` in standard units."""
    count = spec.learners
    drawn = rng.normal(_TYPICAL_SCORES, _SPREAD_OF_SCORES, (count, len(DIMENSIONS)))
    scores = np.clip(2 * np.floor(drawn / 2) + 1, -MAX_SCORE, MAX_SCORE).astype(int)
    ability, diligence = rng.multivariate_normal([0, 0], [[1, 0.3], [0.3, 1]], count, method="cholesky").T
    if spec.one_style is not None:
        scores[:], ability[:] = spec.one_style, 0
    names = len(_COLOURS) * len(_ANIMALS)
    lap, name = np.divmod(np.arange(count), names)
    colour, animal = np.divmod(rng.permutation(names)[name], len(_ANIMALS))
    return pd.DataFrame(
        {
            "firstname": np.array(_COLOURS)[colour],
            "lastname": [_ANIMALS[a] + (f" {n + 1}" if n else "") for a, n in zip(animal, lap, strict=True)],
            **dict(zip(DIMENSIONS, scores.T, strict=True)),
            "ability": ability.round(3),
            "diligence": diligence.round(3),
        },
        index=pd.RangeIndex(FIRST_USER, FIRST_USER + count, name="learner"),
    )


def answer_sheets(learners: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.Series:
    """The 55 answers, as one string, of `count` learners chosen at random."""
    chosen = learners.iloc[np.sort(rng.choice(len(learners), count, replace=False))]
    lean = np.empty((count, ALL_ITEMS))
    for dimension, items in ITEMS.items():
        lean[:, items] = chosen[[dimension]] / MAX_SCORE
    answers = np.where(rng.random(lean.shape) < (1 + _ITEMS_TELLING * lean) / 2, "b", "a")
    return pd.Series(["".join(row) for row in answers], index=chosen.index, name="sheet", dtype="str")
