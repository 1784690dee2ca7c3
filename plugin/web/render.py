"""Rendering the Moodle plugin's Mustache templates, and this panel's own two, without Moodle."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import mstache

from studylens.plugin.package import SOURCE
from studylens.plugin.pages.strings import ENGLISH, Language


@cache
def templates() -> dict[str, str]:
    folders = {"local_studylens": SOURCE / "templates", "panel": Path(__file__).with_name("templates")}
    return {
        f"{prefix}/{path.stem}": path.read_text(encoding="utf-8")
        for prefix, folder in folders.items()
        for path in folder.glob("*.mustache")
    }


def render(name: str, context: Mapping[str, Any], language: Language = ENGLISH) -> str:
    scope = {**context, "str": partial(_str, language)}
    return mstache.render(
        templates()[name], scope, resolver=lambda part: templates()[str(part)], stringify=_printed, escape=_escaped
    )


def _printed(value: Any, as_text: bool) -> bytes:
    """As in PHP, false prints as nothing."""
    return mstache.default_stringify(None if value is False else value, as_text)


def _escaped(text: Any) -> bytes:
    """As Moodle does it. mstache's own way also spells out the slashes and equals signs of an address."""
    return escape(bytes(text).decode(), {'"': "&quot;"}).encode()


def _str(language: Language, text: str, render_inner: Callable[[str], str]) -> str:
    """Moodle's `{{#str}}key, component, argument{{/str}}`. The argument is escaped as it is rendered."""
    key, _, *argument = (part.strip() for part in text.split(",", 2))
    return language.say(key, *map(render_inner, argument))
