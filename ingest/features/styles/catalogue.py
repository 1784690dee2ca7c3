"""The behaviour features, each defined once. The reference page in the docs is made from this list."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from weakref import proxy

import numpy as np

from studylens.ingest.columns import Rows
from studylens.ingest.course.courses import Course
from studylens.ingest.features.styles import navigation, social
from studylens.ingest.features.styles.usage import Activity, Values
from studylens.ingest.features.styles.work import QUESTION_TOPICS, HandIns, Questions
from studylens.ingest.tables import Action, Shows


class _Evidence(Activity):
    """Its parts hold it only weakly, so a course's arrays are freed at once, not when the collector comes by."""

    @cached_property
    def hand_ins(self) -> HandIns:
        return HandIns(proxy(self))

    @cached_property
    def questions(self) -> Questions:
        return Questions(proxy(self))

    @cached_property
    def messages(self) -> social.Messages:
        return social.Messages(proxy(self))

    @cached_property
    def route(self) -> navigation.Route | None:
        return navigation.route(self)


@dataclass(frozen=True)
class Feature:
    name: str
    meaning: str
    measure: Callable[[_Evidence], Values | None]
    kinds: tuple[str, ...] = ()
    """It is empty unless the course has an object of one of these kinds..."""
    needs: tuple[Shows, ...] = ()
    """...and the source shows all of these."""


_NOUNS = {
    "content": "content",
    "outline": "outlines",
    "selfass": "self-assessments",
    "exercise": "exercises",
    "forum": "forums",
    "example": "examples",
    "homework": "assignments",
    "intro": "introductions",
    "textbook": "textbooks",
    "knowledge_map": "knowledge maps",
    "wiki": "wikis",
}
_FORUM, _WIKI, _HOMEWORK, _QUIZZES = ("forum",), ("wiki",), ("homework",), ("quiz", "selfass")


def _visits(kind: str, name: str | None = None) -> Feature:
    return Feature(
        name or f"{kind}_visit", f"Openings of {_NOUNS[kind]}", lambda e: e.count(e.opened & e.on(kind)), (kind,)
    )


def _stay(kind: str) -> Feature:
    return Feature(
        f"{kind}_stay", f"Seconds in {_NOUNS[kind]}", lambda e: e.time_spent(e.on(kind)), (kind,), (Shows.STAYS,)
    )


def _clicks(name: str, meaning: str, action: Action, needs: Shows, kinds: tuple[str, ...] = ()) -> Feature:
    return Feature(name, meaning, lambda e: e.count(e.did(action)), kinds, (needs,))


def _video_plays(e: _Evidence) -> Values:
    return e.count(e.did(Action.VIDEO_PLAY) if e.course.shows(Shows.PLAYBACK) else e.opened & e.on("video"))


def _video_stay(e: _Evidence) -> Values:
    if not e.course.shows(Shows.PLAYBACK):
        return e.time_spent(e.on("video"))
    plays = e.events.where(e.each(e.did(Action.VIDEO_PLAY)))
    return e.total(plays["student"], np.where(np.isnan(plays["seconds"]), np.fmax(plays["stay"], 0), plays["seconds"]))


def _questions(topic: str) -> list[Feature]:
    which = {
        "graphics": "tagged `graphics`, or with an image and no `text` tag",
        "text": "tagged `text`, or with no image and no `graphics` tag",
    }.get(topic, f"tagged `{topic}`")
    needs = (Shows.RESPONSES,)
    return [
        Feature(f"ques_{topic}", f"Seconds on questions {which}", lambda e: e.questions.time_on(topic), (), needs),
        Feature(f"ques_{topic}_correct", "Share right on those", lambda e: e.questions.share_right(topic), (), needs),
    ]


