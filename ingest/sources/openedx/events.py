"""Lines that name an event."""

from studylens.ingest.batch import PART_OF_A_CLICK
from studylens.ingest.files.clicks import Click, ClickLog, Fact, Player
from studylens.ingest.files.clicks.click import by_name, share
from studylens.ingest.files.json_records import number, part, word
from studylens.ingest.sources.openedx.line import Line, video_id
from studylens.ingest.sources.openedx.requests import FORUM, on, textbook
from studylens.ingest.tables import SITE, Action

NOT_A_CLICK = "written by the platform, not for a click"


_VIDEO = by_name(
    {
        Action.VIDEO_PLAY: "play_video edx.video.played",
        Player.PAUSE: "pause_video edx.video.paused stop_video edx.video.stopped",
        Player.SEEK: "seek_video edx.video.position.changed",
        Player.SPEED: "speed_change_video edx.video.speed.changed",
    }
)
_SEQUENCE = by_name(
    {
        Action.NEXT: "seq_next edx.ui.lms.sequence.next_selected",
        Action.PREVIOUS: "seq_prev edx.ui.lms.sequence.previous_selected",
        Action.PAGE_VIEW: "seq_goto edx.ui.lms.sequence.tab_selected",
    }
)
_PROBLEM = by_name(
    {
        Action.QUIZ_SUBMIT: "problem_check save_problem_check",
        Action.QUIZ_ANSWER: "save_problem_success",
        Action.QUIZ_REVIEW: "showanswer show_answer",
        Action.PAGE_VIEW: "reset_problem edx.problem.hint.demandhint_displayed",
    }
)
_ESSAY = by_name(
    {
        Action.SUBMIT: "openassessmentblock.create_submission",
        Action.DRAFT: "openassessmentblock.save_submission",
        Action.CONTRIBUTE: "openassessmentblock.peer_assess openassessmentblock.self_assess",
    }
)
_FORUM = by_name(
    {
        Action.THREAD_START: "thread.created",
        Action.THREAD_READ: "thread.viewed",
        Action.THREAD_DELETE: "thread.deleted",
        Action.REPLY: "response.created comment.created",
        Action.POST_EDIT: "thread.edited response.edited comment.edited",
        Action.POST_DELETE: "response.deleted comment.deleted",
    }
)
_PLAIN = by_name(
    {
        Action.SECTION_VIEW: "edx.ui.lms.outline.selected edx.ui.lms.jump_nav.selected accordion",
        Player.PAUSE: "page_close",
        Fact.ENROL: "edx.course.enrollment.activated",
        Fact.UNENROL: "edx.course.enrollment.deactivated",
        Action.OTHER: "edx.ui.lms.link_clicked edx.bookmark.added edx.course.home.resume_course.clicked",
    }
)
_GRADES = {
    "edx.course.grade.now_passed": True,
    "edx.course.grade.passed.first_time": True,
    "edx.course.grade.now_failed": False,
    "edx.grades.course.grade_calculated": None,
}
_COMPLETION, _MARK = "edx.completion.block_completion.changed", "edx.grades.problem.submitted"
ABOUT_A_LEARNER = {*_GRADES, _COMPLETION, _MARK, "edx.course.enrollment.activated", "edx.course.enrollment.deactivated"}
"""Staff or a background task may cause these, and so the learner is the one named in the data."""
_TWINS = {"problem_graded", "problem_show", "problem_save", "problem_reset", "edx.problem.completed", "complete_video"}
_UNASKED = ("load_video", ".loaded", ".viewed", ".displayed", ".shown_automatically", ".scrolled", ".rendered")
_STAFF_ROLES = {"staff", "instructor", "limited_staff", "Administrator", "Moderator"}


