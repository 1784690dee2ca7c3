import gzip
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studylens.ingest.errors import InputError
from studylens.ingest.files.clicks import Player
from studylens.ingest.files.clicks.playback import measure_plays
from studylens.ingest.files.reader import ALREADY_READ
from studylens.ingest.tables import Action
from support.reading import read, read_files, write
from support.tracking import COURSE, line, moment, request

PROBLEM = "block-v1:Uni+Stats+2026+type@problem+block@p1"


def read_lines(tmp_path, *lines):
    return read_files(tmp_path, {"tracking.log": "".join(lines)})


def video(seconds, name, position=None, **data):
    return line(seconds, f"{name}_video", {"id": "v1", "currentTime": position, **data})


def posted(seconds, what, user, **data):
    return line(seconds, f"edx.forum.{what}", {"body": "my secret words", **data}, user, "server")


@pytest.mark.parametrize(
    ("lines", "seconds"),
    [
        ([video(0, "play", 0), video(60, "pause", 60), video(500, "play", 60), video(530, "stop", 90)], [60, 30]),
        ([video(0, "play", 0), video(10, "seek", old_time=10, new_time=200), video(30, "pause", 220)], [30]),
        (
            [
                video(0, "play", 0),
                video(10, "seek", old_time=10, new_time=5),
                video(11, "play", 5),
                video(40, "pause", 35),
            ],
            [40],
        ),
        ([video(0, "play", 0), video(9, "pause", 9), video(20, "seek", old_time=9, new_time=99)], [9]),
        ([video(0, "play", 0), video(60, "pause", 60), video(60.1, "stop", 60)], [60]),
        ([video(0, "play", 0), video(300, "pause", 45)], [45]),
        ([video(0, "play", 0), video(50, "pause", 100)], [50]),
        ([video(0, "play", 0), video(10, "speed_change", 10, new_speed="0.5"), video(50, "pause", 30)], [50]),
        ([video(0, "play", 0), video(3000, "stop", 3000)], [3000]),
        ([video(0, "play", 0), request(40, "/info"), request(90, "/info")], [40]),
        ([video(0, "play", 0), line(25, "page_close"), request(90, "/info")], [25]),
        ([video(0, "play", 0), request(40, "/discussion/forum"), video(100, "pause", 100)], [100]),
        ([video(0, "play", 20, duration=80), request(900, "/info")], [60]),
        ([video(0, "play", 0), request(90_000, "/info")], [-1]),
    ],
    ids=[
        "pauses",
        "seek",
        "play after seek",
        "seek while paused",
        "pause and stop",
        "buffering",
        "double speed",
        "half speed",
        "long lecture",
        "leaves",
        "closes",
        "second tab",
        "runs out",
        "never stopped",
    ],
)
def test_play_time(tmp_path, lines, seconds):
    events = read_lines(tmp_path, *lines).events
    assert events.loc[events["action"] == "video_play", "seconds"].fillna(-1).tolist() == seconds


_signals = st.tuples(
    st.integers(0, 4000),
    st.sampled_from([Action.VIDEO_PLAY, *Player, Action.VIEW]),
    st.none() | st.floats(0, 900),
    st.none() | st.floats(0, 900),
)


@given(st.lists(_signals, min_size=1, max_size=20))
def test_a_video_never_plays_longer_than_the_clock_ran(signals):
    signals.sort(key=lambda signal: signal[0])
    clicks = pd.DataFrame(signals, columns=["time", "action", "position", "jump_to"])
    clicks = clicks.assign(course="c", learner="l", object="v", seconds=None, length=None, speed=None)
    texts = ["course", "learner", "object", "action"]
    played = measure_plays(clicks.astype({name: "category" if name in texts else float for name in clicks}))[0].fillna(
        0
    )
    assert min(played) >= 0 and sum(played) <= signals[-1][0] - signals[0][0] + 1e-6


def test_pages_are_known_by_their_addresses(tmp_path):
    paths = "/course/ /about /syllabus /courseware/week1/lesson1/ /pdfbook/0/ /wiki/Stats/mean/ /discussion/forum"
    automatic = [
        request(200, "/xblock/x/handler/save_user_state"),
        request(201, "/jump_to/x"),
        request(202, "/courseware"),
    ]
    features = read_lines(
        tmp_path,
        *(request(10 * place, path) for place, path in enumerate(paths.split())),
        line(100, "seq_next", {"id": "block-v1:Uni+Stats+2026+type@sequential+block@lesson1"}),
        line(110, "edx.ui.lms.outline.selected"),
        line(120, f"/api/course_home/outline/{COURSE}", source="server", course=""),
        line(130, "/xblock/block-v1:Uni+Stats+2026+type@vertical+block@u1", source="server", course=""),
        *automatic,
    ).features()
    expected = dict.fromkeys(["intro_visit", "outline_visit", "textbook_visit", "wiki_views", "forum_visit"], 1)
    expected |= {"navigation_overview_visit": 2, "content_visit": 3, "next_previous_clicks": 1, "contents_clicks": 1}
    assert features.loc["7", list(expected)].to_dict() == expected


