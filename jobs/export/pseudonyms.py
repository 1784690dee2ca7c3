"""Exports with no name or id of a learner left in them."""

import hmac
import re
import secrets
from functools import cache

import pandas as pd

from studylens.ingest.store import write_atomically
from studylens.jobs.workspace.folder import Workspace

_FREE_TEXT = ("title", "reason", "reasons")
_WORD = re.compile(r"[\w@.+-]*\w")
_LONGEST_NAME = 6
"""In words."""
_SHORTEST_NUMBER = 5
"""A shorter number in a title is a week or a year far more often than it is somebody's id."""


class Pseudonyms:
    """A learner has the same one in every table and every export of a workspace, for as long as its key is kept."""

    def __init__(self, workspace: Workspace) -> None:
        self._key = _key(workspace)
        self.of = cache(self._of)
        people = workspace.store().frame("enrolments")[["learner", "name"]].drop_duplicates()
        ids = people["learner"][~people["learner"].str.fullmatch(rf"\d{{0,{_SHORTEST_NUMBER - 1}}}")]
        known = [*zip(ids, ids, strict=True), *people.dropna()[["name", "learner"]].itertuples(index=False)]
        self._whose = {_spelling(_WORD.findall(text)): learner for text, learner in known}

    def apply(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows also go into the order of pseudonyms, since that of ids would give them away."""
        for column in rows.columns.intersection(_FREE_TEXT):
            texts = rows[column].dropna().unique()
            rows = rows.assign(**{column: rows[column].map({text: self._without_people(text) for text in texts})})
        if "learner" not in rows:
            return rows
        rows = rows.assign(learner=rows["learner"].map(self.of).astype("str"))
        return rows.sort_values(["course", "learner"], kind="stable", ignore_index=True)

    def _of(self, learner: str) -> str:
        """It starts with a letter, so that no spreadsheet takes it for a number."""
        return "p" + hmac.new(self._key, learner.encode(), "sha256").hexdigest()[:20]

    def _without_people(self, text: str) -> str:
        """A teacher may have called an activity "Resit for Ana Vega"."""
        words = list(_WORD.finditer(text))
        for length in range(_LONGEST_NAME, 0, -1):
            for first in range(len(words) - length + 1):
                some = words[first : first + length]
                if learner := self._whose.get(_spelling([word[0] for word in some])):
                    before, after = text[: some[0].start()], text[some[-1].end() :]
                    return self._without_people(before) + self.of(learner) + self._without_people(after)
        return text


def _spelling(words: list[str]) -> tuple[str, ...]:
    """The same for "Ana Vega" and "VEGA, Ana"."""
    return tuple(sorted(word.casefold() for word in words))


def _key(workspace: Workspace) -> bytes:
    path = workspace.path / "pseudonym.key"
    if not path.exists():
        with workspace.locked():
            if not path.exists():
                write_atomically(path, secrets.token_hex(32).encode())
    return path.read_bytes().strip()
