"""What any producer's statement means, going by its verb and the type of its object."""

from studylens.ingest.batch import NOT_STUDY, PART_OF_A_CLICK
from studylens.ingest.files.clicks import Click, ClickLog, Fact, Player
from studylens.ingest.files.clicks.click import by_name
from studylens.ingest.files.json_records import Json, number, part, word
from studylens.ingest.sources.xapi import statement as parts
from studylens.ingest.sources.xapi.statement import StatementObject
from studylens.ingest.tables import SITE, Action

_VERBS = by_name(
    {
        Action.VIEW: "viewed view experienced launched accessed access opened open read consumed navigated resumed",
        Action.PAGE_VIEW: "interacted progressed skipped searched",
        Action.DOWNLOAD: "downloaded download",
        Action.VIDEO_PLAY: "played play watched watch listened listen",
        Player.PAUSE: "paused pause stopped terminated suspended exited abandoned closed",
        Player.SEEK: "seeked",
        Action.QUIZ_START: "attempted started start",
        Action.QUIZ_ANSWER: "answered responded evaluated",
        Action.QUIZ_REVIEW: "reviewed",
        Action.SUBMIT: "submitted submit",
        Action.DRAFT: "saved save",
        Action.THREAD_START: "posted post created create asked",
        Action.REPLY: "replied commented",
        Action.POST_EDIT: "edited updated update",
        Action.POST_DELETE: "deleted delete",
        Action.LOGIN: "login loggedin logged-in",
        Action.LOGOUT: "logout loggedout logged-out",
        Fact.ENROL: "registered enrolled joined join",
        Fact.UNENROL: "unregistered unenrolled left leave",
        Fact.COMPLETE: "completed complete passed mastered satisfied finished",
        Fact.MARK: "scored failed graded earned",
    }
)
_MODULES = by_name(
    {
        "video": "video",
        "quiz": "assessment quiz exam cmi.interaction question",
        "assign": "assignment school-assignment essay homework",
        "forum": "forum forum-topic discussion discussion-thread forum-reply comment",
        "wiki": "wiki wiki-page",
        "book": "book e-book chapter",
        "url": "link webpage",
        "resource": "file document resource audio media image slide-deck",
        "scorm": "simulation sco game",
    }
)
_INSIDE = {"cmi.interaction", "question", "attempt", "chapter", "slide", "wiki-page"}
_THREADS, _REPLIES = {"discussion", "discussion-thread", "forum-topic"}, {"forum-reply", "comment"}
_PRIVATE = {"message", "chat-message", "email", "note", "annotation"}
"""Their names are often their text."""
_ABOVE = {"lms", "site", "application", "source", "category", "program"}


def read_any(statement: Json, click: Click, log: ClickLog) -> str | None:
    """Fill in the click, or say why it is none. `click.course` is kept if the statement names no course."""
    verb = parts.last_word(part(statement, "verb").get("id"))
    target = parts.statement_object(part(statement, "object"))
    parents, groupings = parts.around(statement, "parent"), parts.around(statement, "grouping")
    click.action = _VERBS.get(verb, Action.OTHER)
    if verb in ("initialized", "loaded"):
        return PART_OF_A_CLICK
    if click.action in (Action.LOGIN, Action.LOGOUT) or target.type in _ABOVE:
        click.course = SITE
        return NOT_STUDY if click.action in set(Fact) else None
    course = next((found for found in (target, *parents, *groupings) if found.type == "course"), None)
    course = course or next((found for found in groupings if found.type not in _ABOVE and found.id != target.id), None)
    if course:
        click.course = course.id
        log.titles[course.id] = course.name or log.titles.get(course.id, course.id)
    if target is course:
        return _on_course(statement, verb, click)
    if target.type == "section":
        click.action = Action.SECTION_VIEW if click.action == Action.VIEW else Action.OTHER
    elif target.type in _PRIVATE:
        click.action = Action.OTHER
    elif target.id:
        _on_activity(statement, target, [found for found in parents if found is not course], click, log)
    return None


def _on_course(statement: Json, verb: str, click: Click) -> str | None:
    if click.action in (Fact.COMPLETE, Fact.MARK):
        click.action, click.score = Fact.GRADE, parts.score(statement)
        click.passed = {"passed": True, "failed": False}.get(verb, parts.success(statement))
    elif click.action not in (Fact.ENROL, Fact.UNENROL):
        click.action = Action.COURSE_VIEW if click.action == Action.VIEW else Action.OTHER
    return None


def _on_activity(
    statement: Json, target: StatementObject, parents: list[StatementObject], click: Click, log: ClickLog
) -> None:
    parents = [found for found in parents if found.type != "section"]
    whole = target
    if target.type in _THREADS | _REPLIES:
        thread = next((found.id for found in parents if found.type in _THREADS), None)
        whole = next((found for found in parents if found.type == "forum"), StatementObject("forum", "forum", "Forum"))
        click.action = _in_forum(click.action, is_thread=target.type in _THREADS and not thread)
        click.item, click.parent = target.id, thread
        if click.action == Action.REPLY and not thread:
            click.item, click.parent = None, target.id if target.type in _THREADS else None
    elif target.type in _INSIDE and parents:
        whole = parents[0]
    media = "/video/" in word(part(statement, "verb").get("id")) or click.action == Action.VIDEO_PLAY
    module = _MODULES.get(whole.type) or _MODULES.get(target.type) or ("video" if media else None)
    click.object, click.score = whole.id, parts.score(statement)
    known = log.objects[click.course, whole.id].get("module")
    log.describe(click.course, whole.id, module=module or known or "page", title=whole.name)
    if target.type not in _THREADS | _REPLIES:
        click.action = _outside_forum(click.action, module, whole is not target)
    _details(statement, target, click)


def _in_forum(action: str, is_thread: bool) -> str:
    if is_thread:
        return {Action.VIEW.value: Action.THREAD_READ, Action.POST_DELETE.value: Action.THREAD_DELETE}.get(
            action, action
        )
    return {Action.VIEW.value: Action.PAGE_VIEW, Action.THREAD_START.value: Action.REPLY}.get(action, action)


def _outside_forum(action: str, module: str | None, inside: bool) -> str:
    if action in (Action.THREAD_START, Action.REPLY, Action.POST_EDIT, Action.POST_DELETE):
        if module == "wiki" and action in (Action.THREAD_START, Action.POST_EDIT):
            return Action.WIKI_EDIT
        return action if module == "forum" else Action.CONTRIBUTE
    if module == "quiz" and action in (Action.SUBMIT, Fact.COMPLETE):
        return Action.QUIZ_SUBMIT
    if module != "quiz" and action == Action.QUIZ_START:
        return Action.VIEW
    if action in (Fact.ENROL, Fact.UNENROL):
        return Action.OTHER
    return Action.PAGE_VIEW if inside and action == Action.VIEW and module != "wiki" else action


def _details(statement: Json, target: StatementObject, click: Click) -> None:
    if click.action == Action.QUIZ_ANSWER:
        click.question, click.seconds = target.id, parts.duration(statement)
        if click.score is None and (success := parts.success(statement)) is not None:
            click.score = float(success)
    elif click.action == Action.WIKI_EDIT:
        click.item = target.id
    elif click.action in (Action.VIDEO_PLAY, Player.PAUSE, Player.SEEK):
        more = parts.extensions(statement)
        click.position = number(more.get("time", more.get("time-from")))
        click.jump_to, click.length = number(more.get("time-to")), number(more.get("length"))
        click.seconds = parts.duration(statement) if click.action == Action.VIDEO_PLAY else None
