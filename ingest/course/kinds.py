"""What kind of material an object is: the teacher's choice, else its tags, else its LOM record, else its module."""

import re
from functools import lru_cache
from typing import Any

import pandas as pd

from studylens.ingest.frames import records

KINDS = (
    "content",
    "video",
    "textbook",
    "selfass",
    "quiz",
    "exercise",
    "homework",
    "forum",
    "wiki",
    "outline",
    "example",
    "intro",
    "knowledge_map",
)
_IMPLIED = {"video": "content", "textbook": "content", "homework": "exercise"}
_BY_MODULE = {
    **dict.fromkeys(["page", "resource", "url", "folder", "lesson", "glossary", "imscp"], "content"),
    **dict.fromkeys(["workshop", "scorm", "h5pactivity", "hvp"], "exercise"),
    "book": "textbook",
    "assign": "homework",
    **{module: module for module in ("video", "quiz", "forum", "wiki")},
}
_BY_TAG = {
    **{kind.replace("_", ""): kind for kind in KINDS},
    "selfassessment": "selfass",
    "introduction": "intro",
    "conceptmap": "knowledge_map",
    "mindmap": "knowledge_map",
}
_BY_RESOURCE_TYPE = {
    **dict.fromkeys(["exercise", "simulation", "experiment", "problem statement"], "exercise"),
    **dict.fromkeys(["diagram", "figure", "graph", "slide", "table", "narrative text", "lecture"], "content"),
    "self assessment": "selfass",
    "exam": "quiz",
    "index": "outline",
}


_DESCRIBED_BY = ["course", "id", "module", "graded", "mime", "media", "tags", "default_kinds", "chosen_kinds"]


@lru_cache(maxsize=4096)
def kind_named(word: str) -> str | None:
    """The kind that a tag or a teacher's word names, however it is spelt: `Self-assessment`, `examples`."""
    letters = re.sub(r"[\W_]", "", word.lower())
    return _BY_TAG.get(letters) or _BY_TAG.get(letters.removesuffix("s"))


def resolve_kinds(objects: pd.DataFrame, lom: pd.DataFrame) -> tuple[list[frozenset[str]], list[str]]:
    """Each object's kinds, and where they came from: teacher, tag, lom or default."""
    by_lom = {(record["course"], record["object"]): _from_lom(record) for record in records(lom)}
    kinds, sources = [], []
    for row in records(objects[_DESCRIBED_BY]):
        if row["chosen_kinds"] is not None:
            found, source = set(row["chosen_kinds"]), "teacher"
        elif found := {kind for tag in row["tags"] or () if (kind := kind_named(tag))}:
            source = "tag"
        elif found := by_lom.get((row["course"], row["id"]), set()):
            source = "lom"
            # A record that says "lecture" or "exercise" does not stop a video being a video, or homework homework.
            found = found | {kind for kind in _default(row) if _IMPLIED.get(kind) in found}
        else:
            found, source = _default(row), "default"
        kinds.append(_with_implied(frozenset(found)))
        sources.append(source)
    return kinds, sources


def _from_lom(record: dict[str, Any]) -> set[str]:
    kinds = {_BY_RESOURCE_TYPE[name] for name in record["resource_types"] or () if name in _BY_RESOURCE_TYPE}
    if any(mime.startswith("video/") for mime in record["formats"] or ()):
        kinds.add("video")
    return kinds


def _default(row: dict[str, Any]) -> set[str]:
    if row["default_kinds"] is not None:
        return set(row["default_kinds"])
    kind = _BY_MODULE.get(row["module"])
    if kind == "quiz" and row["graded"] == 0:
        return {"selfass"}
    if kind is None:
        return set()
    is_video = "video" in (row["media"] or ()) or str(row["mime"]).startswith("video/")
    return {kind, "video"} if is_video and kind in ("content", "textbook") else {kind}


@lru_cache(maxsize=4096)
def _with_implied(kinds: frozenset[str]) -> frozenset[str]:
    return kinds.union(_IMPLIED[kind] for kind in kinds if kind in _IMPLIED)
