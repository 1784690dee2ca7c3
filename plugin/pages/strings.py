"""The Moodle plugin's language strings, filled in as Moodle's `get_string` does it."""

import re
from functools import cache

from studylens.plugin.package import SOURCE

_ASSIGNMENT = re.compile(r"^\$string\['([^']+)'\] = '((?:[^'\\]|\\.)*)';", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\{\$a(?:->(\w+))?\}")


@cache
def strings() -> dict[str, str]:
    php = (SOURCE / "lang/en/local_studylens.php").read_text(encoding="utf-8")
    return {key: re.sub(r"\\(['\\])", r"\1", text) for key, text in _ASSIGNMENT.findall(php)}


def say(key: str, a: object = None, /, **fields: object) -> str:
    """A string with `{$a}` or `{$a->field}` filled in. A key that ends in `_one` stands in when `a` is 1."""
    if a == 1 and f"{key}_one" in strings():
        key += "_one"

    def filled(found: re.Match[str]) -> str:
        value = fields[found[1]] if found[1] else a
        return "" if value is None else str(value)

    return _PLACEHOLDER.sub(filled, strings()[key])
