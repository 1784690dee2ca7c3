from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest
from babel.dates import format_datetime
from hypothesis import given
from hypothesis import strategies as st

from studylens.ingest.files.dates import UNREADABLE, Calendar, UnclearDatesError, parse_times, split_time, split_times


def read(*texts, **known):
    return [f"{datetime.fromtimestamp(time, UTC):%F %T}" for time in parse_times(list(texts), Calendar(**known))]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("8/03/26, 14:05", "en"),
        ("08/03/2026 14:05", "es"),
        ("8/03/26 às 14:05", "pt"),
        ("8 mars 26, 14:05:00", "fr"),
        ("dim. 8 mars 2026 à 14h05", "fr"),
        ("08.03.2026 14:05", "de"),
        ("8. März 2026, 14:05:00", "de"),
        ("domingo, 8 de marzo de 2026, 14:05", "es"),
        ("8 Maret 2026, 14.05", "id"),
        ("2026年03月8日 14:05", "zh"),
        ("2026年3月8日 下午2:05", "zh"),
        ("26/03/08 14:05:00", "ja"),
        ("8/03/26، 14:05", "ar"),
        ("Sunday, 8 March 2026, 2:05 PM", "en"),
        ("Mar 8, 2026 2:05\u202fp.m.", "en"),
        ("08-Mar-26 14:05", "en"),
        ("2026-03-08T14:05:00", "en"),
        ("2026-03-08T15:05:00+01:00", "en"),
        ("1772978700", "en"),
        ("46089.58680556", "en"),
    ],
)
def test_each_way_to_write_one_moment(text, language):
    assert read(text, language=language) == ["2026-03-08 14:05:00"]


@given(
    first=st.datetimes(datetime(2015, 1, 1), datetime(2030, 1, 1)),
    language=st.sampled_from(["en", "es", "fr", "pt", "de", "it", "id", "zh"]),
    pattern=st.sampled_from(
        ["d/MM/yy, HH:mm:ss", "MM/dd/yy, h:mm:ss a", "yy/MM/dd HH:mm:ss", "d MMM yy, HH:mm:ss", "EEE d MMMM y HH:mm:ss"]
    ),
    zone=st.sampled_from(["UTC", "Asia/Kolkata", "America/Bogota"]),
)
def test_a_few_weeks_of_log_settle_their_own_pattern(first, language, pattern, zone):
    pattern = "y年M月d日 HH:mm:ss" if language == "zh" and "MMM" in pattern else pattern
    moments = [first.replace(microsecond=0, fold=0) + timedelta(hours=19 * step) for step in range(50, 0, -1)]
    texts = [format_datetime(moment, pattern, locale="en" if " a" in pattern else language) for moment in moments]
    expected = [moment.replace(tzinfo=ZoneInfo(zone)).timestamp() for moment in moments]
    assert parse_times(texts, Calendar(zone, language)).tolist() == expected


def test_consecutive_days_are_not_taken_for_consecutive_months():
    assert read("03/06/26 09:00", "03/05/26 09:00", "03/04/26 09:00")[0] == "2026-03-06 09:00:00"
    assert read("06/03/26 09:00", "05/03/26 09:00", "04/03/26 09:00")[0] == "2026-03-06 09:00:00"


def test_a_date_that_reads_both_ways_is_not_guessed():
    with pytest.raises(UnclearDatesError, match="date_order"):
        read("10/11/26, 09:00")
    assert read("10/11/26, 09:00", order="mdy") == read("10/11/26, 09:00", start=date(2026, 1, 1), order="mdy")
    assert read("04/11/26, 09:00", start=date(2026, 9, 1)) == ["2026-11-04 09:00:00"]


@pytest.mark.parametrize(
    ("days", "slip", "language"),
    [
        (["28/04/18", "14/04/18", "22/03/18", "1/03/18"], "29/02/18", "en"),
        (["25/03/18"], "31/02/18", "es"),
        ([f"{day:02}/03/18" for day in range(12, 0, -1)], "03/25/18", "en"),
        ([f"03/{day:02}/18" for day in range(28, 0, -3)], "02/30/18", "en"),
        (["18/04/28", "18/04/14", "18/03/22"], "18/02/29", "zh"),
    ],
)
def test_an_impossible_date_does_not_change_how_the_others_are_read(days, slip, language):
    texts, calendar = [f"{day}, 10:00" for day in days], Calendar(language=language)
    assert parse_times([*texts, f"{slip}, 10:00"], calendar).tolist() == [*parse_times(texts, calendar), UNREADABLE]


def test_one_date_that_only_one_order_can_read_settles_a_few_others():
    assert read("05/03/26 09:00", "05/04/26 09:00", "20/04/26 09:00")[1] == "2026-04-05 09:00:00"


def test_a_row_from_years_ahead_does_not_change_how_the_others_are_read():
    assert read("01/01/76 09:00", "03/06/26 09:00", "03/05/26 09:00", "03/04/26 09:00")[1] == "2026-03-06 09:00:00"


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["8/03/26, ", "2026-03-08T", "2026年3月8日 下午", ""]),
            st.sampled_from(["14:05", "2:59:59", "12:00:60", "25:00", "9:61", "14h05", "1:02:03.5", "1772978700", ""]),
            st.sampled_from(["", " PM", "Z", "+05:30", " 2026"]),
        ).map("".join),
        min_size=1,
    )
)
def test_a_column_splits_as_its_texts_do_one_by_one(texts):
    assert list(split_times(pa.array(texts)).itertuples(index=False, name=None)) == list(map(split_time, texts))


def test_dates_with_no_year():
    winter = ["9 Jan, 10:00", "20 Dec, 10:00", "3 Oct, 10:00"]
    with pytest.raises(UnclearDatesError, match="--year"):
        read(*winter)
    expected = ["2026-01-09 10:00:00", "2025-12-20 10:00:00", "2025-10-03 10:00:00"]
    assert read(*winter, year=2025) == read(*winter, start=date(2025, 9, 15)) == expected
    assert read(*winter[::-1], *winter, year=2025) == expected[::-1] + expected
    assert read("20 Dec, 10:00", "9 Jan, 10:00", start=date(2026, 1, 5))[0] == "2025-12-20 10:00:00"
    with pytest.raises(UnclearDatesError, match="29 February"):
        read("29 Feb, 10:00", year=2025)


def test_a_sorted_log_without_years_may_span_more_than_one():
    days = [datetime(2024, 9, 2, 10) + timedelta(days=9 * step) for step in range(50, -1, -1)]
    assert read(*(f"{day:%d %b, %H:%M}" for day in days), year=2024) == [f"{day:%F %T}" for day in days]


def test_row_order_tells_the_two_halves_of_the_hour_that_comes_twice():
    newest_first = ["25/10/26, 03:10", "25/10/26, 02:05", "25/10/26, 02:50", "25/10/26, 01:55"]
    expected = ["02:10", "01:05", "00:50", "23:55"]
    assert [time[11:16] for time in read(*newest_first, timezone="Europe/Madrid")] == expected
    assert [time[11:16] for time in read(*newest_first[::-1], timezone="Europe/Madrid")] == expected[::-1]


@given(st.text(st.sampled_from("0123456789/:.-, +TZmar年月"), max_size=24))
def test_any_text_is_a_time_or_unreadable(text):
    times = parse_times(["25/10/26, 10:00", text], Calendar(order="dmy", year=2024))
    assert times[0] == 1792922400
    assert times[1] == UNREADABLE or times[1] > 6e8
