"""The keys in the `object` and `suggestion` tables, and what their values mean."""

TEACHER, LOM, DERIVED = "teacher", "lom", "derived"
"""Where an object's memberships came from."""
SUITS = 0.13
"""An object suits each pole in which its membership is at least this. An even share, 0.125, means no evidence."""

FILLS_GAP = {
    "active": ("practice_quiz", "interactive", "forum"),
    "reflective": ("reading", "recording"),
    "sensing": ("worked_example", "simulation"),
    "intuitive": ("lecture", "open_problem"),
    "visual": ("diagram", "video", "concept_map"),
    "verbal": ("reading", "recording"),
    "global": ("outline", "concept_map"),
}
"""The kinds of material that would suit a pole. Sequential never has a gap: a topic's own order serves it."""

REASONS = {
    "remedial": "Go over this after {after}",
    "overdue": "Overdue since {due}, and still accepted",
    "again": "To be handed in again",
    "due": "Required, and due {due}",
    "required": "Required in this topic",
    "style": "Suits your {pole} preference",
    "marks": "Your marks so far suggest trying something {pole}",
    "next": "Next in this topic",
    "popular": "The class is using this now",
    "next_topic": "Starts you on the next topic",
}
"""Each reason in plain English. Its `details` hold the fields named: `after` is the id of the activity with a mark
below its pass mark, `due` a Unix time, and `pole` one of the eight. `popular` takes the place of `next` in a
course whose order is unknown."""
STORED = 8
"""Suggestions kept for each learner: more than a page shows, since Moodle may withhold some."""
