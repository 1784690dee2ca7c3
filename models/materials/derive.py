"""A LOM record for an activity that has none, or only part of one."""

import re
from collections.abc import Collection
from functools import lru_cache
from mimetypes import MimeTypes

import numpy as np

from studylens.models.materials.evidence import element_evidence, evidence
from studylens.models.materials.record import ELEMENTS, EXAMPLE, RESOURCE_TYPES, Record

_HTML = ("text/html",)
_READ = Record(interactivity_type="expositive", interactivity_level="low")
_DONE = Record(interactivity_type="active", interactivity_level="high")
_BY_MODULE = {
    **dict.fromkeys(["resource", "url", "folder", "imscp"], _READ),
    **dict.fromkeys(["page", "book", "glossary"], _READ._replace(formats=_HTML)),
    "lesson": Record(_HTML, "mixed", "medium"),
    **dict.fromkeys(["scorm", "h5pactivity", "hvp", "data", "bigbluebuttonbn"], _DONE),
    **dict.fromkeys(["forum", "wiki", "chat"], _DONE._replace(formats=_HTML)),
    **dict.fromkeys(["assign", "workshop"], Record((), "active", "medium", ("problem statement",))),
    **dict.fromkeys(["choice", "feedback", "survey"], Record((), "active", "medium", ("questionnaire",))),
}
_BY_KIND = {  # each is laid over those before it
    "content": _READ,
    "exercise": Record(interactivity_type="active"),
    "forum": _DONE,
    "wiki": _DONE,
    "homework": _BY_MODULE["assign"],
    "quiz": Record((), "active", "medium", ("exam",)),
    "selfass": _DONE._replace(resource_types=("self assessment",)),
    "textbook": _READ._replace(resource_types=("narrative text",)),
    "video": _READ,
    "intro": Record(resource_types=("index",)),
    "example": Record(resource_types=(EXAMPLE,)),
    "outline": Record(resource_types=("index",), relation_kinds=("haspart",)),
    "knowledge_map": Record(resource_types=("diagram",), relation_kinds=("haspart",)),
}
_TYPE_OF_TAG = {name.replace(" ", ""): name for name in RESOURCE_TYPES} | {
    "chart": "graph",
    "infographic": "diagram",
    "lab": "experiment",
    "problem": "problem statement",
    "reading": "narrative text",
    "theory": "lecture",
}
_PICTURES, _HANDS_ON = {"diagram", "figure", "graph"}, {"simulation", "experiment", "exercise"}
_SAYS_NOTHING = re.compile(r"application/.*(zip|compressed|tar$|octet-stream|moodle|h5p)|document/unknown")
"""Containers, which could hold anything."""
_FILE_TYPES = MimeTypes().types_map[True]  # Python's own list, so that no machine's differs


def derive_record(
    module: str | None,
    *,
    kinds: Collection[str] = (),
    mime: str | None = None,
    media: Collection[str] = (),
    tags: Collection[str] = (),
    title: str = "",
    kinds_are_stated: bool = False,
) -> Record:
    """`media` is what the activity embeds or links to: video, audio or image.

    Kinds that a teacher has stated decide whether it is a video, whatever its file or its links suggest.
    """
    if kinds_are_stated and "video" in kinds:
        mime, media, title = None, (), ""
    elif kinds_are_stated and kinds:
        mime, media = None if str(mime).startswith("video/") else mime, set(media) - {"video"}
    record = _BY_MODULE.get(module or "", Record())
    for kind in filter(kinds.__contains__, _BY_KIND):
        if kind != "content" or record.interactivity_type is None:
            record = record._replace(**{name: cell for name, cell in _BY_KIND[kind]._asdict().items() if cell})
    if named := [name for name in map(_type_named, tags) if name]:
        record = record._replace(resource_types=tuple(dict.fromkeys([*named, *record.resource_types])))
        if _HANDS_ON.intersection(named):
            record = record._replace(interactivity_type="active", interactivity_level="high")
    if module == "resource" and not mime:
        mime = _FILE_TYPES.get("." + title.rpartition(".")[2].lower()) if "." in title else None
    record = record._replace(formats=_formats(record, mime, {*media, *({"video"} & {*kinds})}))
    if not record.resource_types and any(name.startswith("image/") for name in record.formats[:1]):
        record = record._replace(resource_types=("figure",))
    return record._replace(derived=tuple(name for name in ELEMENTS if getattr(record, name)))


@lru_cache(maxsize=4096)
def with_stated(derived: Record, stated: Record) -> Record:
    """An author's record, with derived elements only where they cannot pull against it."""
    spoken = _dimensions(np.array(evidence(stated)))
    filled = {
        name: getattr(derived, name)
        for name in derived.derived
        if not getattr(stated, name) and not (spoken & _dimensions(element_evidence(derived, name))).any()
    }
    return stated._replace(**filled, derived=tuple(filled))


def _formats(record: Record, mime: str | None, media: set[str]) -> tuple[str, ...]:
    if mime and not _SAYS_NOTHING.match(mime):
        return (mime,)
    # A page that exists to show a recording or a diagram is not a text.
    if recorded := sorted(media & {"audio", "video"}):
        texts = record.formats if "narrative text" in record.resource_types else ()
        return (*texts, *(f"{medium}/*" for medium in recorded))
    pictures = ("image/*",) if "image" in media else ()
    return pictures if _PICTURES.intersection(record.resource_types) else (*record.formats, *pictures)


def _type_named(tag: str) -> str | None:
    letters = re.sub(r"[\W_]", "", tag.lower())
    return _TYPE_OF_TAG.get(letters) or _TYPE_OF_TAG.get(letters.removesuffix("s"))


def _dimensions(by_pole: np.ndarray) -> np.ndarray:
    return by_pole[::2] + by_pole[1::2] > 0
