"""Learning objects as IEEE LOM records, and learners' profiles as XML."""

import re
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import IO, Any

import pandas as pd
from lxml import etree
from lxml.builder import E, ElementMaker

from studylens.models.materials.names import TEACHER
from studylens.models.materials.record import RESOURCE_TYPES, Record
from studylens.models.names import DIMENSIONS, MATERIAL_POLES, MAX_SCORE, POLES

LOM_NAMESPACE = "http://ltsc.ieee.org/xsd/LOM"
_LOM = ElementMaker(namespace=LOM_NAMESPACE, nsmap={None: LOM_NAMESPACE})
_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def lom_record(course: str, object: str, title: str, record: Record, fit: Mapping[str, float] | None = None) -> Any:
    """A record that uses IEEE's own elements and vocabulary only. Memberships go in its classification."""
    types = [name for name in record.resource_types if name in RESOURCE_TYPES]
    general = _LOM.general(
        *(
            _LOM.identifier(_LOM.catalog(catalog), _LOM.entry(_legal(entry)))
            for catalog, entry in [("studylens", object), ("studylens-course", course and f"course {course}")]
            if entry
        ),
        _text("title", title or object),
        *(_text("keyword", name) for name in record.resource_types if name not in types),
    )
    educational = [
        *_terms("interactivityType", [record.interactivity_type]),
        *_terms("learningResourceType", types),
        *_terms("interactivityLevel", [record.interactivity_level]),
    ]
    parts = [general, _LOM.metaMetadata(_LOM.metadataSchema("LOMv1.0"))]
    if record.formats:
        parts.append(_LOM.technical(*(_LOM.format(_legal(mime)) for mime in record.formats)))
    if educational:
        parts.append(_LOM.educational(*educational))
    parts += [_LOM.relation(kind) for kind in _terms("kind", record.relation_kinds)]
    if record.derived:
        derived = ", ".join(record.derived).replace("_", " ")
        parts.append(_LOM.annotation(_text("description", f"Derived by StudyLens: {derived}")))
    if fit:
        source = "Felder-Silverman fuzzy membership"
        paths = (
            _LOM.taxonPath(_text("source", source), _LOM.taxon(_LOM.id(pole), _text("entry", f"{share:.4f}")))
            for pole, share in fit.items()
        )
        parts.append(_LOM.classification(*paths))
    return _LOM.lom(*parts)


def exported_record(row: Mapping[Any, Any]) -> Any:
    """The record of one row of the `object` table."""
    title = row["title"] if isinstance(row["title"], str) else ""
    fit = {pole: row[pole] for pole in MATERIAL_POLES}
    record = lom_record(row["course"], row["object"], title, Record.of(row["lom"]), fit)
    if row["fitsource"] == TEACHER:
        record[-1].append(_text("description", "Chosen by the teacher"))
    return record


def write_lom(objects: pd.DataFrame, output: IO[bytes]) -> None:
    """Rows of the `object` table as one document, with a `lom` element for each."""
    write_document("records", map(exported_record, objects.to_dict("records")), output)


def write_lom_files(objects: pd.DataFrame, folder: Path) -> int:
    """A file for each row of the `object` table, in a folder for each course. Returns how many."""
    for row in objects.to_dict("records"):
        path = folder / _file_name(row["course"]) / f"{_file_name(row['object'])}.xml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            etree.tostring(exported_record(row), xml_declaration=True, encoding="UTF-8", pretty_print=True)
        )
    return len(objects)


def write_profiles(styles: pd.DataFrame, output: IO[bytes]) -> None:
    """Rows of the `style` table as one document, with a `profile` for each learner in each course."""
    profiles: dict[tuple[str, str], dict[str, Any]] = {}
    for row in styles[["course", "learner", "dimension", "score", "confidence", "source"]].itertuples():
        profiles.setdefault((row.course, row.learner), {})[row.dimension] = row
    elements = (
        E.profile(
            *(_dimension(rows[name]) for name in DIMENSIONS if name in rows),
            course=_legal(course),
            learner=_legal(learner),
        )
        for (course, learner), rows in profiles.items()
    )
    write_document("profiles", elements, output)


def write_document(root: str, elements: Iterable[Any], output: IO[bytes]) -> None:
    output.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<{root}>\n'.encode())
    for element in elements:
        output.write(etree.tostring(element, encoding="utf-8", pretty_print=True))
    output.write(f"</{root}>\n".encode())


def _dimension(row: Any) -> Any:
    element = E.dimension(name=row.dimension, source=row.source)
    if pd.notna(row.score):
        element.set("score", f"{row.score:.4g}")
        if pd.notna(row.confidence):
            element.set("confidence", f"{row.confidence:.3g}")
        above = round((1 + row.score / MAX_SCORE) / 2, 3)
        for pole, share in zip(POLES[row.dimension], (1 - above, above), strict=True):
            element.append(E.pole(name=pole, preference=f"{share:.3f}"))
    return element


def _terms(element: str, values: Iterable[str | None]) -> list[Any]:
    return [_LOM(element, _LOM.source("LOMv1.0"), _LOM.value(value)) for value in values if value]


def _text(element: str, text: str) -> Any:
    return _LOM(element, _LOM.string(_legal(text)))


def _file_name(id: str) -> str:
    """An id can be any text, and some file systems ignore case: a digest keeps changed names apart."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", id.lower())[:60]
    return id if id and plain == id else f"{plain}.{sha256(id.encode()).hexdigest()[:10]}"


def _legal(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)
