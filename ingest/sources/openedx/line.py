"""One line of a tracking log, in any of its three layouts."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from studylens.ingest.files.json_records import Json, embedded, part, word

_KEY = re.compile(r"(?:(?:course|block)-v1|(ccx)(?:-block)?-v1):([^/+?&]+\+[^/+?&]+\+[^/+?&]+(?:\+ccx@\d+)?)")
_OLD_KEY = re.compile(r"/courses/([^/:?]+/[^/?]+/[^/?]+)")


@dataclass(slots=True)
class Line:
    name: str
    """The event's name, or the path that was requested."""
    data: Json
    context: Json
    time: str
    source: str
    """browser, mobile or server"""
    page: str
    user_id: str
    username: str
    course: str


def is_line(values: Json) -> bool:
    if "event_type" in values and ("event_source" in values or {"username", "event", "time"} <= values.keys()):
        return True
    named = "name" in values or "event_type" in values
    timed = "time" in values or "timestamp" in values
    return named and timed and not {"course_id", "org_id"}.isdisjoint(part(values, "context"))


def parse_line(values: Json) -> Line:
    context = part(values, "context")
    data = values.get("event", values.get("data"))
    data = part(_unwrapped(data) if isinstance(data, str) else data)
    name = word(values.get("name")) or word(values.get("event_type"))
    name = unquote(name) if name.startswith("/") else name
    page = word(values.get("page") or context.get("page"))
    course = (
        word(data.get("course_id")) or word(context.get("course_id")) or _course_in(name) or _course_in(unquote(page))
    )
    return Line(
        name=name,
        data=data,
        context=context,
        time=word(values.get("time") or values.get("timestamp")),
        source=word(values.get("event_source") or context.get("event_source")),
        page=page,
        user_id=word(context.get("user_id")),
        username=word(values.get("username")) or word(context.get("username")),
        course=course,
    )


def _unwrapped(text: str) -> Json | None:
    """Browsers send their data as JSON inside a string, and servers cut a request's off at 512 characters."""
    return embedded(text) or ({"POST": {"cut": True}} if re.search(r'"POST":\s*\{\s*"', text) else None)


def _course_in(address: str) -> str:
    if key := _KEY.search(address):
        return f"{'ccx' if key[1] else 'course'}-v1:{key[2]}"
    old = _OLD_KEY.search(address) if "/api/" not in address else None
    return old[1] if old else ""


def block_id(course: str, kind: str, name: str) -> str:
    """The id that events give to a block which an address calls by its name alone."""
    scheme, _, key = course.partition("-v1:")
    if not key:
        return f"i4x://{course.rpartition('/')[0]}/{kind}/{name}"
    return f"{'ccx-' if scheme == 'ccx' else ''}block-v1:{key}+type@{kind}+block@{name}"


def video_id(id: str) -> str:
    """Browsers give a video's name alone, and the mobile apps a longer form of it."""
    return re.sub(r"^(i4x-.*?-video-|i4x://.*/video/|.*\+type@video\+block@)", "", id)
