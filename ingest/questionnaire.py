"""The questionnaire's layout and scoring. A sheet is a text with "a", "b" or "-" (no answer) for each item."""

ILS_ITEMS, ALL_ITEMS = 44, 55
"""The Index of Learning Styles alone, and with the social dimension's items after it."""
ITEMS = {
    "processing": range(0, ILS_ITEMS, 4),
    "perception": range(1, ILS_ITEMS, 4),
    "input": range(2, ILS_ITEMS, 4),
    "understanding": range(3, ILS_ITEMS, 4),
    "social": range(ILS_ITEMS, ALL_ITEMS),
}
"""The places of each dimension's items in a sheet."""


def sheet_scores(sheet: str, most_blanks: int = 0) -> dict[str, int]:
    """An "a" counts -1, a "b" +1 and a blank nothing. A dimension with more than `most_blanks` has no score."""
    scores = {}
    for dimension, items in ITEMS.items():
        answers = [sheet[item] for item in items if item < len(sheet)]
        a, b = answers.count("a"), answers.count("b")
        if a + b >= len(items) - most_blanks:
            scores[dimension] = b - a
    return scores
