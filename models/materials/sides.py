"""Which side of a dimension a piece of material clearly stands on, for telling what a student's choices show."""

from collections.abc import Collection

from studylens.models.materials.evidence import evidence
from studylens.models.materials.record import Record
from studylens.models.names import MATERIAL_POLES

SIDES = ("sensing", "intuitive", "visual", "verbal")
_OPPOSITES = ("intuitive", "sensing", "verbal", "visual")
_MATERIAL = frozenset({"content", "example", "knowledge_map"})
_CLEAR = 0.25


def sides_of(record: Record, kinds: frozenset[str], chosen: Collection[str] | None) -> tuple[bool, ...]:
    """For each of `SIDES`, given any poles that the teacher has `chosen`. What is on both sides is on neither."""
    if chosen is not None:
        return tuple(pole in chosen and other not in chosen for pole, other in zip(SIDES, _OPPOSITES, strict=True))
    weights, is_material = dict(zip(MATERIAL_POLES, evidence(record), strict=True)), not kinds.isdisjoint(_MATERIAL)
    # The paper's table takes any application's file for visual, but nobody opens a data set for its pictures.
    shows = any(not name.startswith("application/") for name in record.formats) or not record.formats
    lead = weights["visual"] - weights["verbal"]
    sensing = weights["sensing"] > 0
    return sensing, is_material and not sensing, is_material and shows and lead > _CLEAR, is_material and lead < -_CLEAR
