"""One learner's page, for their teacher."""

from statistics import median

from studylens.plugin.web.strings import known, say
from studylens.plugin.web.view import charts, risk
from studylens.plugin.web.view.profile import profile
from studylens.plugin.web.view.scene import WEEK, Row, Scene
from studylens.plugin.web.wording import amount, chance, percent, suggestion_reason, whole

SUGGESTIONS_SHOWN = 5


def learner_page(scene: Scene, learner: Row, rows: dict[str, list[Row]], objects: list[Row]) -> Row:
    """`rows` holds their `riskday`, `styleday`, `suggestion` and `contact` rows."""
    mode, places = risk.mode(scene), risk.places(scene.learners)
    place = places.get(learner["learner"]) if mode == "starter" else None
    contacts = [say("contactby", date=scene.moment(row["time"]), name=row["sender"]) for row in rows["contact"]]
    return {
        "header": scene.header("learner"),
        "name": learner["name"],
        "groups": scene.group_names(learner),
        "messageurl": scene.link("message", user=learner["learner"]),
        "heading": say(f"riskheading_{mode}"),
        "about": say(f"about_{mode}"),
        "place": say("place", place=place, total=len(places)) if place else "",
        "risk": risk.summary(scene, learner),
        "riskchart": _risk_chart(scene, rows["riskday"]),
        "activity": say("activitytotals", events=learner["events"] or 0, days=learner["activedays"] or 0),
        "others": say("typical_class" if scene.everyone else "typical_groups"),
        "weekly": _weekly(scene, learner),
        "profile": profile(scene, learner, rows["styleday"]),
        "behaviour": _behaviour(scene, learner),
        "suggestions": suggestions(scene, rows["suggestion"], objects),
        "nosuggestions": say("nosuggestions_finished" if mode == "finished" else "nosuggestions"),
        "contacts": {"entries": contacts} if "message" in scene.pages else None,
    }


def suggestions(scene: Scene, rows: list[Row], objects: list[Row]) -> Row | None:
    """Only those among `objects`, which are the ones that the viewer may open."""
    titles, urls = ({row["object"]: row[key] for row in objects} for key in ("title", "url"))
    entries = [
        {
            "activity": titles[row["object"]],
            "url": urls[row["object"]],
            "reason": suggestion_reason(row["reason"], row["details"], titles, scene.moment),
        }
        for row in sorted(rows, key=lambda row: row["rank"])
        if row["object"] in titles
    ]
    return {"entries": entries[:SUGGESTIONS_SHOWN]} if entries else None


def _risk_chart(scene: Scene, days: list[Row]) -> Row | None:
    """Only days of the latest kind: a place in the class and a probability do not share a scale."""
    days = sorted(days, key=lambda row: row["day"])
    kind = "bands" if days and days[-1]["probability"] is not None else "starter"
    days = [row for row in days if (row["probability"] is not None) == (kind == "bands")]
    if len(days) < 2:
        return None
    first, last = days[0]["day"], days[-1]["day"]
    word = chance if kind == "bands" else percent
    weekly = {(last - row["day"]) // WEEK: row for row in days}
    return {
        "caption": say(f"riskchart_{kind}"),
        "top": say(f"riskchart_{kind}_top"),
        "bottom": say(f"riskchart_{kind}_bottom"),
        "points": charts.line([((row["day"] - first) / (last - first), row["score"]) for row in days]),
        "first": scene.date(first),
        "last": scene.date(last),
        "figures": [{"date": scene.date(row["day"]), "value": word(row["score"])} for row in weekly.values()],
    }


def _weekly(scene: Scene, learner: Row) -> Row | None:
    if not any(theirs := learner["weekly"] or []):
        return None
    everyone = [other["weekly"] or [] for other in scene.learners]
    typical = [median(weeks[i] if i < len(weeks) else 0 for weeks in everyone) for i in range(len(theirs))]
    top = max(*theirs, *typical)
    return {
        "top": whole(top),
        "bars": charts.bars(theirs, top),
        "points": charts.steps(typical, top),
        "first": say("week", 1),
        "last": say("week", len(theirs)),
        "figures": [{"week": i + 1, "theirs": n, "typical": whole(typical[i])} for i, n in enumerate(theirs)],
    }


def _behaviour(scene: Scene, learner: Row) -> Row | None:
    """Messages have no string, and so no row: their counts may include private ones."""
    rows = []
    for feature, value in (learner["features"] or {}).items():
        if known(f"feature_{feature}"):
            values = ((other["features"] or {}).get(feature) for other in scene.learners)
            typical = median(value for value in values if value is not None)
            label = say(f"feature_{feature}")
            rows.append({"label": label, "theirs": amount(feature, value), "typical": amount(feature, typical)})
    return {"rows": rows} if rows else None
