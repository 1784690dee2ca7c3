"""One learner's five preferences: where each stands, how we know, and how it has moved."""

from studylens.models.names import MAX_SCORE, POLES
from studylens.models.styles.names import DRIFT
from studylens.plugin.web.strings import known, say
from studylens.plugin.web.view.scene import WEEK, Row, Scene
from studylens.plugin.web.wording import chance, evidence, leaning, step, whole

DRIFT_SPAN = 4 * WEEK
HISTORY_LENGTH = 6


def source_kind(style: Row | None) -> str:
    """One of correction, questionnaire, model, rules or none."""
    if not style or style["score"] is None:
        return "none"
    return style["source"] if style["source"] in ("correction", "questionnaire", "rules") else "model"


def profile(scene: Scene, learner: Row, history: list[Row]) -> list[Row]:
    history = sorted(history, key=lambda row: row["day"])
    return [
        _dimension(scene, name, learner["styles"].get(name), [row for row in history if row["dimension"] == name])
        for name in POLES
    ]


def _dimension(scene: Scene, name: str, style: Row | None, history: list[Row]) -> Row:
    poles, kind = POLES[name], source_kind(style)
    context: Row = {
        "dimension": say(f"dimension_{name}"),
        "left": say(f"pole_{poles[0]}"),
        "right": say(f"pole_{poles[1]}"),
        "leaning": leaning(poles, style["score"] if style else None),
        "source": say(f"source_{kind}"),
        "marker": None,
        "meaning": "",
        "confidence": "",
        "detected": "",
        "evidence": [],
        "drift": None,
        "history": _changes(scene, poles, history),
    }
    if not style or kind == "none":
        return context
    score = style["score"]
    items = [item for item in scene.comparisons("style", style["evidence"]) if known(f"feature_{item['key']}")]
    overruled = kind in ("correction", "questionnaire") and style["detectedscore"] is not None
    return context | {
        "marker": {"x": _position(score)},
        "meaning": say(f"meaning_{poles[score > 0]}" if step(score) else f"balance_{name}"),
        "confidence": _confidence(kind, style["confidence"]),
        "evidence": [evidence(item) for item in items if item["value"] is not None],
        "detected": say("detected", leaning(poles, style["detectedscore"])) if overruled else "",
        "drift": _drift(scene, poles, style, history),
    }


def _position(score: float) -> int:
    return whole(50 + 50 * score / MAX_SCORE)


def _confidence(kind: str, confidence: float | None) -> str:
    if confidence is None or kind not in ("model", "rules"):
        return ""
    if kind == "model":
        return say("confidence", chance(confidence))
    return say("evidence_" + ("low", "medium", "high")[(confidence > 0.375) + (confidence > 0.625)])


def _drift(scene: Scene, poles: tuple[str, str], style: Row, history: list[Row]) -> Row | None:
    """Against four weeks ago, or the first score since. Scores from different sources are not comparable."""
    earlier = [row for row in history if row["source"] == style["source"] and row["score"] is not None]
    old_enough = [row for row in earlier if row["day"] <= scene.as_of - DRIFT_SPAN]
    then = old_enough[-1] if old_enough else earlier[0] if earlier else None
    if not then or abs(style["score"] - then["score"]) < DRIFT:
        return None
    towards = say(f"lean_{poles[style['score'] > then['score']]}")
    return {"x": _position(then["score"]), "text": say("drift", towards=towards, date=scene.date(then["day"]))}


def _changes(scene: Scene, poles: tuple[str, str], history: list[Row]) -> Row | None:
    changes: list[Row] = []
    for row in history:
        state = {"leaning": leaning(poles, row["score"]), "source": say(f"source_{source_kind(row)}")}
        if not changes or any(changes[-1][key] != value for key, value in state.items()):
            changes.append(state | {"date": scene.date(row["day"])})
    return {"changes": changes[-HISTORY_LENGTH:]} if len(changes) > 1 else None