def test_a_wiki_save_counts_though_its_form_was_cut_off(tmp_path):
    save = json.loads(request(60, "/wiki/Stats/mean/_edit/")) | {"event": '{"POST": {"content": ["my secret wo'}
    lines = [request(0, "/wiki/Stats/mean/"), request(9, "/wiki/Stats/mean/_edit/"), json.dumps(save) + "\n"]
    features = read_lines(tmp_path, *lines, request(60.4, "/wiki/Stats/mean/")).features()
    assert features.loc["7", ["wiki_views", "wiki_edits", "wiki_pages_edited"]].tolist() == [1, 1, 1]


FORUM = [
    request(0, "/discussion/general/threads/create", {"body": ["my secret words"]}, user=1),
    posted(0.2, "thread.created", 1, id="t1"),
    request(50, "/discussion/forum/general/threads/t1", user=2),
    posted(50.1, "thread.viewed", 2, id="t1"),
    posted(90, "response.created", 2, id="r1", discussion={"id": "t1"}),
    posted(120, "comment.created", 1, id="c1", discussion={"id": "t1"}, response={"id": "r1"}),
    posted(150, "response.created", 3, id="r2", discussion={"id": "t1"}, user_course_roles=["staff"]),
]


def test_posts_count_once_and_reach_whom_they_answer(tmp_path):
    features = read_lines(tmp_path, *FORUM).features()
    names = ["threads_started", "replies_written", "thread_reads", "replies_received", "reads_received"]
    assert features[[f"forum_{name}" for name in names]].T.to_dict("list") == {
        "1": [1, 1, 0, 2, 1],
        "2": [0, 1, 1, 1, 0],
    }


def test_a_post_deleted_in_a_later_log_stops_counting(tmp_path):
    later = {"tracking.log": "".join([*FORUM, posted(900, "comment.deleted", 1, id="c1")])}
    features = read_files(tmp_path, later, after=read_lines(tmp_path, *FORUM)).features()
    assert (features.loc["1", "forum_replies_written"], features.loc["2", "forum_replies_received"]) == (0, 0)


def test_old_logs_show_posts_but_not_who_was_answered(tmp_path):
    features = read_lines(tmp_path, FORUM[0], request(9, "/discussion/threads/t1/reply", {"body": ["x"]})).features()
    assert features["forum_post"].tolist() == [1, 1] and features["forum_replies_received"].isna().all()


def test_no_address_or_text_is_stored(tmp_path):
    reading = read_lines(tmp_path, *FORUM)
    stored = "".join(reading.table(name).to_csv() for name in ("events", "posts", "objects", "enrolments", "courses"))
    assert "t1" in stored and "secret" not in stored and "192.0.2" not in stored


def test_a_problem_is_one_click_with_its_mark(tmp_path):
    reading = read_lines(
        tmp_path,
        line(0, "problem_check", event="input_p1=choice_0"),
        line(0.3, "problem_check", {"problem_id": PROBLEM, "grade": 3, "max_grade": 4}, source="server"),
        line(0.6, "problem_graded"),
    )
    assert reading.clicks == [("7", "quiz_submit", PROBLEM)]
    assert reading.table("marks")["score"].tolist() == [0.75]


def test_an_enrolment_is_the_named_learners_whoever_made_it(tmp_path):
    def change(seconds, what, learner):
        return line(seconds, f"edx.course.enrollment.{what}", {"user_id": learner}, user=1, source="server")

    changes = [change(0, "activated", 8), change(1, "activated", 9), change(50, "deactivated", 9)]
    again = [change(60, "deactivated", 7), change(70, "activated", 7)]
    course = read_lines(tmp_path, *changes, *again, request(99, "/info")).course()
    assert course.students["active"].to_dict() == {"7": True, "8": True, "9": False}


def test_grades_so_far_are_no_result_while_the_course_runs(tmp_path):
    graded = line(5, "edx.grades.course.grade_calculated", {"percent_grade": 0.1, "letter_grade": ""}, source="server")
    log = request(0, "/info") + graded + request(3 * 86_400, "/info")
    assert read_lines(tmp_path, log).course().outcomes["passed"].isna().all()
    finished = read_files(tmp_path, {"tracking.log": log, "course.toml": f"end = {moment(86_400)[:10]}"})
    assert finished.course().outcomes.loc["7"].tolist() == [10, 100, 0]


def test_course_toml_and_a_grade_sheet_apply(tmp_path):
    files = {
        "logs/tracking.log": request(0, "/info") + request(1, "/info", user=8) + request(2, "/info", user=9),
        "course.toml": 'id = "stats"\nstaff = ["user9"]\npass_mark = 50\n',
        "grades.csv": "id,grade\n7,80\n8,20\n",
    }
    reading = read_files(tmp_path, files)
    assert reading.table("outcomes").set_index("learner")["passed"].to_dict() == {"7": 1, "8": 0}
    assert list(reading.course("stats").students.index) == ["7", "8"]


