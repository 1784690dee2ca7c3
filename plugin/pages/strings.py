"""The Moodle plugin's language strings, filled in as its `classes/words.php` does it."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache

from babel.dates import format_date
from babel.numbers import format_decimal

from studylens.plugin.package import SOURCE

_ASSIGNMENT = re.compile(r"^\$string\['([^']+)'\] = '((?:[^'\\]|\\.)*)';", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\{\$a(?:->(\w+))?\}")


@cache
def strings(code: str = "en") -> dict[str, str]:
    php = (SOURCE / "lang" / code / "local_studylens.php").read_text(encoding="utf-8")
    own = {key: re.sub(r"\\(['\\])", r"\1", text) for key, text in _ASSIGNMENT.findall(php)}
    return own if code == "en" else strings() | own


@dataclass(frozen=True)
class Language:
    code: str
    """Moodle's, which names its folder in `lang/`."""
    locale: str
    """Whose way of writing numbers and months it follows."""

    def say(self, key: str, a: object = None, /, **fields: object) -> str:
        """A string with `{$a}` or `{$a->field}` filled in. A key that ends in `_one` stands in when `a` is 1.

        An integer is written as a count, so an id must be given as text.
        """
        texts = strings(self.code)
        if a == 1 and f"{key}_one" in texts:
            key += "_one"

        def filled(found: re.Match[str]) -> str:
            value = fields[found[1]] if found[1] else a
            return "" if value is None else self.decimal(value) if type(value) is int else str(value)

        return _PLACEHOLDER.sub(filled, texts[key])

    def say_if_known(self, key: str, a: object) -> str | None:
        """The operation `say` of formulas."""
        if key not in strings():
            return None
        return self.say(key, **a) if isinstance(a, dict) else self.say(key, a)

    def decimal(self, number: float) -> str:
        return _decimal(number, self.locale)

    def date(self, time: datetime) -> str:
        return self._strftime("strftimedate", time)

    def moment(self, time: datetime) -> str:
        return self._strftime("strftimemoment", time)

    def _strftime(self, key: str, time: datetime) -> str:
        """As Moodle does it: the day has no leading zero, and the month's name is the reader's."""
        month = format_date(time, "MMM", self.locale)
        return time.strftime(self.say(key).replace("%d", str(time.day)).replace("%b", month))


@lru_cache(maxsize=4096)  # a page or a download has many numbers, and few different ones
def _decimal(number: float, locale: str) -> str:
    return format_decimal(f"{number:.2f}", "#,##0.##", locale)


ENGLISH = Language("en", "en")
LANGUAGES = {
    language.code: language
    for language in (ENGLISH, Language("es", "es"), Language("pt_br", "pt_BR"), Language("zh_cn", "zh_CN"))
}
