"""Made-up result rows with something in every corner of the panels."""

import random

import pandas as pd

from studylens.models.names import DIMENSIONS, MATERIAL_POLES, POLES
from studylens.models.styles.names import FEATURES
from studylens.plugin.results.database import Results
from support.steps import publish_frames

DAY = 86_400
NOW = 1_774_000_000  # 20 March 2026
NAMES = ["=1+1 Vega", "<b>x</b> Young", "José Álvarez", *(f"Student {number:02}" for number in range(4, 31))]
TITLES = ["Cell diagram", "Notes & {{more}}", "Practice quiz", "Reading", "Lecture", "Essay"]
SYLLABLES = ["ba", "de", "fi", "go", "ku", "la", "mé", "ni", "po", "ra", "se", "tu"]
REASONS = ["days_absent", "work_missed", "mean_mark", "recent_days", "material_opened", "work_late", "active_days"]


def name_of(index):
    """Beyond `NAMES`, made of syllables, so that the order of names is not that of ids."""
    if index < len(NAMES):
        return NAMES[index]
    rng = random.Random(index)
    return " ".join("".join(rng.choices(SYLLABLES, k=3)).title() for _ in range(2))


def course_rows(course="c1", learners=None, objects=None, mode="bands", now=NOW, seed=0):
    """Rows by table. `mode` is bands, starter, none or finished. The first learner is most at risk, and so on down."""
    rng = random.Random(seed)
    learners = learners or [str(number) for number in range(1, len(NAMES) + 1)]
    objects = objects or [str(100 + number) for number in range(len(TITLES))]
    rows = {name: [] for name in ("learner", "style", "styleday", "risk", "riskday", "suggestion", "track")}
    for index, learner in enumerate(learners):
        owner, score = {"course": course, "learner": learner}, 0.95 - 0.9 * index / len(learners)
        rows["learner"].append(owner | _learner(rng, index, mode, now))
        for dimension in DIMENSIONS:
            style = owner | _style(rng, index, dimension)
            rows["style"].append(style)
            rows["styleday"].append(style | {"day": now - 30 * DAY, "score": rng.randint(-11, 11)})
            rows["styleday"].append(style | {"day": now - DAY})
        if mode in ("bands", "starter"):
            risk = owner | _risk(rng, score, mode) | {"needsince": now - index % 10 * 2 * DAY if score > 0.78 else None}
            rows["risk"].append(risk)
            rows["riskday"] += [risk | {"day": now - 5 * n * DAY, "score": score / (1 + n / 4)} for n in range(5)]
        if mode != "finished":
            rows["suggestion"] += [owner | row for row in _suggestions(objects, now)]
    if mode == "finished":
        counts = {"course": course, "students": 30, "failed": 10, "model": "blend"}
        rows["track"] = [
            counts | {"week": week, "warned": 4 * week - 4, "warnedfailed": 3 * week - 3} for week in (1, 3)
        ]
    state = "finished" if mode == "finished" else "running"
    head = {"course": course, "name": f"Biology <i>{mode}</i>", "timezone": "UTC", "state": state, "awaited": 0}
    head |= {"startsource": "course", "endsource": "none", "passpercent": 50, "passsource": "assumed"}
    return rows | {
        "course": [head | {"timestart": now - 42 * DAY, "timereset": None, "asof": now, "timeupdated": now}],
        "object": [
            {"course": course, "object": cmid} | _object(index) | {"slot": index + 1}
            for index, cmid in enumerate(objects)
        ],
        "work": [
            {"course": course, "object": objects[index]} | _work(index, now) | {"slot": 1 + index // 5}
            for index in (2, 5)
        ],
        "model": _models(),
    }


def publish(results, *courses):
    """Other courses in the database keep their rows."""
    existing = {row["course"] for row in results.rows("course")} | {rows["course"][0]["course"] for rows in courses}
    for rows in courses:
        frames = {name: pd.DataFrame(table) for name, table in rows.items() if table}
        publish_frames(results, frames, rows["course"][0]["asof"] - 40 * DAY, existing)
    return results


def workspace_results(folder, *courses):
    return publish(Results.workspace(folder / "results.sqlite"), *courses)


def _learner(rng, index, mode, now):
    weekly = [0 if index == 3 else rng.randint(0, 40) for _ in range(6)]
    shares = [name for name in FEATURES if name.endswith(("_correct", "_wrong"))]
    return {
        "name": name_of(index),
        "groups": [["Red"], ["Blue"], []][index % 3],
        "lastseen": None if index == 3 else now - (16 if index < 3 else index % 5) * DAY,
        "events": sum(weekly),
        "activedays": sum(weekly) // 6,
        "passed": (None if index == 12 else int(index >= 10)) if mode == "finished" else None,
        "weekly": weekly,
        "finalgrade": 35 + index % 30 * 1.5 if mode == "finished" and index != 12 else None,
        "finalgrademax": 100,
        "missing": max(3 - index // 4, 0),
        "active": 1,
        "opened": "".join("0" if index == 3 or (index + slot) % 4 == 0 else "1" for slot in range(len(TITLES))),
        "states": "vo" if index < 12 else "lh" if index % 7 == 0 else "ho",
        "markbands": "--" if index < 12 else f"{index % 5}-",
        "deadlines": [None, now + 2 * DAY],
        "handins": [None if index < 12 else now - 9 * DAY, None],
        "marks": [None if index < 12 else 20 * (index % 5) + 5, None],
        "features": {name: rng.random() if name in shares else int(10 ** rng.uniform(0, 5.5)) for name in FEATURES},
    }


def _style(rng, index, dimension):
    source = "none" if index == 3 else ("blend", "rules", "rules")[index % 3]
    leans = -8 if dimension == "input" and index % 5 < 3 else rng.uniform(-11, 11)
    score, confidence = (None, None) if source == "none" else (leans, 0.97)
    evidence = [
        {"key": f"choices_{POLES[dimension][leans > 0]}", "value": 0.62, "typical": 0.45, "unit": "choices"},
        {"key": "video_plays", "value": 0.12, "typical": 0.04},
        {"key": "content_stay", "value": 0.003, "typical": 0.4},
        {"key": "ques_graphics_correct", "value": 0.9, "typical": 0.6},
    ]
    return {
        "dimension": dimension,
        "evidence": [] if score is None else evidence,
        "cluster": None if score is None else 1 + (index % 5 >= 3),
        **{"score": score, "confidence": confidence, "source": source},
        **{"detectedscore": score, "detectedconfidence": confidence, "detectedsource": source},
    }


def _risk(rng, score, mode):
    others = [{"key": key, "value": rng.randint(1, 9), "typical": 1} for key in rng.sample(REASONS[1:], 2)]
    reasons = [{"key": "days_absent", "value": 16, "typical": 2}, *others] if score > 0.5 else []
    risk = {"score": score, "reasons": reasons, "trend": rng.choice([0.2, 0.01, -0.1, None]), "model": "starter"}
    if mode == "starter":
        return risk
    band = "high" if score >= 0.6 else "medium" if score >= 0.35 else "low"
    return risk | {"probability": score, "band": band, "model": "blend", "grade": 48.5, "gradelow": 31, "gradehigh": 66}


def _suggestions(objects, now):
    reasons = [
        ("remedial", {"after": objects[2]}),
        ("due", {"due": now + 2 * DAY}),
        ("style", {"pole": "visual"}),
        ("marks", {"pole": "active"}),
        ("next", {}),
        ("next_topic", {}),
    ]
    return [
        {"rank": rank, "object": cmid, "reason": reason, "details": details}
        for rank, (cmid, (reason, details)) in enumerate(zip(objects, reasons, strict=False), 1)
    ]


def _object(index):
    suits = [("visual", "global"), ("verbal", "reflective"), ("active", "sensing")][index if index < 3 else 1]
    return {
        "title": TITLES[index],
        "section": 1 + index // 3,
        "sectiontitle": ("Cells", "Genes")[index // 3],
        "module": "page",
        "position": index,
        "available": 1,
        "asksmore": int(index in (2, 5)),
        "kinds": ["selfass"] if index == 2 else ["content"],
        "kindsource": "default",
        "fitsource": "lom" if index == 0 else "derived",
    } | {pole: 0.35 if pole in suits else 0.05 for pole in MATERIAL_POLES}


def _work(index, now):
    facts = {"expected": 1, "why": "mostdid", "done": 24} if index == 5 else {"expected": 0, "why": "fewdid", "done": 3}
    return facts | {"title": TITLES[index], "due": now - index * DAY, "could": 30, "counts": facts["expected"]}


def _models():
    lacks = {"have": 12, "need": 40, "of": "questionnaires"}
    tested = {"accuracy": 0.78, "majority": 0.6, "learners": 120}
    blend = {"blend": tested, "dbn": {"accuracy": 0.74, "share": 0.15}, "mlp": {"accuracy": 0.76, "share": 0.19}}
    return [
        *(
            {"task": "styles", "target": "perception", "model": model, "details": details}
            | {"status": "member" if "share" in details else "used"}
            for model, details in blend.items()
        ),
        {"task": "risk", "target": "passed", "model": "bp", "status": "member", "details": {}},
        {"task": "risk", "target": "passed", "model": "blend", "status": "used", "details": {}},
        {"task": "styles", "target": "input", "model": "rules", "status": "used", "details": {}},
        {"task": "styles", "target": "input", "model": "dbn", "status": "noskill", "details": {}},
        {"task": "styles", "target": "processing", "model": "dbn", "status": "toolittledata", "details": lacks},
        {"task": "styles", "target": "social", "model": "mlp", "status": "toolittledata", "details": lacks},
    ]
