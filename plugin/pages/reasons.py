"""Reasons in plain English, for exports, in the very words of the pages."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import lru_cache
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

    @lru_cache(maxsize=4096)  # a site has millions of reasons, and few different ones
    def worded(**fields: Any) -> str:
        return str(evaluate(compiled, {"fields": fields}))

    return worded


_FIELDS = given("fields")
_risk = _function(words.risk_reason(_FIELDS, compared=True))
_suggestion = _function(words.suggestion_reason(_FIELDS["key"], _FIELDS, _FIELDS["title"]))


def risk_reason(reason: Mapping[str, Any]) -> str:
    return _risk(**reason)


def suggestion_reason(key: str, details: Mapping[str, Any] | None, titles: Mapping[str, str] | None = None) -> str:
    """An activity that is not in `titles`, by id, is not named."""
    details = details or {}
    return _suggestion(key=key, title=(titles or {}).get(str(details.get("after"))), **details)
