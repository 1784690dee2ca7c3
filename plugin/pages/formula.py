"""Formulas: how a page's words and figures follow from the rows that its viewer may see.

A formula is written like a pandas expression, and kept as JSON, so that PHP can work it out as well as Python:
`[operation, *arguments]`, a record of formulas, or a constant. What is unknown is null, and stays so through look-ups,
arithmetic and comparisons. `evaluate.py` and the plugin's `classes/formula.php` hold the operations.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from studylens.plugin.pages.strings import strings

Value = Any
"""A formula, a constant, or a list or dict of them."""


def _operator(operation: str, *, reflected: bool = False) -> Callable[["Formula", Value], "Formula"]:
    return lambda own, other: Formula(operation, *((other, own) if reflected else (own, other)))


class Formula:
    def __init__(self, operation: str, *arguments: Value) -> None:
        self.operation, self.arguments = operation, arguments

    __add__, __sub__, __mul__, __truediv__ = map(_operator, "+-*/")
    __radd__, __rsub__, __rmul__, __rtruediv__ = (_operator(sign, reflected=True) for sign in "+-*/")
    __lt__, __le__, __gt__, __ge__ = map(_operator, ("<", "<=", ">", ">="))

    def __getitem__(self, key: Value) -> "Formula":
        return Formula("at", *(self.arguments if self.operation == "at" else [self]), key)

    def __or__(self, other: Value) -> "Formula":
        """This, unless it is null, false, zero or empty."""
        return Formula("or", self, other)

    def __and__(self, other: Value) -> "Formula":
        return when(self, other)

    def __invert__(self) -> "Formula":
        return Formula("not", self)

    def __abs__(self) -> "Formula":
        return Formula("abs", self)

    def __bool__(self) -> bool:
        raise TypeError("a formula has no value until a page is shown; use `when`, `&` or `|`")

    __iter__ = None

    def eq(self, other: Value) -> "Formula":
        return Formula("==", self, other)

    def isin(self, values: Value) -> "Formula":
        return Formula("among", self, values)

    def isna(self) -> "Formula":
        return self.eq(None)

    def notna(self) -> "Formula":
        return ~self.isna()


class Named(Formula):
    """Worked out once for a page, however often it is used, and only if it is."""

    def __init__(self, name: str, formula: Value) -> None:
        super().__init__("name", name)
        self.name, self.formula = name, formula


class Query(Formula):
    """A list of rows, read only if the page uses it. The SQL must suit MySQL, MariaDB, PostgreSQL and SQLite.

    `{summary}` and the like are the plugin's tables. Of a summary row `s`, `{shown}` says that the viewer may see the
    student and has chosen their group, and `{listed}` that they are on this page. `:course` and `:student` are the
    page's own, and other parameters come from `params`.
    """

    def __init__(self, name: str, sql: str, *, by: str = "", totals: bool = False, **params: Value) -> None:
        """`by` gives the rows by that column. `totals` sum up the `{shown}` students, so a host may keep them."""
        super().__init__("name", name)
        self.name, self.sql, self.by, self.totals, self.params = name, " ".join(sql.split()), by, totals, params


@dataclass(frozen=True)
class Listing:
    """How a page's students are found. The SQL is about a summary row `s`."""

    filters: dict[str, str]
    sorts: dict[str, str]
    """Those with nothing to sort by come last, and ties go by name."""
    choices: Value
    """The viewer's `filter`, `search`, `sort`, `descending`, `size` and `page`."""
    headings: Value
    cells: Value
    """The download's rows, for whichever `students` the host has got to."""
    params: dict[str, Value] = field(default_factory=dict)
    joins: dict[str, str] = field(default_factory=dict)
    """By sort, for one that needs another table."""


@dataclass(frozen=True)
class Page:
    name: str
    """Also that of its template."""
    context: Value
    listing: Listing | None = None
    listed: Value = None
    """The ids of its students, where it has neither a listing nor one student."""


def given(name: str) -> Formula:
    """Something that the host supplies. `frame.py` lists them."""
    return Formula("name", name)


def case(*branches: tuple[Value, Value], otherwise: Value = None) -> Formula:
    """The value of the first branch whose condition is not null, false, zero or empty."""
    return Formula("case", *(part for branch in branches for part in branch), otherwise)


