import csv
import io
import json
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studylens.ingest.errors import InputError
from studylens.ingest.sources.mapped.patterns import Column, Pattern
from support.reading import read, read_files, write

EXAMPLE = Path(__file__).parents[2] / "docs/examples/starc"
RULES = """
[[rule]]
when = { url = "/page/{object}" }
action = "view"
kind = "content"
"""
MAPPING = 'course = "c"\n[fields]\nlearner = "user"\ntime = "at"\n' + RULES
LOG = "user,at,url\nana,2026-03-14 10:00,/page/1\n"


def test_the_example_fills_the_24_features_of_the_dbn_paper(tmp_path):
    reading = read(tmp_path, EXAMPLE)
    # Counted in weblog.csv, for s01.
    expected = {
        **{"forum_visit": 2, "forum_threads_started": 1, "forum_replies_written": 1, "forum_thread_reads": 2},
        **{"forum_replies_received": 1, "forum_reads_received": 3},
        **{"wiki_views": 2, "wiki_edits": 3, "wiki_pages_edited": 2},
        **{"homework_submitted": 1, "homework_lead_seconds": 91_800, "homework_stay": 1350, "homework_reviews": 1},
        **{"messages_sent": 2, "messages_received": 2, "messages_answered": 1},
        **{"video_plays": 2, "video_stay": 100 + 50 + 70},
        **{"outline_visit": 1, "intro_visit": 1, "contents_clicks": 1, "textbook_visit": 1},
        **{"knowledge_map_visit": 1, "next_previous_clicks": 2},
    }
    features = reading.features()[list(expected)]
    assert len(expected) == 24 and features.loc["s01"].to_dict() == expected
    assert list(features.index) == ["s01", "s02", "s03", "s04"] and features.notna().all(axis=None)
    assert reading.notes == ""


def example_with(tmp_path, log, **changed):
    files = {path.name: path.read_text() for path in EXAMPLE.glob("*.toml")}
    return read_files(tmp_path, files | {"weblog": log} | changed)


def saved(rows, separator, spelling):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerows([["Weblog of March"], [], [name.upper() for name in reversed(rows[0])]])
    for row in rows:
        time = datetime.fromisoformat(row["log_time"]).strftime(spelling)
        writer.writerows([reversed((row | {"log_time": time}).values()), []])
    return text.getvalue()


@settings(max_examples=6)
@given(
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d %b %Y, %H:%M:%S", "%Y%m%d%H%M%S"]),
    st.booleans(),
)
def test_a_table_as_people_save_it(tmp_path_factory, separator, encoding, spelling, newest_first):
    folder, rows = (
        tmp_path_factory.mktemp("saved"),
        list(csv.DictReader((EXAMPLE / "weblog.csv").read_text().splitlines())),
    )
    log = saved(rows[::-1] if newest_first else rows, separator, spelling).encode(encoding)
    assert example_with(folder, log).events.equals(read(folder, EXAMPLE).events)


def test_json_lines_with_nested_keys(tmp_path):
    rows = csv.DictReader((EXAMPLE / "weblog.csv").read_text().splitlines())
    lines = (json.dumps({"user": {"id": row.pop("user_id"), "type": row.pop("user_type")}} | row) for row in rows)
    assert example_with(tmp_path, "\n".join(lines)).events.equals(read(tmp_path, EXAMPLE).events)


def test_private_messages_need_consent(tmp_path):
    mapping = (EXAMPLE / "mapping.toml").read_text().replace("private_messages = true", "")
    reading = example_with(tmp_path, (EXAMPLE / "weblog.csv").read_text(), **{"mapping.toml": mapping})
    assert reading.table("messages").empty and reading.features()["messages_sent"].isna().all()
    assert "private_messages = true" in reading.notes


def access(user, second, target, status=200):
    return f'192.0.2.7 - {user} [14/Mar/2026:11:00:{second:02} +0100] "{target} HTTP/1.1" {status} 9 "-" "A \\"B\\""\n'


def test_an_access_log(tmp_path):
    posting = '[[rule]]\nwhen = { method = "POST", url = "/page/{object}" }\naction = "contribute"\n'
    lines = [
        access("ana", 0, "GET /page/1?lang=en"),
        access("ana", 0, "GET /page/1?lang=en"),
        access("ana", 1, "GET /logo.png"),
        access("ana", 20, "POST /page/1", 303),
        access("ana", 21, "GET /page/1"),
        access("ana", 30, "GET /page/2", 404),
        access("ana", 31, "GET /page/2", 301),
        access("ana", 32, "GET /page/2/", 304),
        access("-", 40, "GET /page/1"),
        "\x16\x03 handshake\n",
    ]
    reading = read_files(tmp_path, {"mapping.toml": 'course = "c"\n' + posting + RULES, "access.log": "".join(lines)})
    assert [click[1:] for click in reading.clicks] == [("view", "1"), ("view", "1"), ("contribute", "1"), ("view", "2")]
    assert reading.events["time"][0] == datetime.fromisoformat("2026-03-14T10:00Z").timestamp()
    assert list(reading.tally.left_out.values()) == [1] * 6


