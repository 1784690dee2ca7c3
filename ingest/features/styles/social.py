"""Forums, wikis and messages."""

import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.ingest.features.styles.usage import Usage
from studylens.ingest.frames import lookup
from studylens.ingest.tables import DAY, Action, Shows


class Forums:
    """The posts that still stand."""

    def __init__(self, courses: Courses) -> None:
        self._courses, self._recorded = courses, courses.known("posts")
        recorded = self._recorded.assign(opens_thread=self._recorded["opens_thread"] != 0)
        logged, has_table = _posts_in_log(courses), courses.shows(Shows.POSTS)
        parts = recorded[lookup(has_table, recorded["course"])], logged[~lookup(has_table, logged["course"])]
        self._posts = pd.concat(
            part[["course", "student", "thread", "opens_thread"]].astype({"thread": "str"}) for part in parts
        )

    def posts(self, *, opening: bool | None = None) -> pd.Series:
        rows = self._posts
        return self._courses.per_student(rows if opening is None else rows[rows["opens_thread"] == opening])

    def replies_received(self) -> pd.Series:
        answered = self._courses.student_rows(self._recorded, "replied_to")
        return self._courses.per_student(self._recorded.assign(student=answered)[answered != self._recorded["student"]])

    def reads_received(self) -> pd.Series:
        threads = self._posts[self._posts["opens_thread"]].dropna().drop_duplicates(["course", "thread"])
        reads = self._courses.events_of_anyone(Action.THREAD_READ)
        reads = reads[["course"]].assign(thread=reads["item"].astype("str"), reader=reads["student"]).merge(threads)
        return self._courses.per_student(reads[reads["reader"] != reads["student"]])


def _posts_in_log(courses: Courses) -> pd.DataFrame:
    events = courses.events_of_anyone(Action.THREAD_START, Action.REPLY, Action.THREAD_DELETE, Action.POST_DELETE)
    events = events.astype({"item": "str", "parent": "str"})
    rows = events[events["action"].isin([Action.THREAD_START, Action.REPLY])]
    opens = rows["action"] == Action.THREAD_START
    rows = rows.assign(opens_thread=opens, thread=rows["item"].where(opens, rows["parent"]))

    def deleted(column: str, action: Action) -> pd.Series:
        gone = events.loc[events["action"] == action, ["course", "item"]].dropna()
        return len(gone) > 0 and pd.MultiIndex.from_frame(rows[["course", column]]).isin(pd.MultiIndex.from_frame(gone))

    return rows[~((~opens & deleted("item", Action.POST_DELETE)) | deleted("thread", Action.THREAD_DELETE))]


def pages_edited(usage: Usage) -> pd.Series:
    courses, edits = usage.courses, usage.events(Action.WIKI_EDIT, "course", "object", "item")
    names_pages = courses.per_course(edits[edits["item"].isna()]) == 0
    return courses.per_student(edits.drop_duplicates()).where(courses.of_their_course(names_pages))


def can_talk(courses: Courses) -> pd.Series:
    """For each course: whether it has a chat or a conversation."""
    has_messages = courses.per_course(courses.stored["members"]) + courses.per_course(courses.stored["messages"]) > 0
    return _has_chat(courses) | (courses.shows(Shows.MESSAGES) & has_messages)


def _has_chat(courses: Courses) -> pd.Series:
    return courses.per_course(courses.objects, courses.objects["module"] == "chat") > 0


class Messages:
    """Conversations and chats."""

    def __init__(self, courses: Courses) -> None:
        self._courses = courses
        said, members = courses.known("messages"), courses.recorded("members")
        self._recipients = said.assign(student=courses.student_rows(said, "recipient"))

        chat = courses.events_of_anyone(Action.MESSAGE)
        chat = chat[(chat["object"] >= 0) & lookup(_has_chat(courses), chat["course"])]
        # A chat has no members: whoever wrote in it on a day was there for that day's messages.
        chat = chat.assign(
            conversation="chat " + chat["object"].astype("str") + " " + (chat["time"] // DAY).astype("str"),
            to_group=True,
        )
        present = chat.drop_duplicates(["conversation", "student"]).assign(time=0.0)
        self._members = _stacked(members.fillna({"time": 0}).assign(to_group=True), present).query("student >= 0")
        rows = _stacked(said.assign(to_group=said["recipient"].isna()), chat)
        self._said = rows.sort_values("time", kind="stable")

    def sent(self) -> pd.Series:
        return self._courses.per_student(self._said)

    def answered(self) -> pd.Series:
        previous = self._said.groupby(_TALK)["learner"].shift()
        return self._courses.per_student(self._said, previous.notna() & (previous != self._said["learner"]))

    def received(self) -> pd.Series:
        said, members = self._said[self._said["to_group"]], self._members.sort_values("time")
        said = said.assign(still_to_come=said.groupby(_TALK).cumcount(ascending=False) + 1)
        since_joining = pd.merge_asof(
            members, said[[*_TALK, "time", "still_to_come"]], "time", by=_TALK, direction="forward"
        )
        own = said.merge(members, on=[*_TALK, "student"], suffixes=("", "_joined")).query("time >= time_joined")
        count = self._courses.per_student
        to_their_groups = count(since_joining, since_joining["still_to_come"].fillna(0)) - count(own)
        return to_their_groups + count(self._recipients)


_TALK = ["course", "conversation"]


def _stacked(*parts: pd.DataFrame) -> pd.DataFrame:
    types = {"course": int, "conversation": "str", "learner": "str", "student": int, "time": float, "to_group": bool}
    return pd.concat([part[list(types)].astype(types) for part in parts], ignore_index=True)
