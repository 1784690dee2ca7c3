"""Sets tasks in time: gathers them into visits, adds the way between them, and gives each click its second."""

import numpy as np
import pandas as pd

from studylens.ingest.tables import DAY
from studylens.jobs.simulate.materials import MATERIALS
from studylens.jobs.simulate.plans import Cohort
from studylens.jobs.simulate.scripts import SCRIPT, SCRIPTS
from studylens.jobs.simulate.syllabus import TOPIC_DAYS, Syllabus

CLICKS = [click for script in SCRIPTS.values() for click in script]
_CLICKS_IN_SCRIPT = np.array([len(script) for script in SCRIPTS.values()])
_RETAKE_DAYS = 3
_UNDERSTANDING = 3


def segments(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For segments of these sizes laid end to end: each element's segment, and its place within that segment."""
    segment = np.repeat(np.arange(len(sizes)), sizes)
    return segment, np.arange(len(segment)) - (np.cumsum(sizes) - sizes)[segment]


def into_visits(tasks: pd.DataFrame, syllabus: Syllabus, cohort: Cohort, rng: np.random.Generator) -> pd.DataFrame:
    """The tasks in order, with `visit` and its `start`, and with logins and views of the course page between them."""
    tasks = tasks.sort_values(["student", "topic", "retake", "place"], ignore_index=True)
    stretches = tasks.groupby(["student", "topic", "retake"]).size().reset_index(name="tasks")
    sizes, retake = stretches["tasks"].to_numpy(), stretches["retake"].to_numpy()
    days = np.where(retake, _RETAKE_DAYS, TOPIC_DAYS - _RETAKE_DAYS)
    visits = np.minimum(1 + rng.poisson(sizes / 6), days)

    # Each visit has its own share of the stretch's days, so no two fall on one day.
    stretch, number = segments(visits)
    earliest, latest = (days[stretch] * edge // visits[stretch] for edge in (number, number + 1))
    opens = stretches["topic"] * TOPIC_DAYS + retake * (TOPIC_DAYS - _RETAKE_DAYS) + cohort.delay[stretches["student"]]
    day = opens.to_numpy()[stretch] + rng.integers(earliest, latest)
    starts = syllabus.start + day * DAY + rng.integers(8 * 3600, 21 * 3600, len(day))

    stretch, number = segments(sizes)
    visit = (np.cumsum(visits) - visits)[stretch] + number * visits[stretch] // sizes[stretch]
    tasks = tasks.assign(visit=visit, start=starts[visit])

    arrives = np.diff(visit, prepend=-1) > 0
    looks_around = np.exp(1.1 * cohort.lean[:, _UNDERSTANDING] + rng.normal(0, cohort.quirks, len(cohort.ids)))
    chance = rng.random((2, len(tasks))) / looks_around[tasks["student"]]
    before = {"login": arrives, "course": arrives | (chance[0] < 0.18), "section": chance[1] < 0.08}
    context = tasks[["student", "topic", "retake", "object", "visit", "start"]]
    ways = [context[when].assign(script=SCRIPT[script]) for script, when in before.items()]
    return pd.concat([*ways, tasks]).sort_index(kind="stable").reset_index(drop=True)


def time_clicks(tasks: pd.DataFrame, syllabus: Syllabus, cohort: Cohort, rng: np.random.Generator) -> pd.DataFrame:
    """A row per click, in the tasks' order: task, step (within the task), click (its place in CLICKS) and time."""
    script = tasks["script"].to_numpy()
    task, step = segments(_CLICKS_IN_SCRIPT[script])
    click = (np.cumsum(_CLICKS_IN_SCRIPT) - _CLICKS_IN_SCRIPT)[script[task]] + step
    student, target, visit, start = (tasks[name].to_numpy()[task] for name in ("student", "object", "visit", "start"))

    materials = [MATERIALS[name] for name in syllabus.objects["material"]]
    seconds = np.array([each.seconds for each in CLICKS], dtype=float)[click]
    lingering = (cohort.lean @ np.array([each.lingers for each in CLICKS]).T)[student, click]
    on_material = np.isnan(seconds)
    seconds[on_material] = np.array([each.seconds for each in materials])[target[on_material]]
    lingering += on_material * 0.5 * (cohort.lean @ np.array([each.appeal for each in materials]).T)[student, target]
    pace = rng.normal(0, cohort.quirks / 2, len(cohort.ids))[student]
    # Clicks that are closer than this would be taken for redirects.
    seconds = np.clip(seconds * np.exp(0.7 * lingering + pace + rng.normal(0, 0.6, len(click))), 12, 1500).astype(int)

    elapsed = np.cumsum(seconds) - seconds
    at_arrival = np.maximum.accumulate(np.where(np.diff(visit, prepend=-1) != 0, elapsed, 0))
    return pd.DataFrame({"task": task, "step": step, "click": click, "time": start + elapsed - at_arrival})
