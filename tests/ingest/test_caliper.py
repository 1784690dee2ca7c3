import json

import pytest

from studylens.ingest.errors import InputError
from studylens.ingest.files.reader import ALREADY_READ
from support.reading import read_files
from support.tracking import moment

SITE, VERSION = "https://learn.example.org", "http://purl.imsglobal.org/ctx/caliper/v1p2"


def entity(path, kind, site=SITE, **more):
    return {"id": f"{site}/{path}", "type": kind} | more


ANA, BEN, CLASS = entity("ana", "Person"), entity("ben", "Person"), entity("stats", "CourseSection", name="Statistics")


def event(seconds, kind, action, thing, actor=ANA, group=CLASS, **more):
    values = {"@context": VERSION, "id": f"urn:uuid:{seconds}", "type": f"{kind}Event", "eventTime": moment(seconds)}
    return values | {"actor": actor, "action": action, "object": thing, "group": group} | more


def envelope(events):
    return {"sensor": SITE, "sendTime": moment(0), "dataVersion": VERSION, "data": events}


def read_events(tmp_path, events):
    return read_files(tmp_path, {"events.jsonl": "".join(json.dumps(envelope([one])) + "\n" for one in events)})


def test_the_profiles_of_the_standard(tmp_path):
    video, quiz = entity("v", "VideoObject", duration="PT10M"), entity("q", "Assessment")
    thread = entity("t", "Thread", isPartOf=entity("f", "Forum"))
    attempt = entity("q/1", "Attempt", assignee=ANA["id"], assignable=quiz)
    reading = read_events(
        tmp_path,
        [
            event(0, "Navigation", "NavigatedTo", CLASS),
            event(10, "View", "Viewed", f"{SITE}/page", ANA["id"], CLASS["id"]),
            event(50, "Media", "Started", video, target=entity("v", "MediaLocation", currentTime="PT1M")),
            event(150, "Media", "Paused", video, target=entity("v", "MediaLocation", currentTime="PT1M40S")),
            event(200, "Assessment", "Started", quiz),
            event(230, "AssessmentItem", "Completed", entity("q/a", "AssessmentItem", isPartOf=quiz)),
            event(240, "Assessment", "Submitted", attempt),
            event(
                241,
                "Grade",
                "Graded",
                attempt,
                entity("app", "SoftwareApplication"),
                generated={"scoreGiven": 8, "maxScore": 10},
            ),
            event(300, "Thread", "Created", thread),
            event(400, "Message", "Posted", entity("t/1", "Message", isPartOf=thread, body="secret"), BEN),
            event(500, "Assignable", "Submitted", entity("essay", "AssignableDigitalResource")),
            event(600, "View", "Viewed", CLASS, entity("eva", "Person"), membership={"roles": ["Instructor"]}),
            event(700, "Session", "TimedOut", entity("s", "Session"), entity("app", "SoftwareApplication")),
            ANA,
        ],
    )
    assert [click[1] for click in reading.clicks if click[0] == ANA["id"]] == [
        *("course_view", "view", "video_play", "quiz_start", "quiz_answer", "quiz_submit", "thread_start", "submit")
    ]
    features = reading.features(CLASS["id"])
    assert list(features.index) == [ANA["id"], BEN["id"]]
    assert features.loc[ANA["id"], ["video_stay", "forum_replies_received"]].tolist() == [40, 1]
    assert reading.table("marks")[["learner", "object", "score"]].to_numpy().tolist() == [[ANA["id"], quiz["id"], 0.8]]
    assert reading.tally.read == 14


def test_every_form_holds_the_same_clicks(tmp_path):
    events = [event(seconds, "View", "Viewed", entity("page", "Page")) for seconds in range(3)]
    files = {
        "a.json": json.dumps(envelope(events), indent=1),
        "b.json": json.dumps([envelope(events[:1]), envelope(events[1:])]),
        "c.json": json.dumps(events),
        "d.jsonl": "\n".join(map(json.dumps, events)),
        "e.json": json.dumps(envelope(events), sort_keys=True),
    }
    reading = read_files(tmp_path, files)
    assert [tally.kept + tally.left_out[ALREADY_READ] for tally in reading.batch.tallies] == [3] * 5
    assert len(reading.events) == 3


def test_an_envelope_that_is_cut_short_is_named(tmp_path):
    with pytest.raises(InputError, match="cut short"):
        read_files(tmp_path, {"a.json": json.dumps(envelope([event(0, "View", "Viewed", CLASS)]), indent=1)[:-30]})


