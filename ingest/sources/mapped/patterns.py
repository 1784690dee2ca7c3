"""Patterns such as `/course/{course}/video/*?id={object}`, matched against whole columns."""

import re
from collections.abc import Callable
from functools import cached_property
from urllib.parse import unquote, unquote_plus

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_ORIGIN = r"^(?:[A-Z]+ )?(?:\w+://[^/]*)?"


class Column:
    """Texts that may be addresses. They are taken apart once, however many patterns are tried."""

    def __init__(self, texts: pd.Series) -> None:
        self.texts = texts

    @cached_property
    def without_fragment(self) -> "Column":
        return Column(self.texts.str.replace("(?s)#.*", "", regex=True))

    @cached_property
    def path(self) -> pd.Series:
        path = self.texts.str.replace(r"(?s)\?.*", "", regex=True).str.replace(_ORIGIN, "", n=1, regex=True)
        return _decoded(path, unquote).str.rstrip("/")


class Pattern:
    """One that begins with a slash is for addresses: host, unnamed parameters and their order do not matter."""

    def __init__(self, text: str) -> None:
        self.names = PLACEHOLDER.findall(text)
        self._is_address = text.startswith("/")
        self._has_fragment = "#" in text
        path, _, query = text.partition("?") if self._is_address else (text, "", "")
        self._path = _Glob(path.rstrip("/"), "[^/]+") if self._is_address else _Glob(text, ".+?")
        pairs = (pair.partition("=") for pair in query.split("&") if pair)
        self._query = {key: _Glob(value if equals else "*", ".+?") for key, equals, value in pairs}

    def match(self, column: Column, rows: pd.Index) -> pd.DataFrame:
        """Those of the `rows` that fit, with a column for each capture."""
        if not self._is_address:
            return self._path.match(column.texts[rows])
        address = column if self._has_fragment else column.without_fragment
        found = self._path.match(address.path[rows])
        for key, glob in self._query.items():
            # A browser encodes a name such as ids[], and so each character may stand either way.
            name = "".join(f"(?:{re.escape(letter)}|%{letter.encode().hex('%')})" for letter in key)
            parameter = rf"\?(?:.*&)?{name}(?:=(?P<c0>[^&]*))?(?:&|$)"
            value = _extracted(address.texts[found.index], parameter, ["value"])["value"]
            found = joined(found, glob.match(_decoded(value, unquote_plus)))
        return found


def joined(found: pd.DataFrame, more: pd.DataFrame) -> pd.DataFrame:
    """The rows of `more`, with the captures of both."""
    return pd.DataFrame(dict(found.loc[more.index].items()) | dict(more.items()), more.index)


class _Glob:
    def __init__(self, text: str, capture: str) -> None:
        pieces = PLACEHOLDER.split(text)
        first, *others = (".*".join(map(re.escape, piece.split("*"))) for piece in pieces[::2])
        self._names = pieces[1::2]
        self._regex = f"^{first}{''.join(f'(?P<c{place}>{capture}){after}' for place, after in enumerate(others))}$"

    def match(self, texts: pd.Series) -> pd.DataFrame:
        return _extracted(texts, self._regex, self._names)


def _extracted(texts: pd.Series, regex: str, names: list[str]) -> pd.DataFrame:
    """As `texts.str.extract(regex).dropna()`, which would go through Python for each text."""
    values, regex = pa.array(texts, pa.large_string()), f"(?is){regex}"
    fits = pc.match_substring_regex(values, regex)
    found = pc.extract_regex(values.filter(fits), regex) if names else None
    columns = {name: pd.array(pc.struct_field(found, [place]), "str") for place, name in enumerate(names)}
    return pd.DataFrame(columns, texts.index[fits.to_numpy(zero_copy_only=False)])


def _decoded(texts: pd.Series, decode: Callable[[str], str]) -> pd.Series:
    encoded = texts[texts.str.contains("[%+]")]
    return texts.mask(texts.index.isin(encoded.index), encoded.map(decode)) if len(encoded) else texts
