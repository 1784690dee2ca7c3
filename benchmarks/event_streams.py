"""Simulated event streams in each form that StudyLens reads, and the parsers that only read them."""

import json
import random
import shutil
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pandas as pd

SITE = "https://learn.example.org"
AGENT = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/115.0.0.0 Safari/537.36"
START, TERM = 1_772_000_000, 100 * 86_400
ROWS_A_LEARNER, COURSES, AT_ONCE = 400, 10, 30
DEEDS = {"home": 10, "page": 35, "next": 12, "play": 12, "answer": 12, "read": 9, "reply": 1, "start": 1, "beat": 20}
MAPPING = Path(__file__).parents[1] / "docs/examples/starc/mapping.toml"


class Deed(NamedTuple):
    id: uuid.UUID
    time: datetime
    user: int
    course: int
    what: str
    number: int
    position: float


def deeds(rows: int, seed: int) -> Iterator[Deed]:
    """Visits of some twenty clicks, several of them under way at any time. Each play is followed by its pause."""
    chance, learners = random.Random(seed), max(AT_ONCE, rows // ROWS_A_LEARNER)
    online = [chance.randrange(learners) for _ in range(AT_ONCE)]
    playing: dict[int, int] = {}
    for row in range(rows):
        seat = chance.randrange(AT_ONCE)
        if chance.random() < 0.05:
            online[seat] = chance.randrange(learners)
        user, (what,), number = online[seat], chance.choices([*DEEDS], [*DEEDS.values()]), chance.randrange(60)
        if user in playing:
            what, number = "pause", playing.pop(user)
        elif what == "play":
            playing[user] = number
        when = datetime.fromtimestamp(START + (row + chance.random()) * TERM / rows, UTC)
        position = round(chance.uniform(0, 100) + 100 * (what == "pause"), 3)
        yield Deed(uuid.UUID(int=chance.getrandbits(128)), when, user + 1, user % COURSES, what, number, position)


def open_edx(deed: Deed) -> str:
    course = f"course-v1:Uni+C{deed.course}+2026"
    block, thread = f"block-v1:Uni+C{deed.course}+2026+type@problem+block@p{deed.number}", f"t{deed.number}"
    video, request = {"id": f"v{deed.number}", "currentTime": deed.position}, {"POST": {}, "GET": {}}
    name, source, data = {
        "home": (f"/courses/{course}/course/", "server", request),
        "page": (f"/courses/{course}/courseware/week/lesson{deed.number}/", "server", request),
        "beat": (f"/courses/{course}/xblock/{block}/handler/save_user_state", "server", request),
        "next": ("seq_next", "browser", {"id": block.replace("problem", "sequential"), "old": 1, "new": 2}),
        "play": ("play_video", "browser", video),
        "pause": ("pause_video", "browser", video),
        "answer": ("problem_check", "server", {"problem_id": block, "grade": deed.number % 3, "max_grade": 2}),
        "read": ("edx.forum.thread.viewed", "server", {"id": thread}),
        "start": ("edx.forum.thread.created", "server", {"id": deed.id.hex}),
        "reply": ("edx.forum.response.created", "server", {"id": deed.id.hex, "discussion": {"id": thread}}),
    }[deed.what]
    line = {"username": f"user{deed.user}", "event_type": name, "event_source": source, "time": deed.time.isoformat()}
    line |= {"ip": "192.0.2.77", "agent": AGENT, "host": "learn.example.org", "referer": f"{SITE}/courses/{course}/"}
    context = {"course_id": course, "org_id": "Uni", "user_id": deed.user, "path": "/event"}
    event = json.dumps(data) if source == "browser" or name.startswith("/") else data
    return json.dumps(line | {"context": context, "event": event, "page": None})


def xapi(deed: Deed) -> str:
    def activity(path: str, kind: str) -> dict[str, Any]:
        definition = {"type": f"http://adlnet.gov/expapi/activities/{kind}", "name": {"en": f"A {kind}"}}
        return {"id": f"{SITE}/{deed.course}/{path}", "objectType": "Activity", "definition": definition}

    course, played = (
        activity("", "course"),
        {"extensions": {"https://w3id.org/xapi/video/extensions/time": deed.position}},
    )
    verb, kind, result = {
        "home": ("viewed", "course", None),
        "page": ("experienced", "lesson", None),
        "beat": ("initialized", "video", None),
        "next": ("progressed", "lesson", None),
        "play": ("played", "video", played),
        "pause": ("paused", "video", played),
        "answer": ("completed", "assessment", {"score": {"raw": deed.number % 3, "max": 2}}),
        "read": ("viewed", "discussion", None),
        "start": ("posted", "discussion", None),
        "reply": ("replied", "discussion", None),
    }[deed.what]
    statement = {
        "id": str(deed.id),
        "timestamp": deed.time.isoformat(timespec="milliseconds"),
        "actor": {"name": f"User {deed.user}", "account": {"homePage": SITE, "name": str(deed.user)}},
        "verb": {"id": f"http://adlnet.gov/expapi/verbs/{verb}", "display": {"en": verb}},
        "object": course
        if kind == "course"
        else activity(f"{kind}/{deed.id if deed.what == 'start' else deed.number}", kind),
        "context": {"contextActivities": {"grouping": [course]}},
    }
    return json.dumps(statement | ({"result": result} if result else {}))


def caliper(deed: Deed) -> str:
    kind, action, target = {
        "home": ("Navigation", "NavigatedTo", "CourseSection"),
        "page": ("View", "Viewed", "Page"),
        "beat": ("Media", "ChangedVolume", "VideoObject"),
        "next": ("Navigation", "NavigatedTo", "Page"),
        "play": ("Media", "Started", "VideoObject"),
        "pause": ("Media", "Paused", "VideoObject"),
        "answer": ("Assessment", "Submitted", "Assessment"),
        "read": ("View", "Viewed", "Thread"),
        "start": ("Thread", "Created", "Thread"),
        "reply": ("Message", "Posted", "Message"),
    }[deed.what]
    version, course = "http://purl.imsglobal.org/ctx/caliper/v1p2", f"{SITE}/courses/{deed.course}"
    thing = {"id": course if deed.what == "home" else f"{course}/{target}/{deed.number}", "type": target}
    event = {"@context": version, "id": deed.id.urn, "type": f"{kind}Event", "action": action, "object": thing}
    event |= {"actor": {"id": f"{SITE}/users/{deed.user}", "type": "Person"}, "membership": {"roles": ["Learner"]}}
    event |= {"eventTime": f"{deed.time:%FT%T.%f}"[:-3] + "Z", "group": {"id": course, "type": "CourseSection"}}
    if kind == "Media":
        event["target"] = {"id": thing["id"], "type": "MediaLocation", "currentTime": f"PT{deed.position}S"}
    return json.dumps({"sensor": SITE, "sendTime": event["eventTime"], "dataVersion": version, "data": [event]})


def _request(deed: Deed) -> tuple[str, str]:
    return {
        "home": ("open", "/course/home"),
        "page": ("open", f"/textbook/{deed.number}"),
        "beat": ("heartbeat", "/ping"),
        "next": ("next_page", f"/textbook/{deed.number}"),
        "play": ("play", f"/video/{deed.number}"),
        "pause": ("pause", f"/video/{deed.number}"),
        "answer": ("submit", f"/homework/{deed.number}"),
        "read": ("open", f"/forum/topic/{deed.number}"),
        "start": ("create", f"/forum/topic/{deed.id.hex}"),
        "reply": ("reply", f"/forum/topic/{deed.number}?post={deed.id.hex}&to={deed.number}"),
    }[deed.what]


def mapped_table(deed: Deed) -> str:
    position = deed.position if deed.what in ("play", "pause") else ""
    return f"{deed.time:%F %T},s{deed.user},student,C{deed.course},{','.join(_request(deed))},{position}"


def access_log(deed: Deed) -> str:
    event, url = _request(deed)
    request = f"GET /c/{deed.course}{url}{'&' if '?' in url else '?'}do={event} HTTP/1.1"
    return f'192.0.2.77 - s{deed.user} [{deed.time:%d/%b/%Y:%T %z}] "{request}" 200 {deed.number} "{SITE}/" "{AGENT}"'


ACCESS_MAPPING = "".join(
    f'[[rule]]\nwhen = {{ url = "/c/{{course}}{url}" }}\naction = "{action}"\n{more}\n'
    for url, action, more in [
        ("/course/home", "course_view", ""),
        ("/*?do=next_page", "next", ""),
        ("/textbook/{book}", "view", 'kind = "textbook"\nobject = "book-{book}"'),
        ("/video/{video}?do=play", "video_play", 'object = "video-{video}"'),
        ("/video/{video}?do=pause", "video_pause", 'object = "video-{video}"'),
        ("/homework/{work}", "submit", 'object = "homework-{work}"'),
        ("/forum/topic/{thread}?do=create", "thread_start", ""),
        ("/forum/topic/{thread}?post={post}", "reply", ""),
        ("/forum/topic/{thread}", "thread_read", ""),
    ]
)


def write(line: Callable[[Deed], str], folder: Path, rows: int, seed: int) -> int:
    """The log, with its mapping if it needs one."""
    with (folder / "log").open("w") as log:
        if line is mapped_table:
            shutil.copy(MAPPING, folder)
            log.write("log_time,user_id,user_type,course_id,event,url,video_pos\n")
        elif line is access_log:
            (folder / MAPPING.name).write_text(ACCESS_MAPPING)
        log.writelines(line(deed) + "\n" for deed in deeds(rows, seed))
    return rows


def parse_json(folder: Path) -> None:
    duckdb.read_json(str(folder / "log"), format="newline_delimited").to_arrow_table()


def parse_table(folder: Path) -> None:
    pd.read_csv(folder / "log")


def parse_access_log(folder: Path) -> None:
    pd.read_csv(folder / "log", sep=" ", header=None)
