"""Working formulas out in Python. The plugin's `classes/formula.php` has the same operations."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from studylens.plugin.pages.strings import ENGLISH

Names = Mapping[str, Any]


class Evaluator:
    """A host gives it the values of names, and its own operations: those that depend on the viewer or the time."""

    def __init__(self, value_of: Callable[[str], Any], **operations: Callable[..., Any]) -> None:
        self._value_of, self._operations = value_of, OPERATIONS | operations

    def __call__(self, formula: Any, names: Names) -> Any:
        if type(formula) is not list:
            return {key: self(item, names) for key, item in formula.items()} if type(formula) is dict else formula
        match formula[0]:
            case "name":
                return names[formula[1]] if formula[1] in names else self._value_of(formula[1])
            case "at":
                value = self(formula[1], names)
                for key in formula[2:]:
                    value = _at(value, key if type(key) is str else self(key, names))
                return value
            case "case":
                for i in range(1, len(formula) - 1, 2):
                    if self(formula[i], names):
                        return self(formula[i + 1], names)
                return self(formula[-1], names)
            case "or":
                return self(formula[1], names) or self(formula[2], names)
            case "let":
                _, value, name, body = formula
                return self(body, {**names, name: self(value, names)})
            case "each":
                _, items, name, body = formula
                items = self(items, names) or ()
                pairs = items.items() if isinstance(items, dict) else enumerate(items)
                results = (self(body, {**names, name: item, f"{name}#": key}) for key, item in pairs)
                return [result for result in results if result is not None]
        return self._operations[formula[0]](*[self(argument, names) for argument in formula[1:]])


def _at(value: Any, key: Any) -> Any:
    if isinstance(value, dict):
        return value.get(str(key))
    return value[key] if isinstance(value, list) and isinstance(key, int) and 0 <= key < len(value) else None


def _if_known(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *numbers: None if None in numbers else function(*numbers)


def _grouped(rows: list[Names], column: str) -> list[list[Names]]:
    groups: dict[Any, list[Names]] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return list(groups.values())


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda number, divisor: number / divisor if divisor else None,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "abs": abs,
    "floor": math.floor,
}
OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: _if_known(function) for name, function in _ARITHMETIC.items()},
    "list": lambda *items: list(items),
    "not": operator.not_,
    "==": operator.eq,
    "among": lambda value, values: value in values,
    "digits": lambda text: int(text) if re.fullmatch("[0-9]{1,8}", text or "") else None,
    "count": lambda items: len(items or ()),
    "max": lambda numbers: max((number for number in numbers or () if number is not None), default=None),
    "min": lambda numbers: min((number for number in numbers or () if number is not None), default=None),
    "sum": lambda numbers: sum(number for number in numbers or () if number is not None),
    "join": lambda items, between: between.join("" if item is None else str(item) for item in items),
    "slice": lambda items, start, stop: items[start:stop],
    "sorted": lambda rows, column: sorted(rows, key=operator.itemgetter(column)),
    "grouped": _grouped,
    "merge": lambda *records: {name: value for record in records for name, value in (record or {}).items()},
    "flatten": lambda lists: [item for items in lists for item in items or ()],
    "letter": _if_known(lambda text, slot: text[slot - 1 : slot]),
    "say": ENGLISH.say_if_known,
}
