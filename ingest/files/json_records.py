"""The objects of a JSON or JSON Lines file, one at a time."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import ijson

from studylens.ingest.errors import InputError
from studylens.ingest.files import limits
from studylens.ingest.files.file import File
from studylens.ingest.files.text_columns import BLANK

Json = dict[str, Any]
Event = tuple[str, Any]
_CHUNK = 2**14
_OPTIONS = {"multiple_values": True, "use_float": True}
"""With floats, whole numbers are limited to 64 bits. Without, one of thousands of digits crashes ijson."""
_OUTER_LIST = object()
"""Stands for a list around the objects, whose items are handed on and not gathered."""
_WRAPPED = ("statements", "data")
"""The keys under which an xAPI result and a Caliper envelope have their lists."""
_STRING = r'"(?:[^"\\]|\\.)*"'
WRAPPER = rf'\{{\s*(?:{_STRING}\s*:\s*(?:{_STRING}|[\w.]+)\s*,\s*)*"(?P<key>{"|".join(_WRAPPED)})"\s*:\s*\['
_DOCUMENT = re.compile(r"\s*(?:\[\s*[\[\]{]|\{[ \t]*[\r\n])")
_WRAPPER = re.compile(rf"\s*{WRAPPER}")
_FIRST_OBJECT = re.compile(r"(?:\[ ?)?\{")
_FAULTS = (ijson.JSONError, UnicodeDecodeError)
_decoder = json.JSONDecoder(strict=False)


def is_document(file: File) -> bool:
    """Rather than JSON Lines. Envelopes are mostly saved one to a line, and only a very long one is a document."""
    head = file.head_text
    wrapper = _WRAPPER.match(head)
    return bool(_DOCUMENT.match(head) or (wrapper and (wrapper["key"] != "data" or not re.search(r"\}\s*\n\{", head))))


def objects(file: File) -> Iterator[Json | None]:
    """A line of JSON Lines that is not an object gives None: logs get cut and spliced."""
    if is_document(file):
        return document_objects(file)
    values = (embedded(line) for line in file.lines() if line.strip(BLANK))
    return (found for value in values for found in (unwrapped(value, ()) if value is not None else [None]))


def first_objects(file: File, count: int = 20) -> list[Json]:
    """A few objects to recognise a file by; none if it is not JSON."""
    if not re.search(r'\{\s*"', file.head_text) or file.head.startswith(b"PK") or file.head_text.lstrip()[:1] == "<":
        return []
    found = []
    with suppress(InputError):
        for value in islice(objects(file), count):
            found += [value] if value else []
    return found


def unwrapped(value: Any, wrappers: Sequence[str]) -> list[Json]:
    """The objects in a list, or under the first of the keys `wrappers` that an object has, or else itself."""
    if isinstance(value, list):
        return [found for item in value for found in unwrapped(item, wrappers)]
    if not isinstance(value, dict):
        return []
    inner = next((value[key] for key in wrappers if isinstance(value.get(key), dict | list)), None)
    return [value] if inner is None else unwrapped(inner, wrappers)


def embedded(text: str) -> Any:
    """The object, or list of objects, that a text ends with. Loggers put NUL bytes or a syslog header in front."""
    start = _FIRST_OBJECT.search(text) if "{" in text else None
    try:
        return _decoder.raw_decode(text, start.start())[0] if start else None
    except (ValueError, RecursionError):
        return None


def document_objects(file: File) -> Iterator[Json]:
    """The outermost objects, inside any lists and an xAPI result. Only one is ever held."""
    held = 0

    def events() -> Iterator[Event]:
        nonlocal held
        parsed = ijson.sendable_list()
        parser = ijson.basic_parse_coro(parsed, **_OPTIONS)
        with file.text() as stream:
            while text := stream.read(max(_CHUNK, held)):  # ever more, as ijson goes over an unfinished string anew
                if held > limits.DOCUMENT_BYTES:
                    raise file.error(f"has a value larger than the limit of {limits.spelt(limits.DOCUMENT_BYTES)}")
                held += len(text)
                try:
                    parser.send(text.encode())
                finally:  # what comes before a fault still shows whose file it is
                    yield from parsed
                    parsed.clear()
        parser.close()

    try:
        for found in _outermost(file, events()):
            held = 0
            yield found
    except _FAULTS as error:
        raise file.error(f"is not valid JSON, or is cut short ({_cause(error)})", _line_of_fault(file)) from None


def _outermost(file: File, events: Iterable[Event]) -> Iterator[Json]:
    """`ijson.items` would have to know the wrapping beforehand, and has no limit on nesting."""
    opened: list[Any] = [_OUTER_LIST]
    key, wrapped = None, "statements"
    if (wrapper := _WRAPPER.match(file.head_text)) and '"dataVersion"' in wrapper[0]:
        wrapped = wrapper["key"]
    for event, value in events:
        if event == "map_key":
            key = value
        elif event == "end_map":
            closed = opened.pop()
            if opened[-1] is _OUTER_LIST and closed.get(wrapped) is not _OUTER_LIST:
                yield closed
        elif event == "end_array":
            opened.pop()
        else:
            parent = opened[-1]
            if event == "start_map":
                opened.append(value := {})
            elif event == "start_array":
                is_outer = parent is _OUTER_LIST or (key == wrapped and len(opened) == 2)
                opened.append(value := _OUTER_LIST if is_outer else [])
            if len(opened) > limits.NESTING + 1:
                raise file.error(f"is nested deeper than the limit of {limits.NESTING} levels")
            if isinstance(parent, dict):
                parent[key] = value
            elif parent is not _OUTER_LIST:
                parent.append(value)


def _cause(error: Exception) -> str:
    """ijson says what is wrong, and on a second line where. That matters in a file of one long line."""
    said = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
    what, near, *_ = [*said.partition("(right here)")[0].split("\n"), ""]
    what = what.rpartition(": ")[2].rstrip(".")
    return f"{what}, near {' '.join(near.split())!r}" if near.strip() else what


def _line_of_fault(file: File) -> int:
    """ijson counts no lines, so a file that has failed is given to it again, a line at a time."""
    parser, line = ijson.basic_parse_coro(parsed := ijson.sendable_list(), **_OPTIONS), 1
    with file.text() as stream, suppress(*_FAULTS):
        while text := stream.readline(2**20):
            parser.send(text.encode())
            parsed.clear()
            line += text.endswith(("\n", "\r"))
        parser.close()
    return line


def part(value: Any, *path: str) -> Json:
    """The object at a path of keys, or an empty one: no field of a log can be trusted to have its type."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
