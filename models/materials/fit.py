"""How well each of a course's objects suits each pole."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from studylens.models.materials.evidence import evidence
from studylens.models.materials.fcm import AnchoredFuzzyCMeans
from studylens.models.materials.record import Record
from studylens.models.names import MATERIAL_POLES


def memberships(records: Sequence[Record], chosen: Sequence[Collection[str] | None] | None = None) -> np.ndarray:
    """A row per object, in the order of MATERIAL_POLES. Poles that a teacher has `chosen` replace all evidence."""
    rows = [
        evidence(record) if poles is None else tuple(float(pole in poles) for pole in MATERIAL_POLES)
        for record, poles in zip(records, chosen or [None] * len(records), strict=True)
    ]
    if not rows:
        return np.empty((0, len(MATERIAL_POLES)))
    patterns, counts = zip(*sorted(Counter(rows).items()), strict=True)
    fitted = AnchoredFuzzyCMeans().fit(patterns, sample_weight=np.array(counts)).memberships_
    return fitted[list(map({pattern: place for place, pattern in enumerate(patterns)}.__getitem__, rows))]


def leanings(memberships: np.ndarray) -> np.ndarray:
    """For each of the four dimensions, the membership of the pole above 0 less that of the pole below."""
    return memberships[:, 1::2] - memberships[:, ::2]