def read_event(line: Line, click: Click, log: ClickLog) -> str | None:
    """Fill in the click, or say why it is none."""
    name, data = line.name, line.data
    if name in _VIDEO:
        _video(line, click, log)
    elif name in _SEQUENCE:
        on(click, log, _SEQUENCE[name], word(data.get("id")), "page")
    elif name in _TWINS or (name in _PROBLEM and (line.source == "browser" or not _block(line))):
        return PART_OF_A_CLICK
    elif name in _PROBLEM:
        on(click, log, _PROBLEM[name], _block(line), "quiz", _title(line))
        if click.action == Action.QUIZ_SUBMIT:
            click.score, click.question = share(number(data.get("grade")), number(data.get("max_grade"))), click.object
    elif name in _ESSAY:
        on(click, log, _ESSAY[name], _block(line), "assign", _title(line))
        click.redirects = True
    elif name.startswith("edx.forum."):
        _forum(line, click, log)
    elif name.startswith("edx.special_exam.") and name.endswith((".attempt.started", ".attempt.submitted")):
        action = Action.QUIZ_START if name.endswith("started") else Action.CONTRIBUTE
        on(click, log, action, word(data.get("exam_content_id")), "page", word(data.get("exam_name")))
    elif name in _PLAIN:
        click.action = _PLAIN[name]
    elif name in ABOUT_A_LEARNER:
        return _result(line, click)
    elif name == "edx.bi.user.account.authenticated":
        click.course, click.action = SITE, Action.LOGIN
    elif name.endswith(_UNASKED) or name.startswith("edx.bi."):
        return NOT_A_CLICK
    elif name == "book" or name.startswith("textbook."):
        on(click, log, Action.PAGE_VIEW, textbook(line.page), "book", "Textbook")
    elif line.source not in ("browser", "mobile"):
        if name.startswith("edx.instructor."):
            log.staff.add((click.course, click.learner))
        return NOT_A_CLICK
    return None


def _block(line: Line) -> str:
    named = line.data.get("problem_id") or line.data.get("module_id") or part(line.context, "module").get("usage_key")
    return word(named)


def _title(line: Line) -> str:
    return word(part(line.context, "module").get("display_name"))


def _video(line: Line, click: Click, log: ClickLog) -> None:
    data = line.data
    id = video_id(word(data.get("module_id")) or word(data.get("id")) or word(data.get("code"))) or "video"
    on(click, log, _VIDEO[line.name], id, "video")
    places = (number(data.get(key)) for key in ("old_time", "currentTime", "current_time"))
    click.position = next((place for place in places if place is not None), None)
    click.jump_to, click.speed = number(data.get("new_time")), number(data.get("new_speed"))
    click.length = number(data.get("duration"))


def _forum(line: Line, click: Click, log: ClickLog) -> None:
    data = line.data
    on(click, log, _FORUM.get(line.name.removeprefix("edx.forum."), Action.PAGE_VIEW), FORUM, "forum", "Discussion")
    click.item = word(data.get("id")) or None
    click.parent = word(part(data, "discussion").get("id")) or None
    click.answers = word(part(data, "response").get("id")) or None
    for roles in (data.get("user_course_roles"), data.get("user_forums_roles")):
        if isinstance(roles, list) and not _STAFF_ROLES.isdisjoint(map(word, roles)):
            log.staff.add((click.course, click.learner))


def _result(line: Line, click: Click) -> str | None:
    data = line.data
    if line.name in _GRADES:
        click.action, click.passed = Fact.GRADE, _GRADES[line.name]
        if click.passed is None:
            click.score, click.passed = share(number(data.get("percent_grade")), 1), bool(data.get("letter_grade"))
    elif line.name == _MARK:
        click.action, click.object = Fact.MARK, _block(line) or None
        click.score = share(number(data.get("weighted_earned")), number(data.get("weighted_possible")))
        return None if click.object and click.score is not None else NOT_A_CLICK
    elif (block := word(data.get("block_id"))) and number(data.get("completion")) == 1:
        click.action, click.object = Fact.COMPLETE, video_id(block)
    else:
        return NOT_A_CLICK
    return None
