"""Only rows that changed are written to Moodle, and the history is packed with nothing lost."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import create_engine, select, text

from studylens.plugin.results.database import Results
from studylens.plugin.results.publication import Publication
from studylens.plugin.results.tables import PERSONAL_TABLES, result_tables
from studylens.plugin.web.app import create_app
from support.panel_rows import DAY, NOW, course_rows

HEAD = {"course": "1", "state": "running", "timezone": "UTC"}


def in_moodle():
    results = Results(create_engine("sqlite://"), result_tables("mdl_", moodle=True))
    results.tables["course"].metadata.create_all(results.engine)
    return results


def publish(results, rows, day=NOW):
    results.publish_courses(Publication({name: pd.DataFrame(table) for name, table in rows.items() if table}, day))


def ids(results):
    with results.engine.connect() as connection:
        return {
            name: set(connection.execute(select(*results.tables[name].c["id", "digest"]))) for name in PERSONAL_TABLES
        }


def contents(results):
    return {name: sorted(map(repr, results.rows(name))) for name in PERSONAL_TABLES}


def test_only_the_rows_that_changed_are_written_unless_moodle_has_touched_the_course():
    results, fresh, rows = in_moodle(), in_moodle(), course_rows("1")
    publish(results, rows)
    before = ids(results)
    rows["risk"][4]["trend"] = 0.5
    rows["style"][7]["evidence"] = []
    del rows["suggestion"][0]
    publish(results, rows)
    publish(fresh, rows)
    written = {name: len(now - before[name]) for name, now in ids(results).items()}
    assert written == dict.fromkeys(PERSONAL_TABLES, 0) | {"risk": 1, "style": 1, "summary": 1}
    assert contents(results) == contents(fresh)
    with results.engine.begin() as connection:
        connection.execute(text("UPDATE mdl_local_studylens_summary SET score = NULL"))
        connection.execute(text("UPDATE mdl_local_studylens_course SET digests = NULL"))
    publish(results, rows)
    assert contents(results) == contents(fresh)


def night(results, day, scores, reset=None):
    """`scores` has (score, probability, band, model) by learner."""
    names = ("score", "probability", "band", "model")
    days = [
        {"course": "1", "learner": learner, "day": day, **dict(zip(names, row, strict=True))}
        for learner, row in scores.items()
    ]
    publish(results, {"course": [HEAD | {"asof": day, "timereset": reset}], "riskday": days}, day)
    return days


def history(rows):
    return sorted(
        tuple(str(row[key]) for key in ("learner", "day", "score", "probability", "band", "model")) for row in rows
    )


SCORE = st.integers(0, 10_000).map(lambda points: points / 10_000)
ROW = st.one_of(
    SCORE.map(lambda score: (score, None, None, "starter")),
    st.builds(lambda score, band: (score, score, band, "blend"), SCORE, st.sampled_from(["low", "high"])),
    st.just((0.5, 0.25, "low", "trees")),
)
NIGHT = st.tuples(
    st.sampled_from([DAY, DAY, DAY + 3600, 6 * DAY, 15 * DAY, 0]), st.dictionaries(st.sampled_from("12"), ROW)
)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(NIGHT, min_size=6, max_size=12), st.integers(0, 11))
def test_packing_loses_nothing_and_single_days_can_still_be_replaced_or_expire(nights, chosen):
    results, day, expected = in_moodle(), NOW, {}
    for step, scores in nights:
        day += step
        expected[day] = night(results, day, scores)
    assert history(results.rows("riskday")) == history(row for rows in expected.values() for row in rows)
    past = sorted(expected)[chosen % len(expected)]
    results.expire(past)
    expected[past] = night(results, past, {"1": (0.1234, None, None, "starter")})
    assert history(results.rows("riskday")) == history(
        row for day, rows in expected.items() if day >= past for row in rows
    )


@pytest.fixture
def month(tmp_path):
    results, rows = Results.workspace(tmp_path / "results.sqlite"), course_rows("1", learners=["1", "2"])
    for number in range(31):
        days = [
            row
            | {
                "day": NOW + number * DAY,
                "score": (60 + number) / 100,
                "probability": (60 + number) / 100,
                "band": "high",
            }
            for row in rows["risk"]
        ]
        publish(results, rows | {"riskday": days}, NOW + number * DAY)
    return results


def test_a_month_takes_a_few_rows_and_the_chart_has_every_day(month):
    with month.engine.connect() as connection:
        assert connection.scalar(text("SELECT COUNT(*) FROM local_studylens_riskday")) == 2 * 3
    assert [row["days"] for row in month.rows("riskpast")] == [28, 28]
    page = create_app(month, "t").test_client().get("/learner?id=1&user=1&token=t").text
    assert page.split('class="sl-line" points="')[1].split('"')[0].count(",") == 31 and "62%" in page


def test_an_erasure_and_a_new_term_reach_the_packed_days(month):
    month.erase("1")
    assert month.learners() == {"2"} and len(month.rows("riskday")) == 31
    night(month, NOW + 40 * DAY, {}, reset=NOW + 35 * DAY)
    assert not month.rows("riskday")
