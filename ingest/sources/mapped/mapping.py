"""What a mapping.toml says: which columns are which, and what each kind of row means."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from studylens.ingest.course.kinds import KINDS, kind_named
from studylens.ingest.files.clicks import Fact, Player
from studylens.ingest.files.file import File
from studylens.ingest.files.sheets import plain
from studylens.ingest.sources.mapped.patterns import PLACEHOLDER, Column, Pattern, joined
from studylens.ingest.tables import Action
from studylens.ingest.zones import known_zone

NAME = "mapping.toml"
SKIP = "skip"
FIELDS = (
    *("learner", "time", "course", "action", "id", "name", "role", "object", "kind", "title", "deadline"),
    *("thread", "post", "reply_to", "page", "recipient", "conversation"),
    *("seconds", "position", "jump_to", "length", "score", "max_score", "question"),
)
_ACTION_NAMES: dict[str, str] = {
    **{action: action for action in Action},
    "video_pause": Player.PAUSE,
    "video_stop": Player.PAUSE,
    "video_seek": Player.SEEK,
    **{fact: fact for fact in (Fact.ENROL, Fact.UNENROL, Fact.COMPLETE, Fact.MARK)},
    SKIP: SKIP,
}
ACTIONS = {plain(name): action for name, action in _ACTION_NAMES.items()}
_SETTINGS = {"files": (str, list), "course": (str, int), "timezone": str, "date_order": str, "log_format": str}
_SETTINGS |= {"private_messages": bool, "fields": dict, "rule": list}
_ADDRESS_COLUMNS = {"ip", "ipaddress", "clientip", "remoteaddr", "remoteip", "httpxforwardedfor"}


@dataclass(frozen=True)
class Rule:
    when: dict[str, list[Pattern]]
    values: dict[str, str]
    """Templates, by field."""

    def apply(self, columns: dict[str, Column], rows: pd.Index) -> pd.DataFrame:
        """Those of the `rows` that it fits, with the fields that it gives."""
        captures = pd.DataFrame(index=rows)
        for name, patterns in self.when.items():
            found = pd.concat([pattern.match(columns[name], captures.index) for pattern in patterns])
            captures = joined(captures, found[~found.index.duplicated()])
            if not len(captures):
                return pd.DataFrame(index=captures.index)
        filled = {field: _filled(template, captures, columns) for field, template in self.values.items()}
        return captures[[name for name in captures if name in FIELDS]].assign(**filled)

    def columns(self) -> set[str]:
        captured = {name for patterns in self.when.values() for pattern in patterns for name in pattern.names}
        used = {name for template in self.values.values() for name in PLACEHOLDER.findall(template)}
        return {*self.when, *map(plain, used - captured)}

    def gives(self, field: str) -> bool:
        return field in self.values or any(
            field in found.names for patterns in self.when.values() for found in patterns
        )


def _filled(template: str, captures: pd.DataFrame, columns: dict[str, Column]) -> pd.Series:
    """Empty if any part is, so that `video-{id}` never makes one object of all rows without an id."""
    first, *pieces = PLACEHOLDER.split(template)
    text = pd.Series(first, captures.index, "str")
    for name, after in zip(pieces[::2], pieces[1::2], strict=True):
        value = captures[name] if name in captures else columns[plain(name)].texts[captures.index]
        text += value.mask(value == "") + after
    return text.fillna("")


class Mapping:
    def __init__(self, file: File) -> None:
        self.file = file
        values = _keys(file.toml())
        for key, value in values.items():
            if key not in _SETTINGS:
                raise file.error(f"there is no key {key}; the keys are {', '.join(_SETTINGS)}")
            if not isinstance(value, _SETTINGS[key]):  # type: ignore[arg-type]
                raise file.error(f"{key} cannot be {value!r}")
        self.files = _texts(values.get("files", []))
        self.course = str(values.get("course", ""))
        self.log_format: str | None = values.get("log_format")
        self.private_messages: bool = values.get("private_messages", False)
        self.date_order: str | None = values.get("date_order")
        self.timezone: str | None = values.get("timezone")
        self.headings = {
            field: _texts(names) for field, names in self._known(values.get("fields", {}), "[fields]").items()
        }
        self.fields = {field: list(map(plain, names)) for field, names in self.headings.items()}
        self.rules = [self._rule(rule, f"rule {number}") for number, rule in enumerate(values.get("rule", []), 1)]
        self._check()

    def _known(self, table: dict[str, Any], place: str) -> dict[str, Any]:
        table = _keys(table)
        if unknown := [key for key in table if key not in FIELDS]:
            raise self.file.error(f"{place}: there is no field {unknown[0]}; the fields are {', '.join(FIELDS)}")
        return table

    def _rule(self, table: Any, place: str) -> Rule:
        table = _keys(table) if isinstance(table, dict) else {}
        when = table.pop("when", None)
        if not isinstance(when, dict) or "action" not in table:
            raise self.file.error(f'{place} needs an action, and a condition such as when = {{ url = "/video/*" }}')
        values = {field: ",".join(_texts(value)) for field, value in self._known(table, place).items()}
        if plain(values["action"]) not in ACTIONS:
            raise self.file.error(f"{place}: {values['action']!r} is none of {', '.join(_ACTION_NAMES)}")
        for kind in values.get("kind", "").split(","):
            if kind and "{" not in kind and not kind_named(kind):
                raise self.file.error(f"{place}: {kind!r} is none of {', '.join(KINDS)}")
        return Rule({column: list(map(Pattern, _texts(texts))) for column, texts in flattened(when).items()}, values)

    def _check(self) -> None:
        if not self.rules and "action" not in self.fields:
            raise self.file.error("needs a [[rule]] for each kind of row, or an action in [fields]")
        if not _ADDRESS_COLUMNS.isdisjoint(self.fields.get("learner", [])):
            raise self.file.error("a learner cannot be known by IP address: people share them, and none is ever stored")
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise self.file.error('date_order is "dmy", "mdy" or "ymd"')
        try:
            self.timezone = self.timezone and known_zone(self.timezone)
        except ValueError as error:
            raise self.file.error(str(error)) from None

    def apply(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The fields that the first fitting rule gives each row. Rows that are alike are judged once."""
        names = sorted({name for rule in self.rules for name in rule.columns()})
        if not names:
            return rows[[]]
        rows = rows.reindex(columns=names, fill_value="")
        kinds = rows.groupby(names, sort=False).ngroup()
        examples = rows[~kinds.duplicated()].reset_index(drop=True)
        columns, left = {name: Column(texts) for name, texts in examples.items()}, examples.index
        found = [pd.DataFrame()]
        for rule in self.rules:
            if len(left):
                found.append(rule.apply(columns, left))
                left = left.difference(found[-1].index)
        return pd.concat(found).reindex(examples.index).astype("str").take(kinds).set_axis(rows.index)

    def actions(self) -> set[str]:
        return {ACTIONS[plain(rule.values["action"])] for rule in self.rules}


def flattened(values: dict[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    """Nested keys as one plain name each, so that `user.id` finds {"user": {"id": 7}}."""
    flat = {}
    for key, value in values.items():
        if not isinstance(value, dict):
            flat[prefix + plain(key)] = value
        elif depth < 8:
            flat |= flattened(value, prefix + plain(key), depth + 1)
    return flat


def _keys(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower().replace("-", "_"): value for key, value in table.items()}


def _texts(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list) else [value])]
