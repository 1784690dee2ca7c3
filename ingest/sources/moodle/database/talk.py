"""Who wrote to whom, and when. What they wrote is never read."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
from sqlalchemy import select

from studylens.ingest.sources.moodle.database.activities import Activities, object_ids
from studylens.ingest.sources.moodle.database.database import Database
from studylens.ingest.sources.moodle.database.scan import ranges_of_rows, scan

_PRIVATE, _GROUP = 1, 2


def posts(db: Database, courses: Sequence[int], activities: Activities) -> pd.DataFrame:
    thread, post = db["forum_discussions"].c, db["forum_posts"].c
    rows = db.frame(
        select(thread.course, thread.forum, post.id, post.discussion, post.parent, post.userid, post.created).where(
            post.discussion == thread.id, thread.course.in_(courses), post.deleted == 0
        )
    )
    return pd.DataFrame(
        {
            "course": rows["course"],
            "post": rows["id"],
            "object": rows["forum"].map(object_ids(activities, "forum")),
            "thread": rows["discussion"],
            "learner": rows["userid"],
            "time": rows["created"],
            "opens_thread": rows["parent"] == 0,
            "replied_to": rows["parent"].map(rows.set_index("id")["userid"]).astype("Int64"),
        }
    )


def group_conversations(db: Database, courses: Sequence[int]) -> tuple[pa.Table, pa.Table]:
    """Rows for `members`, and for `messages`."""
    groups, talk = db["groups"].c, db["message_conversations"].c
    member, message = db["message_conversation_members"].c, db["messages"].c
    ours = select(groups.courseid.label("course"), talk.id.label("conversation")).where(
        talk.type == _GROUP,
        talk.component == "core_group",
        talk.itemtype == "groups",
        talk.itemid == groups.id,
        groups.courseid.in_(courses),
    )
    members = ours.add_columns(member.userid.label("learner"), member.timecreated.label("time"))
    messages = ours.add_columns(
        message.id.label("message"), message.useridfrom.label("learner"), message.timecreated.label("time")
    )
    return db.arrow(members.where(member.conversationid == talk.id)), db.arrow(
        messages.where(message.conversationid == talk.id)
    )


def private_messages(db: Database, enrolments: pd.DataFrame, courses: pd.DataFrame) -> pd.DataFrame:
    """Each message once for every course that both people were in while it ran."""
    talk, member, message = db["message_conversations"].c, db["message_conversation_members"].c, db["messages"].c
    query = select(
        message.id.label("message"),
        message.conversationid.label("conversation"),
        message.useridfrom.label("learner"),
        member.userid.label("recipient"),
        message.timecreated.label("time"),
    ).where(
        talk.id == message.conversationid,
        talk.type == _PRIVATE,
        member.conversationid == talk.id,
        member.userid != message.useridfrom,
    )
    people = enrolments[["course", "learner"]].astype(int)
    dates = courses[["course", "start", "end"]].astype({"course": int})
    found = []
    for part in scan(db, query, message.id, ranges_of_rows(db, message.id)):
        rows = part.to_pandas().merge(people).merge(people.rename(columns={"learner": "recipient"})).merge(dates)
        found.append(
            rows[~(rows["time"] < rows["start"]) & ~(rows["time"] > rows["end"])].drop(columns=["start", "end"])
        )
    return pd.concat(found)