def canvas(name, number, kind="Entity", **extensions):
    id = f"urn:instructure:canvas:{name}:{number if isinstance(number, str) else 1230000000000000 + number}"
    return {"id": id, "type": kind, "extensions": {"com.instructure.canvas": extensions}}


def test_canvas(tmp_path):
    student, teacher, course = canvas("user", 7, "Person"), canvas("user", 1, "Person"), canvas("course", 56)

    def did(seconds, kind, action, target, actor=student, group=course, **more):
        return event(seconds, kind, action, target, actor, group, **more)

    def enrolment(user, state):
        about = {"type": "StudentEnrollment", "user_id": canvas("user", user)["id"], "course_id": course["id"]}
        return canvas("enrollment", user, workflow_state=state, **about)

    def attempt(work, **extensions):
        return canvas("submission", 9, "Attempt", **extensions) | {"assignee": student, "assignable": work}

    homework, section = canvas("assignment", 4, "AssignableDigitalResource"), {"id": f"{course['id']}:section:3"}
    reading = read_events(
        tmp_path,
        [
            did(0, "", "Created", enrolment(8, "active"), teacher, section),
            did(1, "", "Modified", enrolment(9, "deleted"), teacher, section),
            did(10, "Navigation", "NavigatedTo", canvas("course", 56, asset_subtype="home")),
            did(20, "Navigation", "NavigatedTo", canvas("course", 56, asset_subtype="modules"), group=section),
            did(30, "Navigation", "NavigatedTo", canvas("quizzes:quiz", 2), group=canvas("course", "56")),
            did(40, "Assessment", "Submitted", attempt(canvas("quiz", 2, "Assessment"))),
            did(41, "Assignable", "Submitted", attempt(homework, submission_type="online_quiz")),
            did(50, "Assignable", "Submitted", attempt(homework, submission_type="online_upload")),
            did(60, "Grade", "Graded", attempt(homework), teacher, generated={"scoreGiven": 1, "maxScore": 4}),
            did(70, "Navigation", "NavigatedTo", homework, canvas("user", 7, "Person", real_user_id="1")),
            did(80, "Navigation", "NavigatedTo", canvas("account", 1), group=None),
        ],
    )
    assert reading.store.course_ids() == ["56"]
    assert reading.clicks == [
        *[("7", "course_view", None), ("7", "section_view", None), ("7", "view", "quiz:2")],
        *[("7", "quiz_submit", "quiz:2"), ("7", "submit", "assignment:4")],
    ]
    assert reading.course().students["active"].to_dict() == {"7": True, "8": True, "9": False}
    assert reading.table("marks")[["learner", "score"]].to_numpy().tolist() == [["7", 0.25]]


def test_blackboard(tmp_path):
    site, own = "https://caliper-mapping.cloudbb.blackboard.com/v1/sites/s", "http://caliper.blackboard.com/caliper/v1/"
    ana, ben = entity("users/a", "Person", site), entity("users/b", "Person", site)
    forum, column = (
        entity("discussion/_1_1", f"{own}Forum", site),
        entity("gradableItems/_5_1", "Assessment", site, maxScore=20),
    )
    test = entity("assessments/_9_1", "Assessment", site, extensions={"bb:assessment.gradeableItemId": "_5_1"})

    def post(name, **more):
        return entity(f"discussion/_1_1/post/{name}", f"{own}ForumPost", site, threadId="_2_1", **more)

    reading = read_events(
        tmp_path,
        [
            event(0, f"{own}Forum", "Created", forum, ana, generated=post("_2_1", firstPost=True)),
            event(10, f"{own}Forum", "Created", forum, ben, generated=post("_3_1", firstPost=False, parentId="_2_1")),
            event(20, "Assignable", "Completed", entity("gradableItems/_4_1", "AssignableDigitalResource", site), ana),
            event(30, "Assessment", "Submitted", test, ana),
            event(
                40,
                "Grade",
                "Graded",
                entity("a/1", "Attempt", site, assignee=ana, assignable=column),
                entity("learn", "SoftwareApplication", site),
                generated={"scoreGiven": 5, "maxScore": 0},
            ),
            event(50, f"{own}LTI", "LoggedIn", entity("ltiLaunches/1", f"{own}LTILaunchInfo", site), ana),
        ],
    )
    assert [click[1] for click in reading.clicks] == ["thread_start", "reply", "submit", "quiz_submit", "view"]
    assert reading.features().loc[ana["id"], "forum_replies_received"] == 1
    assert reading.table("marks")[["object", "score"]].to_numpy().tolist() == [[reading.clicks[3][2], 0.25]]