def test_every_layout_and_some_damage(tmp_path):
    newer = {
        "name": "seq_next",
        "timestamp": moment(9),
        "data": {},
        "context": {"course_id": COURSE, "username": "user7"},
    }
    reading = read_lines(
        tmp_path,
        'r": "the end of a line that rotation cut"}\n',
        "\0\0\0" + request(0, "/info"),
        "2026-05-28 20:26:41,000 INFO 7 [tracking] [user 7] logger.py:41 - " + request(1, "/about"),
        "\n" + json.dumps(newer) + "\n",
        line(20, "seq_prev", event='{"old": 2, "ne'),
        line(30, "seq_prev", time="soon"),
    )
    assert [click[:2] for click in reading.clicks] == [
        ("7", action) for action in ("course_view", "view", "next", "previous")
    ]
    assert reading.tally.left_out == {"not valid JSON": 1, "no readable time": 1}


def test_a_user_id_that_a_data_frame_made_a_float(tmp_path):
    assert read_lines(tmp_path, request(0, "/info", user=7.0)).clicks == [("7", "course_view", None)]


def test_a_quiet_hour_among_rotated_logs_is_no_error(tmp_path):
    quiet = request(0, "/about", user=None)
    reading = read_files(
        tmp_path, {"tracking.log": request(9, "/info"), "tracking.log-1.gz": gzip.compress(quiet.encode())}
    )
    assert [tally.kept for tally in reading.batch.tallies] == [1, 0]
    with pytest.raises(InputError, match="by nobody"):
        read_lines(tmp_path, quiet)


_LINES = [
    lambda time, user: request(time, "/info", user=user),
    lambda time, user: line(time, "play_video", {"id": "v1"}, user),
    lambda time, user: line(time, "pause_video", {"id": "v1"}, user),
]


@settings(max_examples=8)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 2), st.integers(1, 2)), max_size=20), st.data())
def test_overlapping_rotations_equal_the_whole_log(tmp_path_factory, rows, data):
    folder = tmp_path_factory.mktemp("rotated")
    rows = [(0, 0, 1), *sorted(rows), (9, 0, 1)]
    first_ends = data.draw(st.integers(0, 9))
    second_begins = data.draw(st.integers(0, min(9, first_ends + 1)))

    def log(begins, ends):
        return "".join(_LINES[kind](60 * time, user) for time, kind, user in rows if begins <= time <= ends)

    whole = read_lines(folder, log(0, 9))
    parts = read_files(
        folder, {"a.log": log(second_begins, 9), "a.log.1.gz": gzip.compress(log(0, first_ends).encode())}
    )
    assert parts.events.equals(whole.events)
    assert (whole.events["action"] == "course_view").sum() == sum(kind == 0 for _, kind, _ in rows)
    twice = sum(second_begins <= time <= first_ends for time, _, _ in rows)
    assert sum(tally.left_out[ALREADY_READ] for tally in parts.batch.tallies) == twice


_junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "user_id", "course_id"]), inner),
    max_leaves=4,
)
_names = "play_video seek_video problem_check seq_next edx.forum.comment.created edx.grades.course.grade_calculated"
_keys = (
    "id currentTime new_time duration problem_id grade max_grade discussion response user_course_roles percent_grade"
)
_damaged = st.tuples(
    st.sampled_from(_names.split()),
    st.dictionaries(st.sampled_from(_keys.split()), _junk),
    st.dictionaries(st.sampled_from(["context", "time", "username", "page", "event"]), _junk, max_size=1),
)


@settings(max_examples=8)
@given(st.lists(_damaged, min_size=10, max_size=30))
def test_every_line_is_accounted_for_whatever_its_fields_hold(tmp_path_factory, lines):
    damaged = [line(place, name, data, source="server", **more) for place, (name, data, more) in enumerate(lines)]
    assert read_lines(tmp_path_factory.mktemp("damaged"), request(0, "/info"), *damaged).tally.read == len(lines) + 1


def test_the_published_fixtures(tmp_path, test_data):
    path = test_data / "openedx/event-types.log"
    reading = read(tmp_path, path)
    assert (reading.tally.read, reading.tally.kept, len(reading.store.course_ids())) == (81, 46, 4)
    features = reading.features("course-v1:edX+DemoX+Demo_Course").loc["3"]
    assert (features["video_plays"], round(features["video_stay"]), features["next_previous_clicks"]) == (1, 194, 2)
    before = reading.events
    copy = write(tmp_path, {"copy.gz": gzip.compress(path.read_bytes())})
    assert read(tmp_path, copy, after=reading).events.equals(before)
