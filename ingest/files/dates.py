"""A column of times as a locale or a spreadsheet wrote them. What one date leaves open, the rest of them settle."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from babel import Locale

from studylens.ingest.files.sheets import plain
from studylens.ingest.tables import DAY

UNREADABLE = -1
_EPOCH = date(1970, 1, 1)
_CLOCK = re.compile(r"(?<![\d:])(\d{1,2})(?::|h|时|時)(\d\d)(?:(?::|分)(\d\d)(?:[.,]\d+)?)?")
_DOTTED_CLOCK = re.compile(r"(?<=\s)(\d{1,2})\.(\d\d)(?:\.(\d\d))?(?=\D*$)")
_HALF = re.compile(r"(?<![a-z])(?:(a)|p)\.?\s?m(?![a-z])\.?|(上午|午前)|下午|午後", re.IGNORECASE)
_OFFSET = re.compile(r"\s*(?:Z|UTC|GMT)?\s*(?:([+-])(\d\d?):?(\d\d)?)?$")
_SPREADSHEET_EPOCH = 25_569
_DAYS_THAT_OUTVOTE, _STRAY_DAYS = 5, 2 * 365
_MINUTES = r"(?s)^(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)?(?P<after>$|[^\d:.,分].*)"
_ROWS_AT_ONCE = 1_000_000
_MONTH_LANGUAGES = (
    *("en", "es", "fr", "pt", "de", "it", "id", "zh", "ca", "nl", "ru", "tr", "ja", "ar"),
    *("pl", "sv", "da", "nb", "fi", "cs", "ro", "hu", "el", "uk", "gl", "eu", "he", "ms", "th"),
)
"""Tried in this order for the name of a month, after the log's own language."""


class UnclearDatesError(ValueError):
    """The message says what would settle them."""


@dataclass(frozen=True)
class Calendar:
    """What is known beforehand."""

    timezone: str = "UTC"
    language: str = "en"
    order: str | None = None
    year: int | None = None
    start: date | None = None


def split_time(text: str) -> tuple[str, int, bool]:
    """The text of the day, the seconds since its midnight, and whether they are in UTC rather than local time."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    clock = _CLOCK.search(text) or _DOTTED_CLOCK.search(text)
    if clock is None:
        return _from_number(text)
    hour, minute, second = int(clock[1]), int(clock[2]), int(clock[3] or 0)
    day, after = text[: clock.start()], text[clock.end() :]
    if half := _HALF.search(after) or _HALF.search(day):
        hour = hour % 12 + (0 if half[1] or half[2] else 12)
    if hour > 23 or minute > 59 or second > 60:
        return "", 0, False
    seconds = hour * 3600 + minute * 60 + second
    if after and (offset := _OFFSET.match(after)):
        east = int(offset[2] or 0) * 3600 + int(offset[3] or 0) * 60
        return day, seconds + (east if offset[1] == "-" else -east), True
    return f"{day} {after}", seconds, False


def split_times(texts: pa.Array) -> pd.DataFrame:
    """What `split_time` gives for each text, as `day`, `clock` and `utc`. It is asked only once for each hour."""
    parts = pc.split_pattern(texts, ":", max_splits=1)
    first, has_colon = parts.offsets.to_numpy()[:-1], pc.list_value_length(parts).to_numpy() > 1
    heads = parts.values.take(first).dictionary_encode()
    is_hour = pc.match_substring_regex(heads.dictionary, r"(?:^|[^\d+-])\d\d?$").take(heads.indices)
    if (has_colon > is_hour.to_numpy(zero_copy_only=False)).any():
        has_colon &= is_hour.to_numpy(zero_copy_only=False)
        heads = pc.if_else(is_hour, heads.dictionary_decode(), texts).dictionary_encode()
    tails = parts.values.take(pa.array(first + 1, mask=~has_colon)).dictionary_encode(null_encoding="encode")
    found = pc.extract_regex(tails.dictionary, _MINUTES)
    minute, second, after = (pc.struct_field(found, name) for name in ("minute", "second", "after"))
    minute, second = (pc.utf8_lpad(part.fill_null(""), 1, "0").cast(pa.int32()).to_numpy() for part in (minute, second))
    on_the_hour = pc.coalesce(pc.binary_join_element_wise("00:00", after, ""), tails.dictionary)
    endings = pc.binary_join_element_wise(":", on_the_hour, "").fill_null("").dictionary_encode()
    tail, size = tails.indices.to_numpy(), len(endings.dictionary)
    hour, pairs = pd.factorize(heads.indices.to_numpy().astype(np.int64) * size + endings.indices.to_numpy()[tail])
    hours = pc.binary_join_element_wise(heads.dictionary.take(pairs // size), endings.dictionary.take(pairs % size), "")
    split = pd.DataFrame(map(split_time, hours.to_pylist()), columns=["day", "clock", "utc"])
    split = split.astype({"day": "str", "clock": np.int32, "utc": bool}).astype({"day": "category"}).take(hour)
    return split.assign(clock=split["clock"] + (minute * 60 + second)[tail]).reset_index(drop=True)


def _from_number(text: str) -> tuple[str, int, bool]:
    """Unix seconds, a spreadsheet's count of days, or a date alone."""
    if unix := re.fullmatch(r"(\d{9,10})(?:\d{3})?(?:[.,]\d+)?", text):
        days, seconds = divmod(int(unix[1]), DAY)
    elif re.fullmatch(r"[3-6]\d{4}(?:[.,]\d+)?", text):
        days, seconds = divmod(round((float(text.replace(",", ".")) - _SPREADSHEET_EPOCH) * DAY), DAY)
    else:
        return text, 0, False
    return date.fromordinal(_EPOCH.toordinal() + days).isoformat(), seconds, bool(unix)


