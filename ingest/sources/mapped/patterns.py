"""Patterns such as `/course/{course}/video/*?id={object}`."""

import re
from urllib.parse import parse_qsl, unquote

Captures = dict[str, str]
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_ORIGIN = re.compile(r"^(?:[A-Z]+ )?(?:\w+://[^/]*)?")


class Pattern:
    """One that begins with a slash is for addresses: host, unnamed parameters and their order do not matter."""

    def __init__(self, text: str) -> None:
        self.names = PLACEHOLDER.findall(text)
        self._is_address = text.startswith("/")
        self._has_fragment = "#" in text
        path, _, query = text.partition("?") if self._is_address else (text, "", "")
        self._path = _Glob(path.rstrip("/"), "[^/]+") if self._is_address else _Glob(text, ".+?")
        pairs = (pair.partition("=") for pair in query.split("&") if pair)
        self._query = {key.casefold(): _Glob(value if equals else "*", ".+?") for key, equals, value in pairs}

    def match(self, value: str) -> Captures | None:
        if not self._is_address:
            return self._path.match(value)
        address = _ORIGIN.sub("", value)
        path, _, query = (address if self._has_fragment else address.partition("#")[0]).partition("?")
        found = self._path.match(unquote(path).rstrip("/"))
        if found is None or not self._query:
            return found
        given = {key.casefold(): value for key, value in parse_qsl(query, keep_blank_values=True)}
        for key, glob in self._query.items():
            if key not in given or (more := glob.match(given[key])) is None:
                return None
            found |= more
        return found


class _Glob:
    def __init__(self, text: str, capture: str) -> None:
        pieces = PLACEHOLDER.split(text)
        self._names = pieces[1::2]
        literals = (".*".join(map(re.escape, piece.split("*"))) for piece in pieces[::2])
        self._regex = re.compile(f"({capture})".join(literals), re.IGNORECASE | re.DOTALL)

    def match(self, value: str) -> Captures | None:
        found = self._regex.fullmatch(value)
        return found and dict(zip(self._names, found.groups(), strict=True))
