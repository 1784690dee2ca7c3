"""The keys that the styles step writes, and what their values mean."""

from studylens.models.names import DIMENSIONS

CORRECTION, QUESTIONNAIRE, RULES, NO_SOURCE = "correction", "questionnaire", "rules", "none"
BLEND = "blend"
"""A `source` is one of the four above, or this."""
TRAINED = ("dbn", "mlp", "logistic", "bayes", "trees")
MAJORITY, BEST = "majority", "best"
"""In evaluations only: always guessing the commoner pole, and the blend."""

NO_PRETRAINING = "nopretraining"
"""In `evaluate styles` only: the DBN started from random weights."""
ALL = "all"
"""The target of figures that span the dimensions: `mean_accuracy` and `type_accuracy`."""

SURE = 0.95
"""How sure the rules must be of a side to name it, and any model to call a preference strong."""
STRENGTHS = {"balanced": 0, "moderate": 4, "strong": 8}
"""The size of score from which each strength begins."""
DRIFT = 4
"""A change of this much between two scores of one source is worth pointing out."""

MIN_EVENTS = 20
MIN_WEEKS = 3
MIN_LEARNERS = 20
"""Learners with both a questionnaire and enough events, before a dimension is trained (`of`: questionnaires)."""
MIN_PER_POLE = 3
"""Of those, the fewest on the rarer pole (`of`: rarerpole)."""
MIN_GROUP = 5
"""The smallest group of similar learners, and the smallest class in which behaviour gives a score."""

QUESTION_KINDS = ("detail", "overview", "facts", "concepts", "graphics", "text", "interpret", "develop")
MESSAGES = ("messages_sent", "messages_received", "messages_answered")
OPTIONAL_ACTIONS = (
    *(f"{kind}_visit" for kind in ("content", "outline", "selfass", "forum", "intro", "knowledge_map")),
    "wiki_views",
    "video_plays",
    "contents_clicks",
    "forum_thread_reads",
    "forum_post",
    "wiki_edits",
)
"""What learners are free to do more or less of. Set work is much the same for all, so it is left out of the total."""
COUNTS = (
    *OPTIONAL_ACTIONS,
    "exercise_visit",
    "textbook_visit",
    "navigation_overview_visit",
    "next_previous_clicks",
    "navigation_skip",
    "forum_threads_started",
    "forum_replies_written",
    "forum_replies_received",
    "forum_reads_received",
    "wiki_pages_edited",
    "homework_submitted",
    "homework_reviews",
    "quiz_revisions",
    *MESSAGES,
)
"""As evidence, `value` and `typical` are per optional action of the learner's own: 0.12 is 12 per 100."""
SEPARATE_STAYS = (
    *(f"{kind}_stay" for kind in ("content", "outline", "selfass", "exercise", "forum", "example")),
    "navigation_overview_stay",
    "quiz_stay_results",
)
"""These add up to the learner's measured time; the other stays lie within them or within quizzes."""
STAYS = (*SEPARATE_STAYS, "homework_stay", "video_stay", *(f"ques_{kind}" for kind in QUESTION_KINDS))
"""As evidence, `value` and `typical` are shares of the learner's measured time."""
AS_MEASURED = ("homework_lead_seconds", "selfass_twice_wrong", *(f"ques_{kind}_correct" for kind in QUESTION_KINDS))
FEATURES = (*COUNTS, *STAYS, *AS_MEASURED)
LEANS = tuple(f"{dimension}_lean" for dimension in DIMENSIONS)
INPUTS = (*FEATURES, *LEANS)
"""What trained models see: each feature's rank in the class, and the rules' best guesses."""


def strength(score: float) -> str:
    return [name for name, start in STRENGTHS.items() if abs(score) >= start][-1]