def unix_times(days: pd.Series, seconds: np.ndarray, in_utc: np.ndarray, calendar: Calendar) -> np.ndarray:
    """The times of rows that `split_time` has split, in the file's order; UNREADABLE where a row has none."""
    days = days.astype("category")
    codes, texts = days.array.codes, days.array.categories.tolist()
    fields = [_fields(text, calendar.language) for text in texts]
    order = calendar.order or _order(fields, codes, calendar)
    dates = [_arrange(found, order) for found in fields]
    day = np.array([_day_number(found) for found in dates], dtype=np.int64)[codes]
    yearless = np.array([found is not None and found[0] is None for found in dates], dtype=bool)[codes]
    if yearless.any():
        month_day = np.array([found[1:] if found else (0, 0) for found in dates])[codes[yearless]]
        day[yearless] = _with_years(month_day, calendar)
    unreadable, times = day == UNREADABLE, day
    times *= DAY  # in place, since a log may have tens of millions of rows
    times += seconds
    if calendar.timezone != "UTC":
        _from_local(times, ~unreadable & ~in_utc, calendar.timezone)
    times[unreadable] = UNREADABLE
    return times


def parse_times(texts: list[str], calendar: Calendar) -> np.ndarray:
    days, seconds, in_utc = zip(*map(split_time, texts), strict=True)
    return unix_times(pd.Series(days), np.array(seconds), np.array(in_utc), calendar)


@dataclass(frozen=True)
class _Fields:
    numbers: tuple[str, ...]
    month: int | None
    marked: bool
    """With 年, 月 and 日, which always come in that order."""

    @property
    def is_open(self) -> bool:
        return not (self.month or self.marked) and len(self.numbers) in (2, 3) and len(self.numbers[0]) < 4


_Date = tuple[int | None, int, int]


def _fields(text: str, language: str) -> _Fields:
    if not re.search(r"\d", text):  # a heading, for which no language's months need be loaded
        return _Fields((), None, False)
    # The last name of a month: "mar" is also Tuesday, and a weekday comes first.
    names = (_month(plain(word), language) for word in reversed(re.findall(r"[^\W\d_]{3,}", text)))
    return _Fields(tuple(re.findall(r"\d+", text)), next(filter(None, names), None), bool(re.search("[月월]", text)))


@lru_cache(1024)
def _month(word: str, language: str) -> int | None:
    return next(filter(None, (_month_names(name).get(word) for name in (language, *_MONTH_LANGUAGES))), None)


