"""The behaviour features, each defined once. The reference page in the docs is made from this list."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.ingest.features.styles.navigation import Routes
from studylens.ingest.features.styles.social import Forums, Messages, can_talk, pages_edited
from studylens.ingest.features.styles.usage import Usage
from studylens.ingest.features.styles.work import QUESTION_TOPICS, HandIns, Questions
from studylens.ingest.tables import Action, Shows


class _Evidence:
    """What the features are measured from. Each part is worked out only if some course needs it."""

    def __init__(self, routes: Routes) -> None:
        self.routes, self.usage, self.courses = routes, routes.usage, routes.usage.courses

    @cached_property
    def forums(self) -> Forums:
        return Forums(self.courses)

    @cached_property
    def hand_ins(self) -> HandIns:
        return HandIns(self.courses)

    @cached_property
    def questions(self) -> Questions:
        return Questions(self.courses)

    @cached_property
    def messages(self) -> Messages:
        return Messages(self.courses)

    def logs_playback(self) -> np.ndarray:
        return self.courses.of_their_course(self.courses.shows(Shows.PLAYBACK))


@dataclass(frozen=True)
class Feature:
    name: str
    meaning: str
    measure: Callable[[_Evidence], pd.Series]
    kinds: tuple[str, ...] = ()
    """It is empty unless the course has an object of one of these kinds..."""
    needs: tuple[Shows, ...] = ()
    """...the source shows all of these..."""
    applies: Callable[[Courses], pd.Series] | None = None
    """...and this holds for the course."""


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
        name or f"{kind}_visit",
        f"Openings of {_NOUNS[kind]}",
        lambda e: e.usage.clicks(Action.VIEW, kind=kind),
        (kind,),
    )


def _stay(kind: str) -> Feature:
    return Feature(
        f"{kind}_stay", f"Seconds in {_NOUNS[kind]}", lambda e: e.usage.seconds(kind=kind), (kind,), (Shows.STAYS,)
    )


def _clicks(name: str, meaning: str, action: Action, needs: Shows, kinds: tuple[str, ...] = ()) -> Feature:
    return Feature(name, meaning, lambda e: e.usage.clicks(action), kinds, (needs,))


def _video_plays(e: _Evidence) -> pd.Series:
    return e.usage.clicks(Action.VIEW, kind="video").mask(e.logs_playback(), e.usage.clicks(Action.VIDEO_PLAY))


def _video_stay(e: _Evidence) -> pd.Series:
    plays = e.usage.events(Action.VIDEO_PLAY, "seconds", "stay")
    played = e.courses.per_student(plays, plays["seconds"].astype(float).fillna(plays["stay"]).fillna(0))
    return e.usage.seconds(kind="video").mask(e.logs_playback(), played)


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
        lambda e: e.usage.seconds(Action.COURSE_VIEW),
        needs=(Shows.OVERVIEW, Shows.STAYS),
    ),
    _clicks(
        "contents_clicks", "Openings of a section's page or a table of contents", Action.SECTION_VIEW, Shows.CONTENTS
    ),
    Feature(
        "next_previous_clicks",
        "Openings of the object beside the last one opened; the buttons, where they are logged",
        lambda e: e.routes.neighbour_moves(),
    ),
    Feature("navigation_skip", "Moves forward past an object not yet opened", lambda e: e.routes.skips()),
    Feature(
        "forum_threads_started", "Threads started", lambda e: e.forums.posts(opening=True), _FORUM, (Shows.POSTING,)
    ),
    Feature(
        "forum_replies_written", "Replies written", lambda e: e.forums.posts(opening=False), _FORUM, (Shows.POSTING,)
    ),
    Feature(
        "forum_post",
        "Threads plus replies; deleted ones count in none of the three",
        lambda e: e.forums.posts(),
        _FORUM,
        (Shows.POSTING,),
    ),
    _clicks("forum_thread_reads", "Openings of a thread", Action.THREAD_READ, Shows.THREAD_READS, _FORUM),
    Feature(
        "forum_replies_received",
        "Others' direct replies to their posts",
        lambda e: e.forums.replies_received(),
        _FORUM,
        (Shows.POSTS,),
    ),
    Feature(
        "forum_reads_received",
        "Others' openings of threads that they started",
        lambda e: e.forums.reads_received(),
        _FORUM,
        (Shows.THREAD_READS, Shows.THREAD_IDS),
    ),
    _clicks("wiki_edits", "Saves of a wiki page", Action.WIKI_EDIT, Shows.WIKI_EDITS, _WIKI),
    Feature(
        "wiki_pages_edited", "Distinct wiki pages saved", lambda e: pages_edited(e.usage), _WIKI, (Shows.WIKI_EDITS,)
    ),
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
        lambda e: e.usage.seconds(Action.QUIZ_SUBMIT, Action.QUIZ_REVIEW),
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
        "messages_sent",
        "Messages written in the course's group conversations and chats",
        lambda e: e.messages.sent(),
        applies=can_talk,
    ),
    Feature(
        "messages_received",
        "Others' messages that reached them there",
        lambda e: e.messages.received(),
        applies=can_talk,
    ),
    Feature(
        "messages_answered",
        "Their messages that directly follow someone else's",
        lambda e: e.messages.answered(),
        applies=can_talk,
    ),
)
FEATURE_NAMES = tuple(feature.name for feature in FEATURES)


def behaviour_features(courses: Courses, routes: Routes | None = None) -> pd.DataFrame:
    """One row for each of `courses.students`, and one column for each feature. NaN is unknown."""
    evidence, columns = _Evidence(routes or Routes(Usage(courses))), {}
    # A finished course in which nobody ever clicked is one whose log has been pruned, or was never kept.
    has_log = ((courses.event_counts["known"] > 0) | ~courses.terms["finished"]).to_numpy()
    for feature in FEATURES:
        shown = (
            has_log
            & courses.shows(*feature.needs).to_numpy()
            & (not feature.kinds or evidence.usage.has(*feature.kinds))
        )
        if feature.applies:
            shown &= feature.applies(courses).to_numpy()
        measured = feature.measure(evidence) if shown.any() else np.nan
        columns[feature.name] = np.where(courses.of_their_course(shown), measured, np.nan)
    return pd.DataFrame(columns)