def test_a_custom_access_log_format(tmp_path):
    mapping = """course = "c"
log_format = '[$time_local] uid=$cookie_uid "$request" $status'
fields.learner = "cookie_uid"
"""
    log = '[14/Mar/2026:11:00:00 +0100] uid=42 "GET /page/1 HTTP/2.0" 200\n'
    assert read_files(tmp_path, {"mapping.toml": mapping + RULES, "logs/a": log}).clicks == [("42", "view", "1")]


def test_a_log_of_days_shows_no_stays(tmp_path):
    log = "user,at,url\n" + "ana,2026-03-14,/page/1\n" * 2
    features = read_files(tmp_path, {"mapping.toml": MAPPING, "log.csv": log}).features()
    assert features.loc["ana", "content_visit"] == 2 and features["content_stay"].isna().all()


def test_mending_a_rule_counts_nothing_twice(tmp_path):
    first = read_files(tmp_path, {"mapping.toml": MAPPING, "log.csv": LOG})
    mended = {"mapping.toml": MAPPING.replace('"view"', '"download"'), "log.csv": LOG}
    assert read_files(tmp_path, mended, after=first).clicks == [("ana", "download", "1")]


def test_a_named_log_uses_the_mapping_beside_it(tmp_path):
    folder = write(tmp_path, {"mapping.toml": MAPPING, "log.csv": LOG, "other.csv": LOG.replace("at", "on")})
    assert read(tmp_path, folder / "log.csv", timezone="Asia/Tokyo").events["time"][0] % 86_400 == 3600
    with pytest.raises(InputError, match="lacks the columns user and at"):
        read(tmp_path, folder / "other.csv")


@pytest.mark.parametrize(
    ("mapping", "log", "cause"),
    [
        ("course = ", LOG, "not valid TOML"),
        (MAPPING.replace("course", "cours"), LOG, "there is no key cours"),
        (MAPPING.replace("learner", "student"), LOG, "there is no field student"),
        (MAPPING.replace('"view"', '"look"'), LOG, "rule 1: 'look' is none of"),
        (MAPPING.replace('"content"', '"stuff"'), LOG, "rule 1: 'stuff' is none of"),
        (MAPPING.replace('course = "c"', ""), LOG, "names no course"),
        (MAPPING.replace('"user"', '"remote_addr"'), LOG, "IP address"),
        (MAPPING, LOG.replace("url", "page"), "columns that no log has: url"),
        (MAPPING, "user,at,url\n", "it has no rows"),
        (MAPPING, LOG.replace("ana", "192.0.2.7"), "by nobody"),
        (MAPPING, LOG.replace("/page", "/other"), "no rule fits it: 1"),
        (MAPPING, LOG.replace("2026-03-14", "03/04/2026"), "day or its month first"),
        (MAPPING + RULES.replace("page", "hw").replace("content", "homework"), LOG + "ana,2026-03-15,/hw/1", "is both"),
        (None, access("ana", 0, "GET /"), "a mapping.toml beside it"),
    ],
    ids=lambda value: value if value and "\n" not in value else "",
)
def test_mistakes_are_named(tmp_path, mapping, log, cause):
    with pytest.raises(InputError, match=cause):
        read_files(tmp_path, {"log": log} | ({"mapping.toml": mapping} if mapping else {}))


_word = st.text("abcXYZ019-_é", min_size=1, max_size=8)


@given(_word, _word, st.sampled_from(["", "https://example.org"]), st.sampled_from(["", "/"]))
def test_a_pattern_gives_back_what_an_address_was_made_of(course, id, host, slash):
    addresses = pd.Series(
        [
            f"{host}/c/{course}/more/view.php?id={id}",
            f"{host}/C/{course}/view.php{slash}?x=1&id={id}#top",
            f"{host}/c/{course}/view.php?uid={id}",
        ]
    )
    found = Pattern("/c/{course}/view.php?id={id}").match(Column(addresses), addresses.index)
    assert found.to_dict("index") == {1: {"course": course, "id": id}}
