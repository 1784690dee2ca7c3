"""Warnings in words: one learner's, how the course's were made, and how they turned out."""

from studylens.plugin.web.strings import known, say
from studylens.plugin.web.view.scene import Row, Scene
from studylens.plugin.web.wording import chance, percent, risk_reason, whole

STEADY_WITHIN = 0.05


def mode(scene: Scene) -> str:
    """What the course has to show: finished, bands, starter (an order of engagement) or none."""
    if scene.state == "finished":
        return "finished"
    risks = [learner["risk"] for learner in scene.learners if learner["risk"]]
    return "bands" if any(risk["band"] for risk in risks) else "starter" if risks else "none"


def summary(scene: Scene, learner: Row) -> Row:
    risk = learner["risk"] or {}
    band, trend = risk.get("band"), risk.get("trend")
    way = None if trend is None else "steady" if abs(trend) < STEADY_WITHIN else "worse" if trend > 0 else "better"
    outcome = {1: "passed", 0: "failed", None: "nograde"}[learner["passed"]]
    return {
        "band": {"tone": band, "label": say(f"band_{band}"), "chance": chance(risk["probability"])} if band else None,
        "outcome": {"tone": outcome, "label": say(f"outcome_{outcome}")} if scene.state == "finished" else None,
        "reasons": [risk_reason(reason) for reason in scene.comparisons("risk", risk.get("reasons"))],
        "trend": {"way": way, "label": say(f"trend_{way}")} if way else None,
        "grade": _grade(risk),
        "lastseen": scene.date(learner["lastseen"]) if learner["lastseen"] else say("never"),
    }


def places(learners: list[Row]) -> dict[str, int]:
    """Each learner's place from the least engaged, who is 1. Ties share a place."""
    scores = {learner["learner"]: learner["risk"]["score"] for learner in learners if learner["risk"]}
    found: dict[str, int] = {}
    place, above = 0, None
    for position, (learner, score) in enumerate(sorted(scores.items(), key=lambda pair: -pair[1]), 1):
        if score != above:
            place, above = position, score
        found[learner] = place
    return found


def model_notes(models: list[Row]) -> list[Row]:
    """For each thing that is predicted: the model in use, or what is lacking."""
    by_target: dict[str, list[Row]] = {}
    for model in models:
        if model["model"] not in ("starter", "rules", "majority") and known(f"target_{model['target']}"):
            by_target.setdefault(model["target"], []).append(model)
    targets: dict[str, list[str]] = {}
    for target, candidates in by_target.items():
        targets.setdefault(_model_note(candidates), []).append(say(f"target_{target}"))
    return [{"targets": ", ".join(names), "note": note} for note, names in targets.items()]


def track_record(scene: Scene, weeks: list[Row]) -> Row | None:
    """These are totals of the whole class, so they are for those who may see all of it."""
    if not weeks or not scene.everyone or scene.group:
        return None
    rows = [
        {
            "week": week["week"],
            "by": say("track_starter" if week["model"] == "starter" else "track_bands"),
            "warned": _out_of(week["warned"], week["students"]),
            "right": _out_of(week["warnedfailed"], week["warned"]),
            "caught": _out_of(week["warnedfailed"], week["failed"]),
        }
        for week in sorted(weeks, key=lambda week: week["week"])
    ]
    return {"weeks": rows}


def _grade(risk: Row) -> str:
    if any(risk.get(key) is None for key in ("grade", "gradelow", "gradehigh")):
        return ""
    return say("gradeexpected", grade=whole(risk["grade"]), low=whole(risk["gradelow"]), high=whole(risk["gradehigh"]))


def _model_note(candidates: list[Row]) -> str:
    for model in candidates:
        if model["status"] == "used":
            return say("note_used", say(key) if known(key := f"modelname_{model['model']}") else model["model"])
    for model in candidates:
        lack = model["details"] or {}
        if model["status"] == "toolittledata":
            if not known(key := f"lacks_{lack.get('of')}"):
                return say("note_toolittle")
            return say("note_lacks", have=lack["have"], need=lack["need"], of=say(key))
    return say("note_beaten" if any(model["status"] == "beaten" for model in candidates) else "note_noskill")


def _out_of(part: int, total: int) -> str:
    return say("outof", part=part, total=total, percent=percent(part / total)) if total else "–"
