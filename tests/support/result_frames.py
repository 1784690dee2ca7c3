"""Small result frames, as a run would publish them."""

import numpy as np
import pandas as pd

from support.steps import publish_frames

DAY = 86_400


def night(day, courses=("2",), learners=("7", "8"), score=3.0, reset=None):
    people = pd.DataFrame([{"course": course, "learner": learner} for course in courses for learner in learners])
    styles = people.assign(dimension="input", score=score, source="rules")
    risks = people.assign(score=score / 10, probability=np.nan, model="starter")
    return {
        "course": pd.DataFrame({"course": courses, "name": "Física 🧪", "state": "running", "timereset": reset}),
        "learner": people.assign(events=4, lastseen=np.nan, weekly=[np.array([1, 3])] * len(people)),
        "style": styles.assign(
            evidence=[[{"key": "it's\t100%\\", "value": np.float32(2), "typical": np.nan}]] * len(people)
        ),
        "styleday": styles.assign(day=day),
        "risk": risks,
        "riskday": risks.assign(day=day),
        "object": pd.DataFrame(
            {"course": courses, "object": "5", "kinds": [{"video", "content"}] * len(courses), "global": 0.25}
        ),
        "model": pd.DataFrame([{"task": "risk", "status": "toolittledata", "details": {"have": day}}]),
    }


def publish(results, day, existing=("2", "3"), **options):
    publish_frames(results, night(day, **options), day, existing)
