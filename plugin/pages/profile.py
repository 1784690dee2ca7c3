"""One learner's five preferences: where each stands, how we know, and how it has moved."""

from dataclasses import dataclass

from studylens.models.names import MAX_SCORE
from studylens.models.styles.names import CORRECTION, DRIFT, QUESTIONNAIRE, RULES, SURE
from studylens.plugin.pages.formula import (
    Formula,
    Value,
    case,
    count,
    each,
    join,
    let,
    part,
    say,
    when,
    whole,
)
from studylens.plugin.pages.frame import COURSE, MAY_COMPARE, VIEWER, of_student
from studylens.plugin.pages.style_models import obstacle
from studylens.plugin.pages.totals import OWN_SOURCES
from studylens.plugin.pages.words import (
    MODERATE,
    POLES_OF,
    UNIT_OF,
    WEEK,
    amount,
    chance,
    day_of_run,
    leaning,
    percent,
    pole,
)

DRIFT_SPAN = 4 * WEEK
HISTORY_LENGTH = 6
STATED = [CORRECTION, QUESTIONNAIRE]

_STYLES = of_student("styles", "style", by="dimension")
"""Moodle lays today's answers and corrections over these."""
_HISTORY = of_student("styledays", "styleday", "day, id")


def profile(*, own: bool) -> Formula:
    """A context of the template `dimension` for each. The student's `own` speaks to them, and gives no mark away."""

    def dimension(poles: Formula, name: Formula) -> Formula:
        history = each(_HISTORY, lambda day: when(day["dimension"].eq(name), day))
        return let(_STYLES[name], lambda style: let(history, lambda days: _Dimension(name, style, days, own).context()))

    return each(POLES_OF, dimension)


@dataclass(frozen=True)
class _Dimension:
    name: Formula
    style: Formula
    history: Formula
    own: bool

    @property
    def voice(self) -> str:
        return "own_" if self.own else ""

    def context(self) -> Value:
        name, style, score = self.name, self.style, self.style["score"]
        overruled = style["source"].isin(STATED) & style["detectedscore"].notna()
        meaning = when(abs(score) >= MODERATE, join(["meaning_", pole(name, score > 0)]), join(["balance_", name]))
        detected = leaning(name, style["detectedscore"], style["detectedconfidence"] >= SURE)
        if_scored = {
            "marker": {"x": _position(score)},
            "meaning": say([self.voice, meaning]),
            "confidence": _confidence(style),
            "evidence": each(
                style["evidence"],
                lambda item: when(item["unit"].eq("choices"), self._choices(item), self._evidence(item)),
            ),
            "detected": overruled & say("detected", detected),
            "drift": self._drift(),
        }
        return {
            "dimension": say(["dimension_", name]),
            **{side: say(["pole_", POLES_OF[name][side]]) for side in ("left", "right")},
            "leaning": leaning(name, score, style["source"].isin(STATED) | (style["confidence"] >= SURE)),
            "source": (score.isna() & obstacle(name, own=self.own)) | self._source(style),
            **{field: score.notna() & value for field, value in if_scored.items()},
            "history": self._changes(),
        }

    def _source(self, row: Formula) -> Formula:
        source = row["source"]
        kind = case((row["score"].isna(), "none"), (source.isin(OWN_SOURCES), source), otherwise="model")
        return say([self.voice, "source_", kind])

    def _state(self, day: Formula) -> dict[str, Formula]:
        """The history keeps neither how sure an estimate was nor what the course offered, so it claims neither."""
        score = day["score"]
        words = case(
            (score.isna(), say("noresult")),
            (day["source"].isin(STATED) | (abs(score) < MODERATE), leaning(self.name, score)),
            otherwise=say("leant", say(["lean_", pole(self.name, score > 0)])),
        )
        return {"leaning": words, "source": score.notna() & self._source(day)}

    def _choices(self, item: Formula) -> Formula:
        """Their share of one side, among their choices between the two."""
        fact = say([item["key"]], percent(item["value"]))
        beside = say("besideclassmates", fact=fact, typical=percent(item["typical"]))
        return fact & when(item["typical"].notna() & MAY_COMPARE["style"], beside, fact)

    def _evidence(self, item: Formula) -> Formula:
        """A behaviour behind the score. Counts and stays come relative to the learner's own activity."""
        unit, label = UNIT_OF[item["key"]], say(["feature_", item["key"]])
        is_relative = unit.isin(["count", "stay"])

        def figure(value: Formula) -> Formula:
            hundredths = when((value > 0) & (value < 0.005), say("underone"), whole(100 * value))
            return case(
                (unit.eq("count"), hundredths),
                (unit.eq("stay"), say("percent", hundredths)),
                otherwise=amount(unit, value),
            )

        theirs = let(let(item["value"], figure), lambda text: when(is_relative, say(["shareof_", unit], text), text))
        # The others exist only once work is handed in or marked, so their median can be one unseen student's own.
        compared = item["typical"].notna() & (VIEWER["everyone"] | is_relative) & MAY_COMPARE["style"]
        sentence = let(
            say("labelled", label=label, value=theirs),
            lambda fact: when(compared, say("besideclass", fact=fact, typical=let(item["typical"], figure)), fact),
        )
        # Right answers could give away a mark that the viewer may not see.
        allowed = VIEWER["marks"] | ~unit.isin(["share", "flag"])
        return label & item["value"].notna() & allowed & sentence

    def _drift(self) -> Formula:
        """Against four weeks ago, or the first score since. Scores from different sources are not comparable."""
        score, source = self.style["score"], self.style["source"]
        comparable = each(self.history, lambda day: day["source"].eq(source) & day["score"].notna() & day)

        def start(days: Formula) -> Formula:
            old = count(each(days, lambda day: when(day["day"] <= COURSE["asof"] - DRIFT_SPAN, day)))
            return days[old - 1] | days[0]

        def drift(then: Formula) -> Formula:
            towards = say(["lean_", pole(self.name, score > then["score"])])
            text = say("drift", towards=towards, date=day_of_run(then))
            return when(abs(score - then["score"]) >= DRIFT, {"x": _position(then["score"]), "text": text})

        return let(let(comparable, start), drift)

    def _changes(self) -> Formula:
        """The days on which the wording or the source changed."""

        def changed(states: Formula) -> Formula:
            def change(state: Formula, i: Formula) -> Formula:
                same = state["leaning"].eq(states[i - 1]["leaning"]) & state["source"].eq(states[i - 1]["source"])
                return ~same & {"leaning": state["leaning"], "source": state["source"], "date": day_of_run(state)}

            return each(states, change)

        changes = let(each(self.history, lambda day: {"day": day["day"], **self._state(day)}), changed)
        return let(changes, lambda found: when(count(found) > 1, {"changes": part(found, -HISTORY_LENGTH)}))


def _position(score: Formula) -> Formula:
    """Along the scale, as a percentage."""
    return whole(50 + 50 * score / MAX_SCORE)


def _confidence(style: Formula) -> Formula:
    """Of a leaning, its side. Of someone balanced, only the rules say how sure they are that there is none."""
    confidence, source = style["confidence"], style["source"]
    return ((confidence > 0.5) & ~source.isin(STATED)) & case(
        (abs(style["score"]) >= MODERATE, say("confidence", chance(confidence))),
        (source.eq(RULES), say("confidence_balanced", chance(confidence))),
    )