FEATURES: tuple[Feature, ...] = (
    *(make(kind) for kind in ("content", "outline", "selfass", "exercise", "forum") for make in (_visits, _stay)),
    _stay("example"),
    _visits("intro"),
    _visits("textbook"),
    _visits("knowledge_map"),
    _visits("wiki", "wiki_views"),
    _stay("homework"),
    Feature("video_plays", "Plays of a video; openings, where playback is not logged", _video_plays, ("video",)),
    Feature("video_stay", "Seconds of video played, or spent on its page", _video_stay, ("video",), (Shows.STAYS,)),
    _clicks("navigation_overview_visit", "Openings of the course page", Action.COURSE_VIEW, Shows.OVERVIEW),
    Feature(
        "navigation_overview_stay",
        "Seconds on the course page",
        lambda e: e.time_spent(e.did(Action.COURSE_VIEW)),
        needs=(Shows.OVERVIEW, Shows.STAYS),
    ),
    _clicks(
        "contents_clicks", "Openings of a section's page or a table of contents", Action.SECTION_VIEW, Shows.CONTENTS
    ),
    Feature(
        "next_previous_clicks",
        "Openings of the object beside the last one opened; the buttons, where they are logged",
        lambda e: navigation.neighbour_moves(e, e.route),
    ),
    Feature("navigation_skip", "Moves forward past an object not yet opened", lambda e: navigation.skips(e, e.route)),
    Feature(
        "forum_threads_started", "Threads started", lambda e: social.posts(e, opening=True), _FORUM, (Shows.POSTING,)
    ),
    Feature(
        "forum_replies_written", "Replies written", lambda e: social.posts(e, opening=False), _FORUM, (Shows.POSTING,)
    ),
    Feature(
        "forum_post",
        "Threads plus replies; deleted ones count in none of the three",
        social.posts,
        _FORUM,
        (Shows.POSTING,),
    ),
    _clicks("forum_thread_reads", "Openings of a thread", Action.THREAD_READ, Shows.THREAD_READS, _FORUM),
    Feature(
        "forum_replies_received",
        "Others' direct replies to their posts",
        social.replies_received,
        _FORUM,
        (Shows.POSTS,),
    ),
    Feature(
        "forum_reads_received",
        "Others' openings of threads that they started",
        social.reads_received,
        _FORUM,
        (Shows.THREAD_READS, Shows.THREAD_IDS),
    ),
    _clicks("wiki_edits", "Saves of a wiki page", Action.WIKI_EDIT, Shows.WIKI_EDITS, _WIKI),
    Feature("wiki_pages_edited", "Distinct wiki pages saved", social.pages_edited, _WIKI, (Shows.WIKI_EDITS,)),
    Feature("homework_submitted", "Assignments handed in", lambda e: e.hand_ins.count(), _HOMEWORK, (Shows.HAND_INS,)),
    Feature(
        "homework_lead_seconds",
        "Mean of their own deadline minus the final hand-in; below 0 is late",
        lambda e: e.hand_ins.mean_lead(),
        _HOMEWORK,
        (Shows.HAND_INS,),
    ),
    Feature(
        "homework_reviews",
        "Openings of an assignment after handing it in",
        lambda e: e.hand_ins.reopenings(),
        _HOMEWORK,
        (Shows.HAND_INS,),
    ),
    _clicks("quiz_revisions", "Reopenings of a finished attempt", Action.QUIZ_REVIEW, Shows.QUIZ_REVIEWS, _QUIZZES),
    Feature(
        "quiz_stay_results",
        "Seconds on reviews of attempts, including the one shown on submitting",
        lambda e: e.time_spent(e.did(Action.QUIZ_SUBMIT, Action.QUIZ_REVIEW)),
        _QUIZZES,
        (Shows.QUIZ_REVIEWS, Shows.STAYS),
    ),
    Feature(
        "selfass_twice_wrong",
        "1 if they got one practice question wrong twice",
        lambda e: e.questions.twice_wrong_in_practice(),
        ("selfass",),
        (Shows.RESPONSES,),
    ),
    *(feature for topic in QUESTION_TOPICS for feature in _questions(topic)),
    Feature(
        "messages_sent", "Messages written in the course's group conversations and chats", lambda e: e.messages.sent()
    ),
    Feature("messages_received", "Others' messages that reached them there", lambda e: e.messages.received()),
    Feature("messages_answered", "Their messages that directly follow someone else's", lambda e: e.messages.answered()),
)
FEATURE_NAMES = tuple(feature.name for feature in FEATURES)


def behaviour_features(course: Course) -> Rows:
    """One row for each of `course.students`: `learner`, and one column per feature. NaN is unknown."""
    evidence = _Evidence(course)
    values = np.full((len(FEATURES), evidence.size), np.nan)
    # A finished course in which nobody ever clicked is one whose log has been pruned, or was never kept.
    has_log = len(course.events) or not course.span.finished
    for number, feature in enumerate(FEATURES if has_log else ()):
        shown = all(map(course.shows, feature.needs)) and (not feature.kinds or evidence.has(*feature.kinds))
        if shown and (measured := feature.measure(evidence)) is not None:
            values[number] = measured
    return course.students.only("learner").assign(**dict(zip(FEATURE_NAMES, values, strict=True)))
