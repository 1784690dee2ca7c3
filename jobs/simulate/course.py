"""One course played from its first day until now: its log, and the records that Moodle keeps beside the log."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from studylens.ingest.tables import DAY
from studylens.jobs.simulate.events import EVENT, EVENTS
from studylens.jobs.simulate.plans import Cohort, Planner
from studylens.jobs.simulate.scripts import SCRIPT
from studylens.jobs.simulate.syllabus import TOPIC_DAYS, TOPICS, Syllabus
from studylens.jobs.simulate.timing import CLICKS, into_visits, segments, time_clicks

_ROWS_OF_CLICK = np.array([len(click.events.split()) for click in CLICKS])
_EVENT_OF_ROW = np.array([EVENT[key] for click in CLICKS for key in click.events.split()])
_IS_OF_THREAD = np.array([event.table == "forum_discussions" for event in EVENTS.values()])
_IS_OPENING = np.array([event.name == "course_module_viewed" for event in EVENTS.values()])
_RECENT_THREADS = 8


@dataclass(frozen=True)
class Played:
    syllabus: Syllabus
    teacher: int
    students: np.ndarray
    tasks: pd.DataFrame
    """Those that were finished by now, indexed as `clicks.task` has it: script, user, related (the student that it
    concerns), object (a row of the syllabus), item (an id unique on the site), thread, mark, answers, time (of its
    last click)."""
    clicks: pd.DataFrame
    log: pd.DataFrame
    """In time order: time, event (a place in EVENTS), user, related, object, item, parent."""

    def did(self, *scripts: str) -> pd.DataFrame:
        return self.tasks[self.tasks["script"].isin([SCRIPT[name] for name in scripts])]

    def marks(self) -> pd.DataFrame:
        """Every mark in the order given: item, related, object, time, points."""
        rows = self.did("test", "mark").sort_values("time", kind="stable")
        points = (rows["mark"] * self.syllabus.objects["max"].to_numpy()[rows["object"]]).round(2)
        return rows[["item", "related", "object", "time"]].assign(points=points)

    def final_marks(self) -> pd.DataFrame:
        return self.marks().drop_duplicates(["related", "object"], keep="last")


def play(
    syllabus: Syllabus, cohort: Cohort, *, teacher: int, now: int, first_id: int, busyness: float,
    rng: np.random.Generator,
) -> Played:  # fmt: skip
    tasks = into_visits(Planner(syllabus, cohort, busyness, rng).tasks(), syllabus, cohort, rng)
    tasks["user"] = tasks["related"] = cohort.ids[tasks["student"]]
    teaching = _teaching(tasks, syllabus, rng).assign(user=teacher)
    teaching["visit"] = -2 - np.arange(len(teaching))
    tasks = pd.concat([tasks, teaching], ignore_index=True)
    clicks = time_clicks(tasks, syllabus, cohort, rng)
    tasks["time"] = clicks.groupby("task")["time"].last()
    tasks["thread"] = 0
    tasks = tasks[tasks["time"] < now]
    clicks = clicks[clicks["task"].isin(tasks.index)]
    tasks = _with_ids(tasks, clicks, syllabus, first_id, rng)
    return Played(syllabus, teacher, cohort.ids, tasks, clicks, _log(tasks, clicks, syllabus))


def _teaching(tasks: pd.DataFrame, syllabus: Syllabus, rng: np.random.Generator) -> pd.DataFrame:
    """The teacher builds the course, opens a thread for each topic, and marks what is handed in."""
    objects, topics = syllabus.objects, np.arange(TOPICS)
    builds = pd.DataFrame({"object": objects.index, "start": syllabus.start - 5 * DAY + 300 * objects.index})
    forum = objects.index[objects["material"] == "forum"][0]
    announces = pd.DataFrame({"object": forum, "start": syllabus.start + topics * TOPIC_DAYS * DAY + 7 * 3600})
    handed_in = tasks[tasks["script"] == SCRIPT["hand_in"]]
    marking_day = np.maximum(handed_in["start"], objects["due"].to_numpy()[handed_in["object"]]) // DAY + 2
    marks = handed_in[["object", "related", "mark"]].assign(
        start=marking_day * DAY + rng.integers(9 * 3600, 17 * 3600, len(handed_in))
    )
    parts = {"create": builds.assign(related=0), "announce": announces.assign(related=0), "mark": marks}
    return pd.concat([rows.assign(script=SCRIPT[script], student=0, topic=0) for script, rows in parts.items()])


def _with_ids(
    tasks: pd.DataFrame, clicks: pd.DataFrame, syllabus: Syllabus, first_id: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Number what each task makes, and choose the thread or attempt that it turns to."""

    def doing(*scripts: str) -> np.ndarray:
        return tasks["script"].isin([SCRIPT[name] for name in scripts]).to_numpy()

    item = syllabus.objects["cmid"].to_numpy()[tasks["object"]]
    makes = np.flatnonzero(doing("practice", "test", "thread", "announce", "reply", "message", "hand_in", "mark"))
    item[makes[np.argsort(tasks["time"].to_numpy()[makes], kind="stable")]] = first_id + np.arange(len(makes))
    item[doing("section")] = syllabus.section_id(tasks["topic"].to_numpy()[doing("section")] + 1)
    last_test = np.maximum.accumulate(np.where(doing("test"), np.arange(len(tasks)), 0))
    item[doing("review")] = item[last_test[doing("review")]]

    opens, joins = doing("thread", "announce"), doing("read", "reply")
    threads = np.sort(item[opens])
    began = clicks.loc[clicks["step"] == 0, "time"].to_numpy()[joins]
    existing = np.searchsorted(np.sort(tasks["time"].to_numpy()[opens]), began)
    thread = item * opens
    thread[joins] = threads[existing - 1 - rng.integers(np.minimum(existing, _RECENT_THREADS))]
    return tasks.assign(item=item, thread=thread)


def _log(tasks: pd.DataFrame, clicks: pd.DataFrame, syllabus: Syllabus) -> pd.DataFrame:
    clicks = clicks.sort_values("time", kind="stable")
    click = clicks["click"].to_numpy()
    of_row, row = segments(_ROWS_OF_CLICK[click])
    event = _EVENT_OF_ROW[(np.cumsum(_ROWS_OF_CLICK) - _ROWS_OF_CLICK)[click[of_row]] + row]
    step = clicks["step"].to_numpy()[of_row]
    task = tasks[["user", "related", "object", "item", "thread"]].loc[clicks["task"].to_numpy()[of_row]]
    user, related, target, item, thread = task.to_numpy().T
    cmid = syllabus.objects["cmid"].to_numpy()[target]
    is_total = event == EVENT["total_graded"]
    parents = {  # a grade item, a quiz's page, or a thread
        "total_graded": syllabus.objects["cmid"].max() + 1,
        "user_graded": cmid,
        "attempt_viewed": step,
        "attempt_updated": step - 1,
    }
    return pd.DataFrame(
        {
            "time": clicks["time"].to_numpy()[of_row],
            "event": event,
            "user": np.where(is_total, -1, user),
            "related": related,
            "object": target,
            "item": np.select([_IS_OF_THREAD[event], _IS_OPENING[event]], [thread, cmid], item),
            "parent": np.select([event == EVENT[key] for key in parents], list(parents.values()), thread),
        }
    )
