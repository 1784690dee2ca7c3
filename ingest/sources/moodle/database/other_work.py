"""When forums, glossaries and other activities with no hand-in button are work, and what hands them in."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Select, func, select

from studylens.ingest.sources.moodle.database.activities import Activities
from studylens.ingest.sources.moodle.database.database import Database

_TAKE_CONTRIBUTIONS = ("data", "forum", "glossary")
_ASK_FOR_MORE_THAN_A_LOOK = (
    *_TAKE_CONTRIBUTIONS,
    *("assign", "choice", "feedback", "h5pactivity", "lesson", "quiz", "scorm", "workshop"),
)


def settle(activities: Activities) -> set[int]:
    """Give `activities` what follows from their grading and completion. Returns those that completion hands in."""
    done_by_completion = set()
    for (module, _), activity in activities.items():
        is_automatic, expected = activity.pop("completion", None) or (False, None)
        if module not in _ASK_FOR_MORE_THAN_A_LOOK:
            continue
        if module in _TAKE_CONTRIBUTIONS and (activity.get("graded") or activity.get("due")):
            activity["takes_hand_ins"] = True
        deadline = activity.get("due") or activity.get("closes")
        is_work = activity.get("graded") or activity["takes_hand_ins"] or module == "assign"
        if not is_work and is_automatic and (deadline or expected):
            activity |= {"takes_hand_ins": True, "due": deadline}
            done_by_completion.add(int(activity["object"]))
        if expected and not deadline and (activity.get("graded") or activity["takes_hand_ins"]):
            # Unless it is told otherwise, a quiz is taken to close when it is due.
            activity |= {"due": expected, "closes": np.inf if module == "quiz" else None}
    return done_by_completion


def submissions(
    db: Database,
    courses: Sequence[int],
    activities: Activities,
    completions: pa.Table,
    done_by_completion: Collection[int],
) -> Iterator[pd.DataFrame]:
    """A student's first post or entry is their hand-in."""
    if done_by_completion:
        yield completions.filter(pc.field("object").isin(done_by_completion)).to_pandas().assign(status="submitted")
    wanted: dict[str, dict[int, str]] = {}
    for (module, instance), activity in activities.items():
        takes_them = module in _TAKE_CONTRIBUTIONS and activity["takes_hand_ins"]
        if takes_them and int(activity["object"]) not in done_by_completion:
            wanted.setdefault(module, {})[instance] = activity["object"]
    for module, objects in wanted.items():
        if db.has(module):
            rows = db.frame(_first_contributions(db, module).where(db[module].c.course.in_(courses)))
            yield rows.assign(object=rows.pop("id").map(objects), status="submitted").dropna(subset="object")


def _first_contributions(db: Database, module: str) -> Select:
    instance = db[module].c
    if module == "forum":
        thread, added = db["forum_discussions"].c, db["forum_posts"].c
        time, belongs = added.created, [thread.forum == instance.id, added.discussion == thread.id, added.deleted == 0]
    else:
        added = db["data_records" if module == "data" else "glossary_entries"].c
        time, belongs = added.timecreated, [added[f"{module}id"] == instance.id]
    query = select(instance.course, instance.id, added.userid.label("learner"), func.min(time).label("time"))
    return query.where(*belongs).group_by(instance.course, instance.id, added.userid)
