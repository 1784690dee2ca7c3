"""Forums, wikis and messages."""

import numpy as np
import pyarrow as pa

from studylens.ingest.columns import Coded, Rows
from studylens.ingest.features.styles.usage import Activity, Values
from studylens.ingest.tables import DAY, Action, Shows


def posts(activity: Activity, *, opening: bool | None = None) -> Values:
    rows = activity.course.posts
    return activity.total(rows["student"] if opening is None else rows["student"][rows["opens_thread"] == opening])


def replies_received(activity: Activity) -> Values:
    rows = activity.course.posts
    answered = rows["replied_to"].places_in(activity.course.students["learner"])
    return activity.total(answered[answered != rows["student"]])


def reads_received(activity: Activity) -> Values:
    rows, events = activity.course.posts, activity.course.events
    threads = rows.where(rows["opens_thread"])
    reads = events.only("item", "student").where(events["action"].among(Action.THREAD_READ))
    author = np.append(threads["student"], -1)[reads["item"].places_in(threads["thread"])]
    return activity.total(author[author != reads["student"]])


def pages_edited(activity: Activity) -> Values | None:
    edits = activity.events.only("student", "object_row", "item").where(activity.each(activity.did(Action.WIKI_EDIT)))
    if not edits["item"].known.all():
        return None
    pages = set(zip(edits["student"].tolist(), edits["object_row"].tolist(), edits["item"].codes.tolist(), strict=True))
    return activity.total(np.array([student for student, _, _ in pages], int))


class Messages:
    """Conversations and chats. Everything is unknown where the course has nowhere to talk."""

    def __init__(self, activity: Activity) -> None:
        self._activity, course = activity, activity.course
        said, members = course.known("messages"), course.recorded("members")
        has_chat = course.objects["module"].among("chat").any()
        self._exist = has_chat or (course.shows(Shows.MESSAGES) and len(members) + len(course.stored["messages"]) > 0)
        events = course.events
        chat = events.where(events["action"].among(Action.MESSAGE) & events["object"].known if has_chat else slice(0))
        # A chat has no members: whoever wrote in it on a day was there for that day's messages.
        _, room = np.unique(chat["object"].codes.astype(np.int64) << 32 | chat["time"] // DAY, return_inverse=True)
        talk = _shared_codes(said["conversation"], members["conversation"])
        room += talk.max(initial=0) + 1
        present = np.unique(room * (len(course.students) + 1) + chat["student"] + 1)
        present_in, present_student = np.divmod(present, len(course.students) + 1)
        self._members = Rows(
            {
                "talk": np.r_[talk[len(said) :], present_in],
                "student": np.r_[members["student"], present_student - 1],
                "joined": np.r_[np.nan_to_num(members["time"]), np.zeros(len(present))],
            }
        )
        rows = Rows(
            {
                "talk": np.r_[talk[: len(said)], room],
                "time": np.r_[said["time"], chat["time"]],
                "student": np.r_[said["student"], chat["student"]],
                "writer": _shared_codes(said["learner"], chat["learner"]),
                "to_group": np.r_[~said["recipient"].known, np.ones(len(chat), bool)],
            }
        )
        self._said = rows.where(np.lexsort((rows["time"], rows["talk"])))
        self._recipients = said["recipient"].places_in(course.students["learner"])

    def sent(self) -> Values | None:
        return self._counts(self._said["student"])

    def answered(self) -> Values | None:
        said = self._said
        return self._counts(said["student"][1:][(np.diff(said["talk"]) == 0) & (np.diff(said["writer"]) != 0)])

    def received(self) -> Values | None:
        said, members = self._said.where(self._said["to_group"]), self._members
        people = self._activity.size + 1

        def since_joining(strand: np.ndarray, of_members: np.ndarray) -> np.ndarray:
            moments = np.sort(strand + 1j * said["time"])  # complex numbers sort by one part, then the other
            return moments.searchsorted(of_members + 1) - moments.searchsorted(of_members + 1j * members["joined"])

        own = since_joining(*(rows["talk"] * people + rows["student"] + 1 for rows in (said, members)))
        by_others = since_joining(said["talk"], members["talk"]) - own
        return self._counts(
            np.r_[members["student"], self._recipients], np.r_[by_others, np.ones(len(self._recipients))]
        )

    def _counts(self, students: np.ndarray, amounts: np.ndarray | None = None) -> Values | None:
        return self._activity.total(students, amounts) if self._exist else None


def _shared_codes(*columns: Coded) -> np.ndarray:
    """The columns end to end, with one number for each text."""
    return Coded.of(pa.concat_arrays([column.arrow for column in columns])).codes.astype(np.int64)
