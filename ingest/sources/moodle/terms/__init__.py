"""What Moodle calls its columns, activities and events in each language.

Each TOML file here holds one language's terms in the form that `sheets.plain` gives them, across Moodle 3.1 to 5.1
and regional variants. They are the work of Moodle's translators (GPL-3.0-or-later). An event's name can be a whole
sentence, so it is listed as `listed_as` gives it: a long one only by its checksum.
"""

import tomllib
import zlib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from studylens.ingest.files.sheets import plain

LANGUAGES = ("en", "es", "fr", "pt", "de", "it", "id", "zh", "ca", "nl", "ru", "tr", "ja", "ar")
_LONGEST_TERM_BYTES = 18


@cache
def _pack(language: str) -> dict[str, Any]:
    return tomllib.loads(files(__name__).joinpath(f"{language}.toml").read_text(encoding="utf-8"))


@cache
def words(*keys: str) -> frozenset[str]:
    """Every language's terms for these."""
    return frozenset(term for name in LANGUAGES for key in keys for term in _pack(name)["words"].get(key, ()))


def language_of(headings: Iterable[str]) -> str:
    found = set(map(plain, headings))
    return max(LANGUAGES, key=lambda name: sum(not found.isdisjoint(terms) for terms in _pack(name)["words"].values()))


def module_named(name: str, language: str = "en") -> str | None:
    return _modules(language).get(plain(name))


def events_named(name: str, language: str) -> list[tuple[str, str]]:
    """The component and name of each event that is called so."""
    term = listed_as(name)
    return next((found for other in (language, *LANGUAGES) if (found := _events(other).get(term))), [])


def listed_as(event_name: str) -> str:
    term = plain(event_name)
    return term if len(term.encode()) <= _LONGEST_TERM_BYTES else f"#{zlib.crc32(term.encode()):08x}"


def logged_in_as(language: str) -> list[str]:
    """What stands between the two names in `Teacher as Student`."""
    return _pack(language)["logged_in_as"]["separator"] + _pack("en")["logged_in_as"]["separator"]


@cache
def _modules(language: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in (language, *LANGUAGES):
        for module, terms in _pack(name)["modules"].items():
            for term in terms:
                found.setdefault(term, module)
    return found


@cache
def _events(language: str) -> dict[str, list[tuple[str, str]]]:
    found: dict[str, list[tuple[str, str]]] = {}
    for component, events in _pack(language)["events"].items():
        for event, terms in events.items():
            for term in terms:
                found.setdefault(term, []).append((component, event))
    return found
