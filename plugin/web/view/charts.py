"""Coordinates for the inline SVG charts, in a box of 1000 by 100 that the stylesheet stretches."""

from studylens.plugin.web.view.scene import Row
from studylens.plugin.web.wording import whole

WIDTH, HEIGHT = 1000, 100


def segments(counts: list[int]) -> list[Row]:
    """A stacked bar, without the parts that are empty."""
    edges = [whole(WIDTH * sum(counts[:end]) / max(sum(counts), 1)) for end in range(len(counts) + 1)]
    return [{"part": i, "x": edges[i], "width": edges[i + 1] - edges[i]} for i, count in enumerate(counts) if count]


def bars(values: list[float], top: float) -> list[Row]:
    slot = WIDTH / len(values)
    heights = [whole(HEIGHT * value / top) for value in values]
    return [
        {"x": whole(slot * (i + 0.15)), "width": max(whole(slot * 0.7), 1), "y": HEIGHT - height, "height": height}
        for i, height in enumerate(heights)
    ]


def steps(values: list[float], top: float) -> str:
    """A line that is level over each of the same slots as `bars`."""
    count = len(values)
    return line([((i + side) / count, value / top) for i, value in enumerate(values) for side in (0, 1)])


def line(points: list[tuple[float, float]]) -> str:
    """Points are shares of the width, and of the height from the bottom."""
    return " ".join(f"{whole(WIDTH * x)},{HEIGHT - whole(HEIGHT * y)}" for x, y in points)
