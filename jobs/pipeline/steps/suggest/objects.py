"""Each object's LOM record and memberships: the teacher's choice, else its author's record, else a derived one."""

import json
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.ingest.frames import lookup, records
from studylens.models.materials.derive import derive_record, with_stated
from studylens.models.materials.fit import memberships
from studylens.models.materials.names import DERIVED, LOM, TEACHER
from studylens.models.materials.record import ELEMENTS, Record
from studylens.models.names import MATERIAL_POLES


def object_records(courses: Courses) -> pd.DataFrame:
    """For each of `courses.objects`: its `record`, the poles that the teacher has `chosen`, and the `source`."""
    objects = courses.objects
    stated = {
        (row["course"], row["object"]): record
        for row in records(courses.stored["lom"])
        if any(record := Record.of(row))
    }
    described = objects[["course", "id", "module", "kind_source", "mime", "media", "tags", "title", "chosen_poles"]]
    described = described.assign(source=lookup(courses.info["source"], objects["course"]))
    found, chosen, sources = [], [], []
    for row, kinds in zip(records(described), objects["kinds"], strict=True):
        # A record that describes no activity is all that is known of its object.
        record, own = Record() if row["source"] == LOM else _derived(row, kinds), stated.get((row["course"], row["id"]))
        if own and row["kind_source"] == TEACHER:  # their word outranks an author's, but for what it leaves open
            record, own = with_stated(own._replace(derived=ELEMENTS), record), None
        found.append(record if own is None else with_stated(record, own))
        chosen.append(None if row["chosen_poles"] is None else tuple(row["chosen_poles"]))
        sources.append(TEACHER if chosen[-1] is not None else DERIVED if own is None else LOM)
    return pd.DataFrame({"record": found, "chosen": chosen, "source": sources}, dtype=object)


def object_fits(courses: Courses, described: pd.DataFrame) -> pd.DataFrame:
    """From `object_records`: a row for each object, with `fitsource`, `lom` (as JSON) and its memberships."""
    objects = courses.objects
    found, chosen, sources = (described[name].tolist() for name in ("record", "chosen", "source"))
    fits = np.empty((len(objects), len(MATERIAL_POLES)))
    for rows in objects.groupby("course").indices.values():  # a course's objects are clustered among themselves
        fits[rows] = memberships([found[row] for row in rows], [chosen[row] for row in rows])
    words = pd.DataFrame({"object": objects["id"], "fitsource": sources, "lom": map(_as_json, found)}, dtype="str")
    return pd.concat([objects["course"], words, pd.DataFrame(fits, columns=list(MATERIAL_POLES))], axis=1)


_derive_record = lru_cache(maxsize=4096)(derive_record)  # a site has few different sorts of activity


def _derived(row: dict[str, Any], kinds: frozenset[str]) -> Record:
    _, dot, ending = (row["title"] or "").rpartition(".")
    return _derive_record(
        row["module"],
        kinds=() if row["kind_source"] == LOM else kinds,  # kinds read from a record add nothing to it
        mime=row["mime"],
        media=tuple(row["media"] or ()),
        tags=tuple(row["tags"] or ()),
        title=dot and dot + ending,  # only a file's ending tells anything
        kinds_are_stated=row["kind_source"] in (TEACHER, "tag"),
    )


@lru_cache(maxsize=4096)
def _as_json(record: Record) -> str:
    return json.dumps(record._asdict())
