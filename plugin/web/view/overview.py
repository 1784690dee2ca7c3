"""The course's overview: who may need help, and how the class prefers to learn."""

from collections import Counter

from studylens.models.names import POLES
from studylens.plugin.web.strings import say
from studylens.plugin.web.view import charts, risk
from studylens.plugin.web.view.profile import source_kind
from studylens.plugin.web.view.roster import Roster, cluster, matches
from studylens.plugin.web.view.scene import Row, Scene
from studylens.plugin.web.wording import listed, percent, step

TILES = {
    "bands": ("high", "medium", "away", "never"),
    "starter": ("never", "away", "missed"),
    "none": ("never", "away"),
    "finished": ("passed", "failed", "never"),
}
SOURCE_KINDS = ("correction", "questionnaire", "model", "rules", "none")
SHARED_FROM = 2
"""The mean score from which a group of similar learners is said to share a leaning."""


def overview(scene: Scene, models: list[Row], track: list[Row]) -> Row:
    nobody, notes = scene.why_nobody(), risk.model_notes(models)
    return {
        "header": scene.header("overview"),
        "empty": nobody,
        "class": None if nobody else _class(scene),
        "track": risk.track_record(scene, track),
        "models": {"notes": notes} if notes and not nobody else None,
    }


def scores(learners: list[Row], dimension: str) -> list[float]:
    found = (learner["styles"].get(dimension, {}).get("score") for learner in learners)
    return [score for score in found if score is not None]


def _class(scene: Scene) -> Row:
    learners, mode = scene.shown(), risk.mode(scene)
    tiles = [
        {
            "tone": show,
            "number": sum(matches(scene, learner, show) for learner in learners),
            "label": say(f"show_{show}"),
            "url": scene.link("overview", group=scene.group, show=show),
        }
        for show in TILES[mode]
    ]
    similar = _similar(scene, learners)
    return {
        "size": say("students", len(learners)),
        "about": say(f"about_{mode}"),
        "tiles": tiles,
        "spread": [_spread(learners, dimension) for dimension in POLES],
        "sources": _sources(learners),
        "roster": Roster(scene).context(),
        "similar": {"sets": similar} if len(similar) > 1 else None,
    }


def _spread(learners: list[Row], dimension: str) -> Row:
    steps = Counter(step(score) for score in scores(learners, dimension))
    counts = [steps[position] for position in range(-2, 3)]
    left, right = (say(f"pole_{pole}") for pole in POLES[dimension])
    return {
        "dimension": say(f"dimension_{dimension}"),
        "left": left,
        "right": right,
        "leftcount": counts[0] + counts[1],
        "rightcount": counts[3] + counts[4],
        "middle": say("balancedcount", counts[2]) if steps else say("noevidence"),
        "segments": charts.segments(counts),
        "description": say("spreaddescription", left=left, right=right, **{f"n{i}": n for i, n in enumerate(counts)}),
    }


def _sources(learners: list[Row]) -> str:
    kinds = Counter(source_kind(learner["styles"].get(name)) for learner in learners for name in POLES)
    parts = [say(f"from_{kind}", percent(kinds[kind] / kinds.total())) for kind in SOURCE_KINDS if kinds[kind]]
    return say("spreadsources", listed(parts))


def _similar(scene: Scene, learners: list[Row]) -> list[Row]:
    members: dict[str, list[Row]] = {}
    for learner in learners:
        if (number := cluster(learner)) is not None:
            members.setdefault(number, []).append(learner)
    sets = []
    for number, group in sorted(members.items(), key=lambda pair: (-len(pair[1]), int(pair[0]))):
        poles = []
        for dimension, pair in POLES.items():
            known = scores(group, dimension)
            if known and abs(mean := sum(known) / len(known)) >= SHARED_FROM:
                poles.append(say(f"lean_{pair[mean > 0]}"))
        url = scene.link("overview", group=scene.group, show="similar", similar=number)
        label = say("similarlean", listed(poles)) if poles else say("similarnolean")
        sets.append({"label": label, "size": say("students", len(group)), "url": url})
    return sets
