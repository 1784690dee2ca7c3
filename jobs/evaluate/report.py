"""A report as one HTML file that needs nothing else: text, tables, and figures as inline SVG."""

import io
from html import escape
from pathlib import Path

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from studylens.ingest.errors import InputError

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2125; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem }
p, figcaption { max-width: 48rem }
figure { margin: 1.5rem 0; overflow-x: auto }
figcaption { color: #555e66; font-size: .9rem }
svg { max-width: 100%; height: auto }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #dee2e6; text-align: left; white-space: nowrap }
"""


def new_figure(width: float = 9, height: float = 3.5) -> Figure:
    """A figure, in inches, that needs no display. Call `.subplots(...)` on it."""
    return Figure(figsize=(width, height), layout="constrained")


def plain(text: object) -> str:
    """Users' text for a figure's label, where matplotlib would read dollar signs as mathematics."""
    return str(text).replace("$", r"\$")


class Report:
    """Everything given is escaped."""

    def __init__(self, title: str) -> None:
        self.title = title
        self._parts: list[str] = []

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def table(self, frame: pd.DataFrame, caption: str = "", *, index: bool = False) -> None:
        self._add(
            frame.to_html(index=index, border=0, na_rep="", float_format="{:.3f}".format, justify="left"), caption
        )

    def figure(self, figure: Figure, caption: str = "") -> None:
        drawn = io.StringIO()
        # The salt keeps ids the same from run to run, and different from figure to figure.
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": str(len(self._parts))}):
            figure.savefig(drawn, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
        svg = drawn.getvalue().partition("<svg")[2]
        self._add(f'<svg role="img" aria-label="{escape(caption)}"{svg}', caption)

    def html(self) -> str:
        title, body = escape(self.title), "\n".join(self._parts)
        return (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{title}</title><style>{_STYLE}</style></head>\n<body><h1>{title}</h1>\n{body}\n</body></html>\n"
        )

    def write(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self.html(), encoding="utf-8")
        except OSError as error:
            raise InputError(f"{path}: the report cannot be written: {error.strerror}") from None

    def _add(self, content: str, caption: str) -> None:
        label = f"<figcaption>{escape(caption)}</figcaption>" if caption else ""
        self._parts.append(f"<figure>{content}{label}</figure>")
