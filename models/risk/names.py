"""The keys that the early warning writes and the panels word."""

STARTER, CALIBRATED_STARTER = "starter", "shipped"
"""The shipped model as an order of engagement, and with probabilities that have been checked on the site."""
MODELS = ("bp", "logistic", "trees", "blend")
BANDS = {"low": 0.0, "medium": 0.35, "high": 0.6}
"""The probability of not passing at which each band begins."""
WARNED_SHARE = 0.2
"""The part of a class that a teacher is taken to have time for."""
NEEDS = {"finished_enrolments": 20, "failures": 6, "passes": 6}
"""From so many, a site's own terms begin to move the shipped model."""
CHECKED_ON = 15
NEEDS_TO_CHECK = {"finished_enrolments": 2 * CHECKED_ON, "failures": CHECKED_ON, "passes": CHECKED_ON}
"""A probability is shown only once it has been checked on so many who passed, and so many who did not."""
GRADES_NEEDED = 100
GOOD_PASS_ABOVE = 20
"""In percentage points above the pass mark."""
REPLAYED_DAYS = {2: 13, 4: 27, 8: 55}
"""By week: the day on which finished terms are replayed."""
AWAY_DAYS = 7
NEVER_CAME, COURSE_PASS_RATE, MANY_SMALL = "never_came", "course_pass_rate", "many_small"
REASONS = {
    NEVER_CAME: "days since they first could; `typical` is the class's active days",
    "days_absent": "days since they were last seen",
    "active_days": "days on which they came",
    "recent_days": "days on which they came, of the last 14 teaching days",
    "material_opened": "percentage opened of the material in use",
    "work_missed": "pieces of work not handed in",
    "work_late": "pieces of work handed in late",
    "work_in_draft": "pieces of work left as a draft",
    "mean_mark": "mean mark, as a percentage",
    "quiz_days": "days on which they worked on quizzes",
    "forum_days": "days on which they used the forums",
    COURSE_PASS_RATE: "the percentage of the class that is expected to pass; nothing of the student's own stands out",
    MANY_SMALL: "nothing: they are a little behind in several ways, and far behind in none",
}
"""What each reason's `value` is. `typical` is the class's median of the same. Both are whole numbers."""
