"""The run says what it has had to assume."""

import pandas as pd

from support.downloads import HEADER, visits
from support.reading import read_files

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
