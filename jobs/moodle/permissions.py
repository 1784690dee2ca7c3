"""What may be worked out, and about whom: the site's and teachers' switches, and students' own word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.batch import Batch
from studylens.plugin.results.database import Results

_PARTS = ("risk", "styles", "suggestions")


@dataclass(frozen=True)
class Permissions:
    needs_consent: bool = False
    consenting: Mapping[str, int] = field(default_factory=dict)
    """With the time at which each said so."""
    objecting: frozenset[str] = frozenset()
    off_everywhere: frozenset[str] = frozenset()
    off_in: Mapping[str, set[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, config: Mapping[str, str], stances: Sequence[Any], switched_off: Sequence[Any]) -> Self:
        """From the plugin's settings, and the rows of its tables `stance` and `switchedoff`."""
        basis, off_in = config.get("basis", "objection"), dict[str, set[str]]()
        for row in switched_off:
            off_in.setdefault(str(row.courseid), set()).add(row.part)
        return cls(
            needs_consent=basis == "consent",
            consenting={str(row.userid): row.timemodified for row in stances if row.analysed},
            objecting=frozenset(str(row.userid) for row in stances if not row.analysed and basis != "neither"),
            off_everywhere=frozenset(part for part in _PARTS if config.get(f"use{part}") == "0"),
            off_in=off_in,
        )

    def add_to(self, batch: Batch) -> None:
        """Call this after the database has been read."""
        courses = batch.arrow("courses")["course"].unique().to_pylist()
        off = {course: self.off_everywhere.union(self.off_in.get(course, ())) for course in courses}
        if rows := [{"course": course, "off": sorted(parts)} for course, parts in off.items() if parts]:
            batch.add("courses", rows)
        enrolments = batch.arrow("enrolments").select(["course", "learner"])
        named = pa.array(list(self.consenting if self.needs_consent else self.objecting), pa.string())
        is_named = pc.is_in(enrolments["learner"], named)
        if len(withheld := enrolments.filter(pc.invert(is_named) if self.needs_consent else is_named)):
            batch.add("enrolments", withheld.append_column("withheld", pa.repeat(True, len(withheld))))

    def delete_objectors_results(self, results: Results) -> None:
        """Their history too. Someone who has merely yet to consent keeps theirs, which no page shows."""
        for learner in self.objecting & results.learners() if self.objecting else ():
            results.erase(learner)

    def repeat_deletions(self, ours: Results, moodles: Results, last_run: int) -> None:
        """Of an objection that was withdrawn before a run saw it, the only sign is that Moodle has no history left."""
        lately = {learner for learner, said_at in self.consenting.items() if said_at >= last_run}
        if lately and (known := lately & ours.learners()):
            for learner in known - moodles.learners():
                ours.erase(learner)
