"""Bringing a workspace's results up to today's code. In Moodle that is the work of the plugin's `db/upgrade.php`."""

import pandas as pd
from sqlalchemy import inspect
from sqlalchemy.schema import CreateColumn

from studylens.plugin.pages.published import SOURCES, with_page_data
from studylens.plugin.results.bulk import insert
from studylens.plugin.results.database import Results
from studylens.plugin.results.rows import data_columns, encode

_COURSES_AT_A_TIME = 25


def add_what_is_missing(results: Results) -> None:
    """Columns and indexes; opening the results has made the tables. A new column starts empty."""
    with results.engine.begin() as connection:
        for table in results.tables.values():
            present = {column["name"] for column in inspect(connection).get_columns(table.name)}
            for column in (column for column in table.c if column.name not in present):
                connection.exec_driver_sql(f"ALTER TABLE {table.name} ADD {CreateColumn(column).compile(connection)}")
            for index in table.indexes:
                index.create(connection, checkfirst=True)


def rebuild_page_data(results: Results) -> None:
    """From the stored results, so that the pages need no run first."""
    courses = results.frame("course", only=["course"])["course"].tolist()
    for start in range(0, len(courses), _COURSES_AT_A_TIME):
        _rebuild(results, courses[start : start + _COURSES_AT_A_TIME])


def _rebuild(results: Results, courses: list[str]) -> None:
    head, summary = results.tables["course"], results.tables["summary"]
    stored = {
        name: pd.DataFrame([row for course in courses for row in results.rows(name, course, only=only)])
        for name, only in SOURCES.items()
    }
    frames = with_page_data(stored)
    with results.engine.begin() as connection:
        connection.execute(summary.delete().where(summary.c.course.in_(courses)))
        insert(connection, summary, encode(data_columns(summary), frames["summary"]))
        for facts in encode([head.c[key] for key in frames["course"]], frames["course"]).to_pylist():
            connection.execute(head.update().where(head.c.course == facts["course"]).values(facts | {"digests": None}))
