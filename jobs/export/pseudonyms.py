"""Exports with no name or id of a learner left in them."""

import hmac
import re
import secrets
import unicodedata
from collections.abc import Iterator
from functools import cache
from urllib.parse import unquote

import pandas as pd
from anyascii import anyascii

from studylens.ingest.store import write_atomically
from studylens.jobs.workspace.folder import Workspace

_UNSPACED = "\u0e00-\u0e7f\u3041-\u30fa\u3400-\u9fff\uac00-\ud7af"
"""In Thai, Japanese, Chinese and Korean no space ends a name, so each character counts as a word."""
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII)
_TOO_COMMON = re.compile(r"\d{0,4}(\W+\d{1,4})*|.")
"""Short numbers in a title are a week or a date far more often than they are somebody's id."""
_SHORTEST_JOINED = 7
"""In letters. "AnaVega" is a name, but "Data" is not Da Ta's."""


class Pseudonyms:
    """A learner has the same one in every table and every export of a workspace, for as long as its key is kept."""

    def __init__(self, workspace: Workspace) -> None:
        self._key = _key(workspace)
        self.of, self._as_id = cache(self._of), cache(self._id_without_people)
        people = workspace.store().frame("enrolments")[["learner", "name"]].drop_duplicates()
        self._whose = {
            spelling: learner
            for learner, name in people.itertuples(index=False)
            for text in (learner, name)
            if pd.notna(text) and not _TOO_COMMON.fullmatch(text)
            for spelling in _spellings(text)
        }
        self._lengths = sorted(set(map(len, self._whose)) - {0}, reverse=True)

    def apply(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows also go into the order of pseudonyms, since that of ids would give them away."""
        ways = {"title": self._without_people, "reason": self._without_people}
        for column, disguise in (ways | {"course": self._as_id, "object": self._as_id, "learner": self.of}).items():
            if column in rows:
                disguised = {text: disguise(text) for text in rows[column].dropna().unique()}
                rows = rows.assign(**{column: rows[column].map(disguised).astype("str")})
        return rows.sort_values(["course", "learner"], kind="stable", ignore_index=True) if "learner" in rows else rows

    def _of(self, learner: str) -> str:
        """It starts with a letter, so that no spreadsheet takes it for a number."""
        return "p" + hmac.new(self._key, learner.encode(), "sha256").hexdigest()[:20]

    def _id_without_people(self, id: str) -> str:
        """It may be a title or a web address. All of it goes, as a number in it may be a learner's by chance."""
        text = unicodedata.normalize("NFC", unquote(id))
        return id if id.isdigit() or self._without_people(text) == text else self._of(f"\0{id}")

    def _without_people(self, text: str) -> str:
        """A teacher may have called an activity "Resit for Ana Vega"."""
        text = _ADDRESS.sub(lambda found: self.of(self._whose.get(_spelling(found[0]), found[0].lower())), text)
        return self._without_names(unicodedata.normalize("NFC", text))

    def _without_names(self, text: str) -> str:
        words = list(_WORD.finditer(text))
        plain = [_plain(word[0]) for word in words]
        for length in self._lengths:
            for first in range(len(words) - length + 1):
                if learner := self._whose.get(tuple(sorted(plain[first : first + length]))):
                    before, after = text[: words[first].start()], text[words[first + length - 1].end() :]
                    return self._without_names(before) + self.of(learner) + self._without_names(after)
        return text


def _spellings(name: str) -> Iterator[tuple[str, ...]]:
    """Its own, and those of its words run together, with any of them first."""
    yield _spelling(name)
    words = _words(name)
    if len("".join(words)) >= _SHORTEST_JOINED:
        yield from (("".join(words[first:] + words[:first]),) for first in range(len(words)))


def _spelling(text: str) -> tuple[str, ...]:
    """The same for "Ana García", "GARCIA, Ana" and "ana_garcia"."""
    return tuple(sorted(_words(text)))


def _words(text: str) -> list[str]:
    return [_plain(word) for word in _WORD.findall(unicodedata.normalize("NFC", text))]


def _plain(word: str) -> str:
    """Spelt in Latin letters, many Chinese characters would be the same."""
    return word if re.match(f"[{_UNSPACED}]", word) else anyascii(word.casefold())


def _key(workspace: Workspace) -> bytes:
    path = workspace.path / "pseudonym.key"
    if not path.exists():
        with workspace.locked():
            if not path.exists():
                write_atomically(path, secrets.token_hex(32).encode())
    return path.read_bytes().strip()
