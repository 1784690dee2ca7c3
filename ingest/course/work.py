"""What each student owes: their one state for each piece of work, at any time."""

from enum import StrEnum, auto
from functools import cached_property

import numpy as np
import pandas as pd

from studylens.ingest.course.records import Records
from studylens.ingest.course.resits import need_no_resit
from studylens.ingest.frames import among, lookup, only
from studylens.ingest.tables import Action, Shows

KEY = ["student", "object"]


class State(StrEnum):
    NOT_THEIRS = auto()
    NOT_OPEN_YET = auto()
    OPEN = auto()
    DRAFT = auto()
    OVERDUE = auto()  # and still accepted
    CLOSED = auto()  # missed
    HANDED_IN = auto()
    MARKED = auto()
    NO_MARK_YET = auto()  # it is done offline or in another tool, so nothing says whether it was handed in
    EXCUSED = auto()
    OPTIONAL = auto()


MISSING = (State.OVERDUE, State.CLOSED)
DONE = (State.HANDED_IN, State.MARKED)
EXPECTED_FROM = 1 / 3
"""Until the teacher says, work that is due is optional if under this share of those who could do it have."""
_HANDED_IN_HERE = ("assign", "quiz", "workshop")
MARKS_ITSELF = ("h5pactivity", "lesson", "scorm")
_ONE_ACTION = 60
"""Seconds within which a mark and a hand-in or reopening are taken to come from the same click."""


