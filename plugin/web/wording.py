"""The engine's keys and numbers, in words."""

import math
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from studylens.plugin.web.strings import known, say

BALANCED_BELOW, STRONG_FROM = 4, 8


def whole(number: float) -> int:
    """Halves go up, as they do in the PHP; Python's own `round` takes them to the even side."""
    return math.floor(number + 0.5)


def percent(share: float) -> str:
    return say("percent", whole(100 * share))


def chance(probability: float) -> str:
    """No forecast about a person is certain, so it never reads 0% or 100%."""
    return percent(min(max(probability, 0.01), 0.99))


def listed(words: list[str]) -> str:
    return say("listand", first=", ".join(words[:-1]), last=words[-1]) if len(words) > 1 else "".join(words)


def risk_reason(reason: Mapping[str, Any]) -> str:
    """Such as "Last seen 16 days ago; most of the class, 2". Without `typical` it gives the fact alone."""
    key = f"reason_{reason['key']}"
    if not known(key):
        return str(reason["key"])
    fact = say(key, whole(reason.get("value") or 0))
    if reason.get("typical") is None:
        return fact
    typical = whole(reason["typical"])
    return say("besideclass", fact=fact, typical=say(f"{key}_class", typical) if known(f"{key}_class") else typical)


def suggestion_reason(
    key: str,
    details: Mapping[str, Any] | None,
    titles: Mapping[str, str] | None = None,
    date: Callable[[int], str] = lambda time: f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC",
) -> str:
    """Worded for the student. An activity that is not in `titles`, by id, is not named."""
    details = details or {}
    if key == "remedial" and (title := (titles or {}).get(str(details.get("after")))):
        return say("suggestion_after", title)
    if key == "due":
        return say("suggestion_due", date(details["due"]))
    if key in ("style", "marks"):
        return say(f"suggestion_{key}", say(f"likes_{details['pole']}"))
    return say(f"suggestion_{key}") if known(f"suggestion_{key}") else key


def duration(seconds: float) -> str:
    size = abs(seconds)
    if size < 90:
        return say("seconds", whole(seconds))
    if size < 90 * 60:
        return say("minutes", whole(seconds / 60))
    return say("hours", whole(seconds / 3600)) if size < 48 * 3600 else say("days", whole(seconds / 86400))


def unit(feature: str) -> str:
    if feature.endswith("_correct"):
        return "share"
    if "_stay" in feature or feature.startswith("ques_"):
        return "stay"
    return {"homework_lead_seconds": "seconds", "selfass_twice_wrong": "flag"}.get(feature, "count")


def amount(feature: str, value: float) -> str:
    """A feature's value as it was measured."""
    match unit(feature):
        case "share":
            return percent(value)
        case "stay" | "seconds":
            return duration(value)
        case "flag":
            return say("flag_yes" if value >= 0.5 else "flag_no")
    return str(whole(value))


def evidence(item: Mapping[str, Any]) -> str:
    """A behaviour behind a style. Counts and stays come relative to the learner's own activity."""
    feature = item["key"]
    measure = unit(feature)
    is_share = measure in ("count", "stay")

    def figure(value: float) -> str:
        if not is_share:
            return amount(feature, value)
        hundredths = say("underone") if 0 < value < 0.005 else str(whole(100 * value))
        return say("percent", hundredths) if measure == "stay" else hundredths

    value = say(f"shareof_{measure}", figure(item["value"])) if is_share else figure(item["value"])
    fact = say("labelled", label=say(f"feature_{feature}"), value=value)
    return fact if item.get("typical") is None else say("besideclass", fact=fact, typical=figure(item["typical"]))


def step(score: float) -> int:
    """From -2, strongly the first pole, through 0, balanced, to 2."""
    size = (abs(score) >= BALANCED_BELOW) + (abs(score) >= STRONG_FROM)
    return size if score > 0 else -size


def leaning(poles: tuple[str, str], score: float | None) -> str:
    if score is None:
        return say("noevidence")
    return say(f"strength{abs(step(score))}", say(f"lean_{poles[score > 0]}"))
