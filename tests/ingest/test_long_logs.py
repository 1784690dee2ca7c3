"""Logs that are read in pieces, and dumps of Moodle's log table."""

import csv
import io
import json
import re
import sqlite3
import zipfile
from gzip import decompress

import pandas as pd
import pytest

from studylens.ingest.errors import InputError
from studylens.ingest.files import sheet_columns
from studylens.ingest.files.plain_table import read_table
from studylens.ingest.sources.moodle.download import condensed
from support.downloads import HEADER, row, visits
from support.reading import read, read_files

DUMP = r"""id,eventname,contextlevel,contextinstanceid,objectid,userid,courseid,realuserid,other,timecreated
1,\core\event\user_loggedin,10,0,11,11,0,NULL,null,1709546400
2,\core\event\course_viewed,50,7,NULL,11,7,NULL,null,1709546520
3,\mod_forum\event\post_created,70,71,9,11,7,NULL,"{""discussionid"":4}",1709546640
4,\mod_page\event\course_module_viewed,70,70,1,12,7,3,null,1709546700
5,\core\event\course_viewed,50,7,NULL,1,7,NULL,null,1709546760
6,\core\event\course_viewed,50,1,NULL,12,1,NULL,null,1709546820
"""


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def test_the_size_of_the_pieces_changes_nothing(tmp_path, monkeypatch):
    rows = [[*cells[:6], cells[6] + '\n"typed"' * (n % 2), *cells[7:]] for n, cells in enumerate(visits())]
    files = {
        "a/log.csv": as_csv([HEADER, *rows[:9], rows[9][:7], [""] * 9, HEADER, *rows[10:]]),
        "b/log.csv": as_csv([HEADER, row(5, 14, course=8)]),
    }
    whole = read_files(tmp_path, files)
    monkeypatch.setattr(sheet_columns, "_CHARACTERS_AT_ONCE", 300)
    monkeypatch.setattr(condensed, "_DEEDS_UNMERGED", 2)
    monkeypatch.setattr(condensed, "ROWS_IN_HAND", 4)
    pd.testing.assert_frame_equal(read_files(tmp_path, files).events, whole.events)
    assert len(whole.events) == sum(tally.read for tally in whole.batch.tallies) == 19


@pytest.mark.parametrize(
    "saved",
    [
        DUMP,
        DUMP.replace("\\", "\\\\").replace("NULL", "\\N"),
        DUMP.replace(",11,", ",11.0,").replace("NULL", ""),
        re.sub(r"17095\d+", lambda time: str(pd.Timestamp(int(time[0]), unit="s")), DUMP),
    ],
)
def test_a_dump_of_the_log_table(tmp_path, saved):
    reading = read_files(tmp_path, {"dump.csv": saved})
    assert reading.clicks == [("11", "course_view", None), ("11", "reply", "71")]
    assert reading.events[["time", "item", "parent"]].iloc[1].tolist() == [1709546640, "9", "4"]
    assert reading.store.course_ids() == ["7"]


def test_a_dump_gives_the_clicks_of_the_course_s_download(tmp_path, test_data):
    with sqlite3.connect(":memory:") as db:
        db.executescript(decompress((test_data / "moodle-site/moodle51.sqlite.sql.gz").read_bytes()).decode())
        pd.read_sql("SELECT * FROM mdl_logstore_standard_log", db).to_csv(tmp_path / "dump.csv", index=False)
    download = read(tmp_path, test_data / "moodle-site/exports/running_logs.csv", timezone="Europe/Madrid").events
    events = read(tmp_path, tmp_path / "dump.csv").events
    events = events[events["course"].isin(download["course"]) & (events["time"] <= download["time"].max())]
    columns = ["learner", "time", "action", "object"]
    assert events[columns].fillna("").to_numpy().tolist() == download[columns].fillna("").to_numpy().tolist()


def ods(path, *rows):
    names = {name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for name in ("office", "table", "text")}
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            "<office:document-content "
            + " ".join(f'xmlns:{name}="{address}"' for name, address in names.items())
            + f'><office:body><office:spreadsheet><table:table table:name="a">{"".join(rows)}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def test_an_ods_may_end_in_empty_rows_but_not_in_a_far_cell(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    gap = '<table:table-cell table:number-columns-repeated="78"/>'
    table = [f"<table:table-row>{cell(text)}{gap}</table:table-row>" for text in ("name", "Ana")]
    table.append(f'<table:table-row table:number-rows-repeated="1000000">{gap}</table:table-row>')
    assert read_table(ods(tmp_path / "t.ods", *table))["name"].tolist() == ["Ana"]
    with pytest.raises(InputError, match="cell CA1000003 lies far"):
        read_table(ods(tmp_path / "t.ods", *table, f"<table:table-row>{gap}{cell('x')}</table:table-row>"))


def test_a_dump_as_a_json_list(tmp_path):
    row = {"id": 1, "eventname": r"\core\event\course_viewed", "component": "core", "contextinstanceid": 7}
    row |= {"userid": 11, "courseid": 7, "realuserid": None, "timecreated": 1709546520, "origin": "web"}
    rows = [row, row | {"id": 2, "userid": 12, "realuserid": 2}]
    assert read_files(tmp_path, {"dump.json": json.dumps(rows)}).clicks == [("11", "course_view", None)]
