"""Lines that record a request for a page. They are most of a real log, and the only trace of wikis and books."""

import re

from studylens.ingest.files.clicks import Click, ClickLog
from studylens.ingest.files.json_records import part
from studylens.ingest.sources.openedx.line import Line, block_id
from studylens.ingest.tables import SITE, Action

AUTOMATIC = "a request that a page makes by itself, or a redirect"
FORUM, WIKI = "discussion", "wiki"

_IN_COURSE = re.compile(r"/courses/(?:[^/]+-v1:[^/]+|[^/:]+/[^/]+/[^/]+)(/.*)?")
_HOME = re.compile(r"/api/course_home/(?:v1/)?(outline|progress|dates)/")
_UNIT = re.compile(r"/xblock/([^/]+\+type@(?:vertical|sequential|html)\+block@[^/]+)")
_ESSAY = re.compile(r"/xblock/([^/]+\+type@openassessment\+block@[^/]+)/handler/render_submission")
_TEACHING = re.compile(r"/(instructor/api/|masquerade)")
_SEQUENCE = re.compile(r"/courseware/[^/]+/([^/]+)(?:/\d+)?")
_BOOK = re.compile(r"/(?:pdf|html)?book/(\d+)(/.+)?")
_THREAD = re.compile(r"/discussion/forum/[^/]+/threads/(\w+)")
_POSTING = re.compile(r"/discussion/(?:[^/]+/threads/create|(threads|comments)/(\w+)/(reply|delete))")
_WIKI_PAGE = re.compile(r"/wiki/(.*?)(?:/(_\w+)(?:/.*)?)?")
_PAGES = {"/about": "intro", "/syllabus": "outline"}


def read_request(line: Line, click: Click, log: ClickLog) -> str | None:
    """Fill in the click, or say why it is none."""
    path = line.name.partition("?")[0].rstrip("/")
    if path in ("/logout", "/dashboard"):
        click.course, click.action = SITE, Action.LOGOUT if path == "/logout" else Action.OTHER
    elif home := _HOME.match(path):
        click.action = Action.COURSE_VIEW if home[1] == "outline" else Action.OTHER
    elif unit := _UNIT.fullmatch(path):
        on(click, log, Action.VIEW, unit[1], "page")
    elif inside := _IN_COURSE.fullmatch(path):
        return _in_course(inside[1] or "", bool(part(line.data, "POST")), click, log)
    else:
        return AUTOMATIC
    return None


def on(click: Click, log: ClickLog, action: str, object: str, module: str, title: str | None = None) -> None:
    click.action, click.object = action, object or None
    if object:
        log.describe(click.course, object, module=module, title=title or None)


def textbook(address: str) -> str:
    book = _BOOK.search(address)
    return f"textbook-{book[1] if book else 0}"


def _in_course(path: str, posted: bool, click: Click, log: ClickLog) -> str | None:
    if path in ("/info", "/course"):
        click.action = Action.COURSE_VIEW
    elif path in ("/progress", "/dates", "/bookmarks"):
        click.action = Action.OTHER
    elif path in _PAGES:
        on(click, log, Action.VIEW, path[1:], "page", path[1:].title())
        log.describe(click.course, path[1:], default_kinds=[_PAGES[path]])
    elif sequence := _SEQUENCE.fullmatch(path):
        on(click, log, Action.VIEW, block_id(click.course, "sequential", sequence[1]), "page")
    elif essay := _ESSAY.fullmatch(path):
        on(click, log, Action.VIEW, essay[1], "assign")
    elif book := _BOOK.fullmatch(path):
        on(click, log, Action.PAGE_VIEW if book[2] else Action.VIEW, textbook(path), "book", "Textbook")
    elif page := _WIKI_PAGE.fullmatch(path):
        return _wiki(page[1], page[2], posted, click, log)
    elif path.startswith("/discussion/"):
        return _forum(path, click, log)
    else:
        if _TEACHING.match(path) and (posted or "instructor" in path):
            log.staff.add((click.course, click.learner))
        return AUTOMATIC
    return None


def _wiki(page: str, command: str | None, posted: bool, click: Click, log: ClickLog) -> str | None:
    if command in ("_preview", "_plugin"):
        return AUTOMATIC
    saved = posted and command in ("_edit", "_create")
    action = Action.WIKI_EDIT if saved else Action.PAGE_VIEW if command else Action.VIEW
    on(click, log, action, WIKI, "wiki", "Wiki")
    click.item, click.redirects = (f"{page}/new-{click.time}" if command == "_create" and saved else page), saved
    return None


def _forum(path: str, click: Click, log: ClickLog) -> str | None:
    if path == "/discussion/forum":
        action = Action.VIEW
    elif thread := _THREAD.fullmatch(path):
        action, click.item, click.echo = Action.THREAD_READ, thread[1], True
    elif posting := _POSTING.fullmatch(path):
        # Before 2015 these requests were all that a post left.
        click.echo, (kind, id, verb) = True, posting.groups()
        if verb == "delete":
            action, click.item = Action.THREAD_DELETE if kind == "threads" else Action.POST_DELETE, id
        elif verb == "reply":
            action, click.parent = Action.REPLY, id if kind == "threads" else None
        else:
            action = Action.THREAD_START
    else:
        return AUTOMATIC
    on(click, log, action, FORUM, "forum", "Discussion")
    return None
