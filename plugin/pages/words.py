"""The engine's keys and numbers, in words."""

from studylens.models.names import POLES
from studylens.models.styles.names import COUNTS, FEATURES, STAYS, STRENGTHS
from studylens.plugin.pages.formula import (
    Formula,
    Named,
    Value,
    case,
    count,
    date,
    decimal,
    each,
    flatten,
    join,
    largest,
    let,
    letter,
    moment,
    part,
    say,
    smallest,
    when,
    whole,
)
from studylens.plugin.pages.frame import COURSE

MODERATE, STRONG = STRENGTHS["moderate"], STRENGTHS["strong"]
MINUTE, HOUR, DAY, WEEK = 60, 3600, 86_400, 604_800
UNITS = {
    **{name: "share" for name in FEATURES if name.endswith("_correct")},
    **dict.fromkeys(COUNTS, "count"),
    **dict.fromkeys(STAYS, "stay"),
    "homework_lead_seconds": "seconds",
    "selfass_twice_wrong": "flag",
}
UNIT_OF = Named("units", UNITS)
POLES_OF = Named("poles", {name: {"left": left, "right": right} for name, (left, right) in POLES.items()})


def in_figures(number: Value) -> Formula:
    """For a count that a template shows by itself."""
    return let(number, lambda known: known.notna() & decimal(known))


def series(items: Value) -> Formula:
    """Such as "a, b, c"."""
    return join(items, say("betweenitems"))


def clauses(items: Value) -> Formula:
    """Such as "a; b; c"."""
    return join(items, say("betweenclauses"))


def paragraph(sentences: Value) -> Formula:
    return join(sentences, say("betweensentences"))


def percent(share: Value) -> Formula:
    return say("percent", whole(100 * share))


def out_of(some: Formula, total: Formula) -> Formula:
    return when(total, say("outof", part=some, total=total, percent=percent(some / total)), "–")


def exact_percent(number: Value) -> Formula:
    """Such as "49.5%"."""
    return say("percent", decimal(number))


def day_of_run(row: Value) -> Formula:
    """A history's rows are dated by a midnight, which may have been another zone's."""
    return date(row["day"] + DAY // 2)


def unpacked(runs: Formula) -> Formula:
    """The days of a row of `riskpast`."""

    def day(run: Formula, number: Formula, score: Formula) -> Value:
        return {
            "day": run["day"] + number * DAY,
            "score": score,
            "probability": run["band"] & score,
            "band": run["band"],
        }

    return flatten(each(runs, lambda run: each(run["scores"], lambda points, i: day(run, i, points / 10_000))))


def chance(probability: Formula) -> Formula:
    """No forecast about a person is certain, so it never reads 0% or 100%."""
    return percent(smallest([largest([probability, 0.01]), 0.99]))


def listed(words: Value) -> Formula:
    """Such as "a, b and c"."""

    def with_and(items: Formula) -> Formula:
        last = items[count(items) - 1]
        key = when(_starts_with_the_sound_i(last), "listand_beforei", "listand")
        return say([key], first=series(part(items, 0, -1)), last=last)

    return let(words, lambda items: when(count(items) > 1, with_and(items), join(items)))


def _starts_with_the_sound_i(text: Formula) -> Formula:
    """Spanish then has another word for "and": "activo e intuitivo", "e Historia", but "y Hierro"."""
    first, second, third = (letter(text, slot) for slot in (1, 2, 3))
    return first.isin(["i", "I"]) | (first.isin(["h", "H"]) & second.eq("i") & ~third.isin(["a", "e"]))


def duration(seconds: Formula) -> Formula:
    return case(
        (abs(seconds) < 90, say("seconds", whole(seconds))),
        (abs(seconds) < 90 * MINUTE, say("minutes", whole(seconds / MINUTE))),
        (abs(seconds) < 48 * HOUR, say("hours", whole(seconds / HOUR))),
        otherwise=say("days", whole(seconds / DAY)),
    )


def amount(unit: Formula, value: Formula) -> Formula:
    """A feature's value as it was measured."""
    return case(
        (unit.eq("count"), decimal(whole(value))),
        (unit.eq("share"), percent(value)),
        (unit.eq("flag"), when(value >= 0.5, say("flag_yes"), say("flag_no"))),
        otherwise=duration(value),
    )


def pole(dimension: Value, is_above: Value) -> Formula:
    return POLES_OF[dimension][when(is_above, "right", "left")]


def offers_no_choice(dimension: Value) -> Formula:
    """Where both sides are on offer and one is hardly used, evidence may still come."""
    return COURSE["nochoice"][dimension]["why"].eq("nothing")


def leaning(dimension: Value, score: Formula, may_be_strong: Value = True) -> Formula:
    """Such as "Moderately visual", or why there is no score."""
    strength = case(((abs(score) >= STRONG) & may_be_strong, 2), (abs(score) >= MODERATE, 1), otherwise=0)
    named = say(["strength", strength], say(["lean_", pole(dimension, score > 0)]))
    return when(score.isna(), when(offers_no_choice(dimension), say("nochoice"), say("noevidence")), named)


def risk_reason(reason: Formula, compared: Value) -> Formula:
    """Such as "Last seen 16 days ago (class median: 2)". Unless `compared`, it gives the fact alone."""
    key, typical = reason["key"], whole(reason["typical"])
    others = say(["reason_", key, "_class"], typical) | typical
    return let(
        say(["reason_", key], whole(reason["value"] | 0)),
        lambda fact: case(
            (fact.isna(), key),
            (typical.notna() & compared, say("besideclass", fact=fact, typical=others)),
            otherwise=fact,
        ),
    )


def suggestion_reason(key: Formula, details: Formula, after: Formula) -> Formula:
    """Worded for the student. `after` is the title of the activity that the details name, if it may be named."""
    return case(
        (key.eq("remedial") & after, say("suggestion_after", after)),
        (key.eq("overdue"), say("suggestion_overdue", moment(details["due"]))),
        (key.eq("due"), say("suggestion_due", moment(details["due"]))),
        otherwise=say(["suggestion_", key], say(["likes_", details["pole"]])) | key,
    )