def of_students(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that are about a student and an object."""
    is_theirs = (rows["student"].to_numpy() >= 0) & (rows["object"].to_numpy() >= 0)
    return rows if is_theirs.all() else rows[is_theirs]


class Work:
    def __init__(self, courses: Records) -> None:
        self._courses, events = courses, courses.events
        is_step = among(events["action"], Action.SUBMIT, Action.QUIZ_SUBMIT, Action.DRAFT)
        self._logged = of_students(events.loc[is_step, [*KEY, "time", "action"]])
        self._recorded = of_students(courses.known("submissions"))
        self.marks = of_students(courses.known("marks"))
        """Every mark that students could see, oldest first for each piece. `score` is NaN where one was taken back."""

    @cached_property
    def pieces(self) -> pd.DataFrame:
        """The rows of `objects` that are work.

        Those that are `offline` never show a hand-in. Where one is `done_by_mark`, a mark comes of doing it in time.
        """
        courses, objects = self._courses, self._courses.objects
        handed_in = objects.index.isin(np.union1d(self._logged["object"].unique(), self._recorded["object"].unique()))
        of_work_module = objects["module"].isin(_HANDED_IN_HERE)
        asks = (objects["graded"] == 1) | objects["due"].notna() | of_work_module | objects["marks_only"]
        # A source that sends quiz attempts need not send the hand-ins of assignments.
        shows_attempts = lookup(courses.shows(Shows.QUIZ_ATTEMPTS), objects["course"]) & (objects["module"] == "quiz")
        shows_hand_ins = lookup(courses.shows(Shows.HAND_INS), objects["course"]) | shows_attempts
        seems_to_take_them = handed_in | (of_work_module & shows_hand_ins)
        takes_none = objects["takes_hand_ins"].fillna(seems_to_take_them.astype(float)) == 0
        marks_itself = objects["module"].isin(MARKS_ITSELF) & (objects["graded"] == 1)
        done_by_mark = marks_itself & (objects["takes_hand_ins"] == 0) & objects[["due", "closes"]].notna().any(axis=1)
        is_work = (asks | handed_in | objects.index.isin(self.marks["object"].unique())) & (objects["deleted"] != 1)
        return objects.assign(offline=takes_none & ~done_by_mark, done_by_mark=done_by_mark)[is_work]

    @cached_property
    def can_be_missed(self) -> pd.Series:
        """For each course: whether it has work with a deadline and a hand-in, so that missing work can be told."""
        pieces, own = self.pieces, self._courses.recorded("access")
        has_own_deadlines = pieces.index.isin(own["object"][own["due"].notna()])
        has_deadline = pieces[["due", "closes"]].notna().any(axis=1) | has_own_deadlines
        return self._courses.per_course(pieces, has_deadline & ~pieces["offline"]) > 0

    def access(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Adds to rows of `student` and `object` their own `opens`, `due` and `closes`, and whether it is `locked`.

        `theirs_from` is infinite for someone that it is not meant for, or whose grade `fell_short` of a condition.
        Where a condition is `unread`, it is theirs from when they first opened it.
        """
        objects, dates = self._courses.objects, ["opens", "due", "closes"]
        own = of_students(self._courses.recorded("access"))[[*KEY, "theirs", "locked", *dates]].assign(has_row=True)
        rows, item = rows.merge(own, how="left", on=KEY), rows["object"].to_numpy()
        for name in dates:
            rows[name] = np.where(rows[name].isna(), lookup(objects[name], item), rows[name])
        # A quiz closes at its deadline, whether or not the source says so.
        closes = rows["closes"].fillna(rows["due"].where(lookup(objects["module"] == "quiz", item)))
        rows["closes"] = closes.replace(np.inf, np.nan)
        rows["due"] = np.fmin(rows["due"].replace(np.inf, np.nan), rows["closes"])
        fell_short = rows["theirs"] == 0
        left_out = fell_short | (rows.pop("has_row").isna() & lookup(objects["listed"] == 1, item))
        unread = rows.pop("theirs").isna() & lookup(objects["restricted"] == 1, item) & ~left_out
        rows["theirs_from"] = np.where(left_out | unread, np.inf, -np.inf)
        if unread.any():
            events = self._courses.events
            opened = events[lookup(objects["restricted"] == 1, events["object"], False)].groupby(KEY)["time"].min()
            first_opened = rows[unread].join(opened.rename("opened"), on=KEY)["opened"]
            rows.loc[unread, "theirs_from"] = first_opened.fillna(np.inf)
        return rows.assign(locked=rows["locked"] == 1, unread=unread, fell_short=fell_short)

    @cached_property
    def facts(self) -> pd.DataFrame:
        """For each student and piece: `access`, and when each thing that bears on its state happened, if it has."""
        courses, pieces = self._courses, self.pieces[["course"]].reset_index(names="object")
        rows = self.access(courses.students[["course"]].reset_index(names="student").merge(pieces, on="course"))
        logged, recorded, is_draft = self._logged, self._recorded, self._logged["action"] == Action.DRAFT
        submitted, grades = recorded["status"] == "submitted", of_students(courses.recorded("grades"))
        completions = of_students(courses.known("completions"))
        without_hand_ins = self.pieces.index[self.pieces["offline"] | self.pieces["done_by_mark"]]
        completions = completions[completions["object"].isin(without_hand_ins)]
        happenings = [
            logged[KEY].assign(handed_in=logged["time"].mask(is_draft), drafted=logged["time"].where(is_draft)),
            recorded[KEY].assign(
                handed_in=np.fmin(recorded["time"].where(submitted), recorded["earlier"]),
                drafted=recorded["time"].where(recorded["status"] == "draft"),
            ),
            completions[KEY].assign(completed=completions["time"]),
            self.marks[KEY].assign(first_marked=self.marks["time"]),
        ]
        grouped = pd.concat(happenings).groupby(KEY, sort=False, as_index=False)
        latest_mark = self.marks.drop_duplicates(KEY, keep="last")[[*KEY, "time", "score"]]
        for more in (
            grouped.min().assign(last_handed_in=grouped["handed_in"].max()["handed_in"]),
            recorded[[*KEY, "withdrawn"]].assign(
                last_changed=recorded["time"].mask(submitted),
                tried_again=recorded["time"].where(submitted & recorded["earlier"].notna()),
            ),
            latest_mark.rename(columns={"time": "marked"}),
            grades[[*KEY, "excused"]].assign(
                grade=grades["score"], graded=grades["time"].fillna(0).where(grades["score"].notna())
            ),
        ):
            rows = rows.merge(more, how="left", on=KEY)
        last_changed, last_handed_in = rows.pop("last_changed"), np.fmax(rows["last_handed_in"], rows["tried_again"])
        # Where the log does not say when work went back, it was no earlier than its last change.
        withdrawn = rows["withdrawn"].fillna(last_changed.where(last_handed_in.notna())).where(last_changed.notna())
        # A backup can be older than the log beside it, which then has the last word.
        is_still_withdrawn = withdrawn.notna() & ~(last_handed_in > withdrawn + _ONE_ACTION)
        withdrawn = np.fmax(withdrawn, last_handed_in).where(is_still_withdrawn)
        rows = rows.assign(withdrawn=withdrawn, last_handed_in=last_handed_in, excused=rows["excused"] == 1)
        return rows.assign(needs_no_resit=need_no_resit(courses, self.pieces, rows))

    def at(
        self, snapshots: pd.DataFrame, term_is_over: np.ndarray | None = None, everything: bool = False
    ) -> pd.DataFrame:
        """A row for each of a calendar's snapshots and each piece of work, with its `state` then.

        `snapshot` is the row number in `snapshots`, and `piece` numbers each object at each moment. The times
        `handed_in`, `drafted` and `marked`, and the `score`, are NaN unless they had come by then. Unless `everything`
        is asked for, work that nobody had begun is left out.
        """
        facts = self.facts if everything else self._facts_with_beginnings
        whose = snapshots[["student"]].assign(snapshot=snapshots.index)
        pairs = whose.merge(facts[["student"]].assign(fact=facts.index))
        if not everything:
            pairs = only(pairs, lookup(facts["begun"], pairs["fact"]) <= lookup(snapshots["time"], pairs["snapshot"]))
        snapshot = pairs["snapshot"]
        rows = facts.drop(columns=["course", "grade", "fell_short"]).take(pairs["fact"]).reset_index(drop=True)
        rows = rows.assign(**{name: lookup(snapshots[name], snapshot) for name in ("course", "time", "enrolled")})
        piece, _ = pd.factorize(lookup(snapshots["moment"], snapshot) * len(self._courses.objects) + rows["object"])
        rows = rows.assign(snapshot=snapshot, piece=piece)
        self._set_back(rows)
        is_over = False if term_is_over is None else lookup(term_is_over, rows["snapshot"])
        return rows.assign(**self._states(rows, is_over))

    @cached_property
    def _facts_with_beginnings(self) -> pd.DataFrame:
        facts = self.facts
        is_demanded = lookup(self._courses.objects["optional"] == 0, facts["object"])
        signs = facts[["handed_in", "drafted", "completed", "first_marked", "graded"]]
        signs = signs.assign(due=facts["due"].where(is_demanded))
        begun = signs.groupby(facts["object"]).min().min(axis=1).reindex(self._courses.objects.index)
        return facts.assign(begun=lookup(begun, facts["object"]))

    def _set_back(self, rows: pd.DataFrame) -> None:
        """Forget, in place, what had not happened by each row's time."""
        time = rows["time"]
        remarked = rows.loc[(rows.pop("first_marked") <= time) & (rows["marked"] > time), [*KEY, "time"]]
        rows["score"] = rows["score"].where(rows["marked"] <= time)
        for name in ("handed_in", "drafted", "completed", "marked", "graded", "withdrawn", "tried_again"):
            rows[name] = rows[name].where(rows[name] <= time)
        if len(remarked):
            marks = self.marks.rename(columns={"time": "marked"}).sort_values("marked")
            remarked = remarked.astype({"time": float}).sort_values("time")
            earlier = pd.merge_asof(remarked, marks, left_on="time", right_on="marked", by=KEY)
            rows.loc[remarked.index, ["marked", "score"]] = earlier[["marked", "score"]].to_numpy()

    def _states(self, rows: pd.DataFrame, term_is_over: np.ndarray | bool) -> dict[str, pd.Categorical | np.ndarray]:
        objects, item = self._courses.objects, rows["object"].to_numpy()
        time, due, marked = (rows[name].to_numpy() for name in ("time", "due", "marked"))
        has_mark, handed_in = rows["score"].notna().to_numpy(), rows["handed_in"].notna().to_numpy()
        # A mark that is hidden from the student still shows that the work was done.
        once_done = handed_in | has_mark | rows["graded"].notna().to_numpy() | rows["completed"].notna().to_numpy()
        hidden = lookup(~objects["available"] & ~objects["marks_only"], item)
        accepted = ~(rows["closes"].to_numpy() < time) & ~hidden
        withdrawn = rows["withdrawn"].to_numpy()
        owed_again = ~np.isnan(withdrawn) & ~(has_mark & ((marked > withdrawn + _ONE_ACTION) | ~accepted))
        done = once_done & ~owed_again
        theirs = once_done | (rows["theirs_from"].to_numpy() <= time)
        before_their_time = due < lookup(self._courses.joined, rows["student"])
        awaits_a_mark = rows["opens"].to_numpy() == np.inf
        is_due = (due <= time) & ~awaits_a_mark
        excused = rows["excused"].to_numpy()

        def in_class(chosen: np.ndarray) -> np.ndarray:
            return lookup(np.bincount(rows["piece"], chosen & rows["enrolled"].to_numpy()), rows["piece"])

        # Where more have a mark without a hand-in than have handed in, the class hands it in on paper.
        on_paper = in_class(~handed_in & (rows["score"].to_numpy() > 0)) > in_class(handed_in)
        pieces = self.pieces[["offline", "done_by_mark"]].reindex(objects.index, fill_value=False)
        offline = lookup(pieces["offline"], item) | (on_paper & ~lookup(pieces["done_by_mark"], item))
        has_fallen_due = is_due | term_is_over
        could = once_done | (theirs & has_fallen_due & ~excused & ~before_their_time)
        few_did = has_fallen_due & (in_class(once_done) < EXPECTED_FROM * in_class(could))
        # Work that nobody is seen to do looks optional in the end, unless the sources would not have shown them.
        is_unseen = ~lookup(self._courses.shows(Shows.HAND_INS), rows["course"]) & (in_class(once_done) == 0)
        word = lookup(objects["optional"], item)
        optional = np.where(np.isnan(word), few_did & ~(offline & (is_unseen | ~np.asarray(term_is_over))), word == 1)
        optional |= rows["needs_no_resit"].to_numpy() & has_fallen_due
        locked = rows["locked"].to_numpy()
        shut = (rows["opens"].to_numpy() > time) | (locked & ~is_due) | (hidden & (optional | ~is_due))
        cases = {
            State.EXCUSED: excused,
            State.MARKED: done & has_mark & ~(rows["tried_again"].to_numpy() > marked + _ONE_ACTION),
            State.HANDED_IN: done & (handed_in | rows["completed"].notna().to_numpy() | ~offline),
            State.NOT_THEIRS: ~theirs,
            State.NOT_OPEN_YET: shut & ~once_done,
            State.OPTIONAL: optional & ~done,
            State.NO_MARK_YET: offline,
            State.OVERDUE: is_due & accepted,
            State.CLOSED: is_due,
            State.DRAFT: rows["drafted"].notna().to_numpy(),
        }
        states = list(State)
        codes = np.select(list(cases.values()), [states.index(state) for state in cases], states.index(State.OPEN))
        is_missing = np.isin(codes, [states.index(state) for state in MISSING])
        codes[is_missing & before_their_time] = states.index(State.EXCUSED)
        return {
            "state": pd.Categorical.from_codes(codes, [state.value for state in states]),
            "done": done,
            "could": could & ~rows["needs_no_resit"].to_numpy(),
            "accepted": accepted & ~shut & ~locked,
            "owed_again": owed_again,
            "offline": offline,
        }
