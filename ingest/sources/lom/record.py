"""One LOM record: what identifies it, and the five elements that describe how it teaches."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

from lxml.etree import _Element as Element

from studylens.ingest.files.ids import digest
from studylens.ingest.sources.lom import vocabulary

_CATEGORIES = {"general", "lifecycle", "metametadata", "technical", "educational", "rights", "relation"}
_LISTS = ("formats", "resource_types", "relation_kinds")


class Scope(IntEnum):
    """How much of its package a record describes."""

    WHOLE = 0
    ORGANIZATION = 1
    PART = 2
    FILE = 3


@dataclass(frozen=True)
class Record:
    fingerprint: int
    titles: tuple[str, ...] = ()
    identifiers: tuple[tuple[str, str], ...] = ()
    """Catalog and entry."""
    locations: tuple[str, ...] = ()
    formats: tuple[str, ...] = ()
    interactivity_type: str | None = None
    interactivity_level: str | None = None
    resource_types: tuple[str, ...] = ()
    relation_kinds: tuple[str, ...] = ()
    scope: Scope = Scope.WHOLE

    def row(self, course: str, record: str, object: str | None) -> dict[str, Any]:
        return {
            "course": course,
            "record": record,
            "object": object,
            "title": self.titles[0] if self.titles else None,
            "interactivity_type": self.interactivity_type,
            "interactivity_level": self.interactivity_level,
            **{name: list(getattr(self, name)) for name in _LISTS},
        }

    def activity_row(self, course: str, object: str) -> dict[str, Any]:
        """An activity has one record, so a newer one replaces it."""
        return self.row(course, f"activity-{object}", object)


def name(element: Element) -> str:
    """An element's name without namespace or case, which are all that the bindings differ in."""
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""


def is_record(element: Element) -> bool:
    # IMS MD 1.1 calls it `record`, and OBAA may call it `obaa`.
    return name(element) in ("lom", "record", "obaa") and any(name(child) in _CATEGORIES for child in element)


def parse_record(lom: Element, scope: Scope) -> Record:
    types = _values(lom, "educational", "learningresourcetype")
    formats = [
        mime
        for element in _find(lom, "technical", "format")
        for text in _texts(element)
        for mime in vocabulary.formats(text)
    ]
    media = [vocabulary.MEDIA_NAMED_AS_TYPES.get(word) for spellings in types for word in spellings]
    return Record(
        fingerprint=digest(unicodedata.normalize("NFC", "\n".join(_texts(lom)))),
        titles=_distinct(text for title in _find(lom, "general", "title") for text in _texts(title)),
        identifiers=tuple(_identifiers(lom)),
        locations=_distinct(text for place in _find(lom, "technical", "location") for text in _texts(place)),
        formats=_distinct(formats or media),
        interactivity_type=_one_type(
            _terms(_values(lom, "educational", "interactivitytype"), vocabulary.INTERACTIVITY_TYPES)
        ),
        interactivity_level=_commonest(
            _terms(_values(lom, "educational", "interactivitylevel"), vocabulary.INTERACTIVITY_LEVELS)
        ),
        resource_types=_distinct(_terms(types, vocabulary.RESOURCE_TYPES)),
        relation_kinds=_distinct(_terms(_values(lom, "relation", "kind"), vocabulary.RELATION_KINDS)),
        scope=scope,
    )


def whole_package(records: list[Record]) -> Record:
    """One record for a package: each element comes from the widest records that give it."""

    def widest(element: str) -> list[Any]:
        giving = [record for record in records if getattr(record, element)]
        scope = min((record.scope for record in giving), default=None)
        return [getattr(record, element) for record in giving if record.scope == scope]

    def joined(element: str) -> tuple[str, ...]:
        return _distinct(value for values in widest(element) for value in values)

    return replace(
        min(records, key=lambda record: record.scope),
        formats=joined("formats"),
        interactivity_type=_one_type(widest("interactivity_type")),
        interactivity_level=_commonest(widest("interactivity_level")),
        resource_types=joined("resource_types"),
        # That a part "is part of" its package says nothing about the package.
        relation_kinds=_distinct(
            kind for record in records if record.scope < Scope.PART for kind in record.relation_kinds
        ),
    )


def _find(element: Element, *path: str) -> list[Element]:
    found = [element]
    for step in path:
        found = [child for parent in found for child in parent if name(child) == step]
    return found


def _texts(element: Element) -> list[str]:
    return [text for inner in element.iter() if name(inner) and (text := " ".join((inner.text or "").split()))]


def _values(lom: Element, *path: str) -> list[list[str]]:
    """For each vocabulary element, all its spellings: bare text, value, label, URI. The `source` is not one."""
    values = []
    for element in _find(lom, *path):
        texts = [element.text or "", *(text for child in element if name(child) != "source" for text in _texts(child))]
        values.append([vocabulary.bare(text) for text in [*texts, *map(str, element.attrib.values())]])
    return values


def _terms(values: list[list[str]], known: dict[str, str]) -> list[str]:
    return [term for spellings in values if (term := next(filter(None, map(known.get, spellings)), None))]


def _identifiers(lom: Element) -> Iterator[tuple[str, str]]:
    for element in _find(lom, "general", "identifier") + _find(lom, "general", "catalogentry"):
        catalog = " ".join(text for child in _find(element, "catalog") for text in _texts(child))
        entries = [text for child in _find(element, "entry") for text in _texts(child)]
        for entry in entries or filter(None, [(element.text or "").strip()]):
            yield catalog, entry


def _distinct(values: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, values)))


def _one_type(types: list[str]) -> str | None:
    return "mixed" if len(set(types)) > 1 else _commonest(types)


def _commonest(values: list[str]) -> str | None:
    return Counter(values).most_common(1)[0][0] if values else None