@cache
def _month_names(language: str) -> dict[str, int]:
    forms = Locale.parse(language).months
    names = {
        plain(name): n for use in forms for width in ("abbreviated", "wide") for n, name in forms[use][width].items()
    }
    # Servers shorten names in their own ways: sep and sept, févr and fév.
    starts = {(name[:length], number) for name, number in names.items() for length in (3, 4)}
    return {start: n for start, n in starts if sum(start == other for other, _ in starts) == 1} | names


def _arrange(fields: _Fields, order: str) -> _Date | None:
    texts = list(fields.numbers)
    if not texts or max(map(len, texts)) > 4:
        return None
    if fields.month:
        letters = "d" if len(texts) == 1 else "yd" if len(texts[0]) == 4 else "dy"
    else:
        letters = order if fields.is_open else "ymd"
        letters = letters.replace("y", "") if len(texts) == 2 else letters
    if len(letters) != len(texts):
        return None
    parts = {"m": fields.month or 0} | dict(zip(letters, map(int, texts), strict=True))
    year = parts.get("y")
    year = year + 2000 if year is not None and year < 100 else year
    try:
        date(2000 if year is None else year, parts["m"], parts["d"])
    except ValueError:
        return None
    return (year, parts["m"], parts["d"]) if year is None or 1990 <= year < 2200 else None


def _day_number(found: _Date | None, year: int = 2000) -> int:
    return UNREADABLE if found is None else (date(found[0] or year, found[1], found[2]) - _EPOCH).days


def _order(fields: list[_Fields], codes: np.ndarray, calendar: Calendar) -> str:
    """Of the readings that make most rows dates, the one in which the rows jump about the least."""
    codes = codes[np.r_[True, codes[1:] != codes[:-1]][: len(codes)]]
    codes = codes[np.array([found.is_open for found in fields], dtype=bool)[codes]]
    usual = "ymd" if calendar.language in ("zh", "ja") else "dmy"
    readings = {
        order: np.array([_day_number(_arrange(found, order)) for found in fields], dtype=np.int64)[codes]
        for order in dict.fromkeys([usual, "dmy", "mdy", "ymd"])
    }
    readings = {order: readings[order] for order in _most_readable(readings, codes, usual)}
    travel = _travel(readings)
    readings = {order: days[days != UNREADABLE] for order, days in readings.items()}
    left = [order for order in readings if travel[order] <= 3 * min(travel.values())]
    if calendar.start and len(readings[left[0]]):
        first = (calendar.start - _EPOCH).days
        left = [order for order in left if -60 <= np.median(readings[order]) - first <= 366] or left
    # Every language but English has one order, and only the American one begins with the month.
    if left[0] == usual and (calendar.language != "en" or "mdy" not in left or _day_is_unpadded(fields, codes)):
        return usual
    if all(np.array_equal(readings[order], readings[left[0]]) for order in left if order != "ymd"):
        return left[0]
    example = "/".join(fields[codes[0]].numbers)
    raise UnclearDatesError(
        f'{example} may have its day or its month first; put date_order = "dmy" or "mdy" in course.toml'
    )