def when(condition: Value, value: Value, otherwise: Value = None) -> Formula:
    return case((condition, value), otherwise=otherwise)


_enclosing: list[str] = []


def _bound(operation: str, value: Value, body: Callable[..., Value]) -> Formula:
    names = list(inspect.signature(body).parameters)
    name = f"{names[0]}{len(_enclosing)}"  # so that no inner name hides an outer one
    _enclosing.append(name)
    try:
        return Formula(operation, value, name, body(*[given(name), given(f"{name}#")][: len(names)]))
    finally:
        _enclosing.pop()


def each(items: Value, body: Callable[..., Value]) -> Formula:
    """`body(item)` or `body(item, position or key)` for each item, without the results that are null."""
    return _bound("each", items, body)


def let(value: Value, body: Callable[[Formula], Value]) -> Formula:
    """`body(value)`, with the value worked out once."""
    return _bound("let", value, body)


def present(*values: Value) -> Formula:
    """Those that are not null."""
    return each(list(values), lambda value: value)


def floor(number: Value) -> Formula:
    return Formula("floor", number)


def whole(number: Value) -> Formula:
    """The nearest whole number. Halves go up."""
    return floor(number + 0.5)


def digits(text: Value) -> Formula:
    """Text of one to eight digits as a number, and null for any other."""
    return Formula("digits", text)


def count(items: Value) -> Formula:
    return Formula("count", items)


def largest(numbers: Value) -> Formula:
    return Formula("max", numbers)


def smallest(numbers: Value) -> Formula:
    return Formula("min", numbers)


def total(numbers: Value) -> Formula:
    """The sum of those that are known."""
    return Formula("sum", numbers)


def join(items: Value, between: Value = "") -> Formula:
    """Texts and whole numbers as one text."""
    return Formula("join", items, between)


def part(items: Value, start: int, stop: int | None = None) -> Formula:
    """Like `items[start:stop]`, with a `stop` of 0 or more, or -1."""
    return Formula("slice", items, start, stop)


def sort_by(rows: Value, column: str) -> Formula:
    return Formula("sorted", rows, column)


def group_by(rows: Value, column: str) -> Formula:
    """A list of rows for each value of the column, in order of appearance."""
    return Formula("grouped", rows, column)


def flatten(lists: Value) -> Formula:
    """One after another, without those that are null."""
    return Formula("flatten", lists)


def concat(*lists: Value) -> Formula:
    return flatten(list(lists))


def letter(text: Value, slot: Value) -> Formula:
    """Counted from 1, as in SQL."""
    return Formula("letter", text, slot)


def merge(*records: Value) -> Formula:
    """Later ones win."""
    return Formula("merge", *records)


def say(key: str | list[Value], a: Value = None, /, **fields: Value) -> Formula:
    """A language string with `{$a}` or `{$a->field}` filled in. The key with `_one` stands in when `a` is 1.

    An integer is written as a count, in the viewer's language, so an id must be given as text.
    A key may be a list of parts, such as `["band_", band]`. If the plugin has no such string, the result is null.
    """
    if isinstance(key, str) and key not in strings():
        raise KeyError(f"the plugin has no string {key!r}")
    return Formula("say", key if isinstance(key, str) else join(key), fields or a)


def decimal(number: Value) -> Formula:
    """With up to two places and its thousands marked, as the viewer's language writes it."""
    return Formula("decimal", number)


def date(time: Value) -> Formula:
    """The day in the course's time zone, so that it is the same for every viewer."""
    return Formula("date", time)


def iso_date(time: Value) -> Formula:
    """The same as 2026-03-20, which a spreadsheet can sort."""
    return Formula("isodate", time)


def live(work: Value) -> Formula:
    """A student's entries, as `work.py` makes them, with whatever the host knows to have changed since the night."""
    return Formula("live", work)


def moment(time: Value) -> Formula:
    """The day and time in the viewer's own zone, where the host knows one."""
    return Formula("moment", time)


def link(page: str, params: Value = None, /, **more: Value) -> Formula:
    """A page's address without the empty parameters, or empty if the viewer may not open that page."""
    return Formula("link", page, more if params is None else merge(params, more))
