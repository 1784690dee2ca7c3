"""Clicks as they are in life, where a form is opened minutes before it is sent."""

import pandas as pd
import pytest

from studylens.ingest.batch import Batch
from studylens.ingest.sources.moodle.log import MoodleLog

OPENED = "course_module_viewed"


def actions(tmp_path, module, *rows):
    batch = Batch(tmp_path)
    tally = batch.tally("log", "a log")
    log = MoodleLog(batch, tally)
    named = [(time, name) for time, names in rows for name in names.split()]
    for number, (time, name) in reversed(list(enumerate(named))):
        event = name if "\\" in name else f"\\mod_{module}\\event\\{name}"
        log.add([{"id": number, "time": time, "course": "2", "learner": "5", "object": "9", "event": event}])
    log.finish()
    assert tally.read == len(named)
    return pd.read_parquet(batch.event_files).sort_values("id")["action"].tolist()


SAVE = r"\assignsubmission_file\event\submission_created \assignsubmission_onlinetext\event\submission_created"


@pytest.mark.parametrize(
    ("module", "rows", "expected"),
    [
        (
            "assign",
            [
                (0, f"{OPENED} submission_status_viewed"),
                (2, f"{OPENED} submission_form_viewed"),
                (600, f"{OPENED} {SAVE} assessable_submitted"),
                (603, f"{OPENED} submission_status_viewed"),
                (700, f"{OPENED} submission_status_viewed"),
            ],
            ["view", "page_view", "submit", "view"],
        ),
        (
            "assign",
            [(0, f"{OPENED} submission_form_viewed"), (90, f"{OPENED} {SAVE} {OPENED}")],
            ["page_view", "draft"],
        ),
        (
            "quiz",
            [
                (0, OPENED),
                (1, "attempt_started attempt_viewed"),
                (60, "attempt_submitted"),
                (68, "attempt_reviewed"),
                (70, "attempt_reviewed"),
            ],
            ["view", "quiz_start", "quiz_submit", "quiz_review"],
        ),
        (
            "forum",
            [(0, "discussion_viewed"), (200, "post_created"), (260, "discussion_viewed")],
            ["thread_read", "reply", "thread_read"],
        ),
        ("page", [(0, OPENED), (0, OPENED)], ["view", "view"]),
        (
            "thirdparty",
            [(0, OPENED), (9, "slide_viewed"), (20, "answer_submitted"), (30, "thing_purged")],
            ["view", "page_view", "contribute"],
        ),
    ],
)
def test_one_event_for_each_choice(tmp_path, module, rows, expected):
    assert actions(tmp_path, module, *rows) == expected
