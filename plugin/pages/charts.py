"""Coordinates for the inline SVG charts, in a box of 1000 by 100 that the stylesheet stretches."""

from itertools import accumulate

from studylens.plugin.pages.formula import Formula, Value, each, join, largest, let, when, whole

WIDTH, HEIGHT = 1000, 100


def segments(counts: list[Formula], total: Formula) -> Formula:
    """A stacked bar, without the parts that are empty."""
    edges = [0, *(whole(WIDTH * so_far / total) for so_far in accumulate(counts))]
    return let(
        edges,
        lambda x: each(counts, lambda number, i: when(number, {"part": i, "x": x[i], "width": x[i + 1] - x[i]})),
    )


def bar(value: Formula, slot: Value, slots: Value, top: Formula) -> Value:
    """In one of some slots of equal width, counted from 0."""
    height, width = whole(HEIGHT * value / top), largest([whole(0.7 * WIDTH / slots), 1])
    return {"x": whole(WIDTH * (0.15 + slot) / slots), "width": width, "y": HEIGHT - height, "height": height}


def steps(values: Formula, first: Formula, slots: Formula, top: Formula) -> Formula:
    """A line that is level over each of the same slots, from the `first`."""

    def level(value: Formula, i: Formula) -> Formula:
        return join([point((first + edge) / slots, value / top) for edge in (i, i + 1)], " ")

    return join(each(values, level), " ")


def point(x: Formula, y: Formula) -> Formula:
    """From shares of the width, and of the height from the bottom."""
    return join([whole(WIDTH * x), HEIGHT - whole(HEIGHT * y)], ",")