def _most_readable(readings: dict[str, np.ndarray], codes: np.ndarray, usual: str) -> list[str]:
    """A slip such as 29/02/18 is a date if the year comes first, which must not make that the order of the whole."""
    distinct = len(np.unique(codes))
    slips = {order: len(np.unique(codes[days == UNREADABLE])) for order, days in readings.items()}
    tidy = [order for order in readings if slips[order] == min(slips.values())]
    allowed = min(min(slips.values()) + max(2, distinct // 10), distinct // 2)

    def is_likelier(order: str) -> bool:
        travel = _travel({other: readings[other] for other in (order, *tidy)})
        own, theirs = travel.pop(order), min(travel.values())
        if all(other.index("y") != usual.index("y") for other in tidy) and order.index("y") == usual.index("y"):
            return own <= theirs
        return distinct - slips[order] >= _DAYS_THAT_OUTVOTE and 10 * own < theirs

    likelier = [order for order in readings if order not in tidy and slips[order] <= allowed and is_likelier(order)]
    return [order for order in likelier if slips[order] == min(map(slips.__getitem__, likelier))] or tidy


def _travel(readings: dict[str, np.ndarray]) -> dict[str, int]:
    """The days from row to row, over the rows that every reading makes dates, and not every reading strays."""
    days = np.array(list(readings.values()))
    days = days[:, (days != UNREADABLE).all(axis=0)]
    if days.shape[1] > 2:
        days = days[:, (np.abs(days - np.median(days, axis=1, keepdims=True)) <= _STRAY_DAYS).any(axis=0)]
    return dict(zip(readings, np.abs(np.diff(days)).sum(axis=1).tolist(), strict=True))


def _day_is_unpadded(fields: list[_Fields], codes: np.ndarray) -> bool:
    """Moodle drops the leading zero of a day and keeps that of a month, as in 5/03/18."""
    dates = [fields[code].numbers for code in np.unique(codes)]
    return any(len(numbers[0]) == 1 for numbers in dates) and all(len(numbers[1]) == 2 for numbers in dates)


def _with_years(month_day: np.ndarray, calendar: Calendar) -> np.ndarray:
    if calendar.year is None and calendar.start is None:
        raise UnclearDatesError(
            "its dates have no year; give the year in which it begins with --year, or in course.toml"
        )
    place = month_day[:, 0] * 31 + month_day[:, 1]
    years = _years_passed(place)
    month, day = month_day[np.lexsort((place, years))[0]]
    year = calendar.year
    if year is None and calendar.start:
        year = calendar.start.year + round((calendar.start.month - month + (calendar.start.day - day) / 31) / 12)
    dates = pd.to_datetime(
        pd.DataFrame({"year": year + years, "month": month_day[:, 0], "day": month_day[:, 1]}), errors="coerce"
    )
    if dates.isna().any():
        raise UnclearDatesError(f"it has a 29 February, so it cannot begin in {year}; check --year")
    return dates.to_numpy("datetime64[D]").astype(np.int64)


def _years_passed(place: np.ndarray) -> np.ndarray:
    """How many New Years lie before each row, given its place in the year."""
    steps = np.diff(place)
    forward, back = steps > 0, steps < 0
    if forward.sum() + back.sum() > 3:
        newest_first = back.sum() > forward.sum()
        against = forward if newest_first else back
        if (np.abs(steps[against]) > 31).all() and against.sum() <= min(3, (steps != 0).sum() / 10):
            passed = np.r_[0, np.cumsum(against)]
            return passed[-1] - passed if newest_first else passed
    # In any other order, the log is taken to begin after the longest silence of the year.
    days = np.unique(place)
    first = days[np.argmax(np.diff(days, prepend=days[-1] - 12 * 31))]
    return (place < first).astype(int)


def _from_local(times: np.ndarray, is_local: np.ndarray, timezone: str) -> None:
    if not is_local.any():
        return
    oldest_last = times[is_local.argmax()] > times[-1 - is_local[::-1].argmax()]
    found = []
    for start in range(0, len(times), _ROWS_AT_ONCE):
        rows = start + np.flatnonzero(is_local[start : start + _ROWS_AT_ONCE])
        clock, hour = pd.DatetimeIndex(times[rows].astype("datetime64[s]")), pd.Timedelta(hours=1)
        readings = [
            clock.tz_localize(timezone, ambiguous=np.full(len(clock), is_summer), nonexistent=hour).as_unit("s").asi8
            for is_summer in (True, False)
        ]
        first, second = np.minimum(*readings), np.maximum(*readings)
        found.append(np.array([rows, times[rows], second])[:, second > first])
        times[rows] = first
    # When clocks go back an hour comes twice, and only a step back between rows shows where the second begins.
    rows, shown, second = np.hstack(found)[:, :: -1 if oldest_last else 1]
    for day in np.unique(shown // DAY):
        own = np.flatnonzero(shown // DAY == day)
        if len(back := np.flatnonzero(np.diff(shown[own]) < 0)) == 1:
            times[rows[own[back[0] + 1 :]]] = second[own[back[0] + 1 :]]
