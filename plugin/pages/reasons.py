"""Reasons in plain English, for exports, in the very words of the pages."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from studylens.plugin.pages import words
from studylens.plugin.pages.compile import Compiler
from studylens.plugin.pages.evaluate import Evaluator
from studylens.plugin.pages.formula import Formula, given


def _function(formula: Formula) -> Callable[..., str]:
    as_json = Compiler()
    compiled = as_json(formula)
    evaluate: Evaluator = Evaluator(
        lambda name: evaluate(as_json.named[name], {}),
        moment=lambda time: f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC",
    )
    return lambda **names: evaluate(compiled, names)


_risk = _function(words.risk_reason(given("reason"), compared=True))
_suggestion = _function(words.suggestion_reason(given("suggestion"), given("activities")))


def risk_reason(reason: Mapping[str, Any]) -> str:
    return _risk(reason=reason)


def suggestion_reason(key: str, details: Mapping[str, Any] | None, titles: Mapping[str, str] | None = None) -> str:
    """An activity that is not in `titles`, by id, is not named."""
    after = str((details or {}).get("after"))
    activities = {after: {"title": (titles or {}).get(after)}}
    return _suggestion(suggestion={"reason": key, "details": details}, activities=activities)
