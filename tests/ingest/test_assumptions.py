"""The run says what it has had to assume."""

import json

import pandas as pd

from support.downloads import HEADER, visits
from support.reading import read, read_files, write

LOG = pd.DataFrame(reversed(visits()), columns=HEADER)
SAID = ("taken as UTC", "same name count as one", "gives no roles")


def said(tmp_path, log, **options):
    files = {"log.csv": log.to_csv(index=False), "course.toml": options.pop("toml", "")}
    notes = read_files(tmp_path, files, **options).notes
    return [words in notes for words in SAID]


def test_a_download_alone_has_no_zone_and_no_roles(tmp_path):
    assert said(tmp_path, LOG) == [True, False, True]
    assert said(tmp_path, LOG, toml='timezone = "UTC"\nstudents = ["11"]') == [False, False, False]
    assert said(tmp_path, LOG.drop(columns="Description"), timezone_is_given=True) == [False, True, True]


def test_a_statement_of_an_earlier_run_cannot_be_voided(tmp_path):
    def statement(id, verb, target):
        actor, verb = {"mbox": "mailto:a@x.example"}, {"id": f"http://adlnet.gov/expapi/verbs/{verb}"}
        return {"id": id, "actor": actor, "verb": verb, "object": {"id": target}, "timestamp": "2024-03-04T10:00:00Z"}

    first, second = (statement(id, "experienced", f"https://x.example/{id}") for id in "12")
    earlier = read_files(tmp_path, {"a.json": json.dumps([first])})
    later = read(
        tmp_path, write(tmp_path, {"b.json": json.dumps([second, statement("3", "voided", "1")])}), after=earlier
    )
    assert "lack 1 statement(s) that are voided" in later.notes
