"""The result tables: one definition for the workspace's SQLite and for Moodle.

A column's `key` is its name in frames; its name in the database follows Moodle's habits. JSON columns are text in
the database, and lists or dicts in frames, or their JSON in a column of text. Times are Unix seconds.
"""

from typing import Any

from sqlalchemy import BigInteger, Column, Double, Index, Integer, MetaData, String, Table, Text

from studylens.models.names import DIMENSIONS, MATERIAL_POLES

COURSE_TABLES = (
    "course",
    "learner",
    "style",
    "risk",
    "object",
    "work",
    "suggestion",
    "track",
    "replay",
    "outreach",
    "summary",
)
"""A course's rows in these are replaced together."""
PERSONAL_TABLES = ("learner", "style", "risk", "suggestion", "outreach", "summary")
"""Those of them with rows for each student. In Moodle each row has a `digest`, and is written only if that changes."""
HISTORY_TABLES = ("riskday", "styleday")
"""These keep earlier days: a run replaces only a course's rows of its own day."""
SITE_TABLES = ("evaluation", "model")


def _row_id() -> Column[int]:
    # SQLite numbers rows by itself only in a column of type INTEGER.
    return Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def result_tables(prefix: str = "", *, moodle: bool = False) -> dict[str, Table]:
    """The tables by short name. In Moodle ids are numbers, and names and groups come from Moodle itself."""
    metadata = MetaData()
    tables: dict[str, Table] = {}
    id_type = BigInteger if moodle else String(255)

    def table(name: str, *columns: Column[Any]) -> None:
        digest = [Column("digest", BigInteger)] if moodle and name in PERSONAL_TABLES else []
        tables[name] = made = Table(f"{prefix}local_studylens_{name}", metadata, _row_id(), *columns, *digest)
        if owners := [made.c[key] for key in ("course", "learner") if key in made.c]:
            Index(f"{made.name}_owner", *owners)

    def course() -> Column[Any]:
        return Column("courseid", id_type, key="course", nullable=False)

    def learner() -> Column[Any]:
        return Column("userid", id_type, key="learner", nullable=False)

    def activity() -> Column[Any]:
        return Column("cmid", id_type, key="object", nullable=False)

    def json(name: str) -> Column[Any]:
        return Column(name, Text, info={"json": True})

    def word(name: str) -> Column[Any]:
        return Column(name, String(64))

    def numbers(*names: str) -> list[Column[Any]]:
        return [Column(name, Double) for name in names]

    def whole(*names: str) -> list[Column[Any]]:
        return [Column(name, BigInteger) for name in names]

    def letters() -> list[Column[Any]]:
        """One for each slot of `object`, and of `work`. `ingest/features/checklist.py` says what they stand for."""
        return [Column(name, Text) for name in ("opened", "states", "markbands")]

    def slot() -> Column[Any]:
        return Column("slot", Integer)  # PostgreSQL's SUBSTR takes no larger number

    def standalone(*columns: Column[Any]) -> tuple[Column[Any], ...]:
        return () if moodle else columns

    table(
        "course",
        course(),
        *standalone(Column("name", Text)),
        word("state"),  # running, finished, upcoming, or empty (no students)
        *whole("timestart", "timeend", "timereset", "asof", "timeupdated"),
        json("digests"),  # {table: hash of the course's rows}, so that unchanged rows are not written again
        *whole("pageversion", "classsize"),
        word("mode"),  # what the pages show: finished, bands, starter (an order of engagement) or none
        json("typical"),  # the class's medians of `weekly` and `features`; null once a student has been erased
        # How often its rows have been changed since the run, and whether Moodle has laid later answers over them.
        *whole("revision", "restated"),
        word("timezone"),  # where its days begin and end
        word("startsource"),  # teacher, course, activity or none
        word("endsource"),  # teacher, course, class_gone, class_comes or none
        *whole("timechosen"),  # that of the teacher's dates which the run read, whether or not it took them
        *numbers("passpercent"),
        word("passsource"),  # teacher, gradebook, assumed, or sheet where there is no gradebook
        *whole("awaited"),  # it has finished, but results wait for marks
        *whole("awaybefore"),  # whoever was last seen before this has been away for seven of its days
        json("nochoice"),  # {dimension: {"why": nothing or unused, "pole": the side}}, for those that it cannot measure
        json("trial"),  # how its latest trial of reminders stands
        json("switchedoff"),  # those of risk, styles and suggestions that these rows lack
    )
    table(
        "summary",  # one narrow row per listed student, on which pages filter, count and sort
        course(),
        learner(),
        *standalone(json("groups")),
        *whole("nameorder"),
        Column("searchname", Text),  # in lower case and without accents
        *whole("lastseen", "passed"),
        word("band"),
        *numbers("score", "trend"),
        *whole("place", "missing"),  # `place` goes by score, from 1 for the highest
        *numbers(*(f"score{name}" for name in DIMENSIONS)),
        *(word(f"source{name}") for name in DIMENSIONS),
        *whole("cluster", "detected"),  # `detected` is how many dimensions have a score from behaviour alone
        *whole("completed", "awaited"),
        *whole("audience"),  # students who are meant to see the same activities share one
        *letters(),
        *whole("needsince", "absent"),
    )
    table(
        "learner",  # one row per active student and, once the course has finished, per student with a result
        course(),
        learner(),
        *standalone(Column("name", Text), json("groups")),
        *whole("lastseen", "events", "activedays", "passed"),
        json("weekly"),  # events in each week since the course's start
        json("features"),  # {feature: value}, without the unknown ones
        *whole("early", "late"),  # events before the first of those weeks, and after the last
        *whole("missing"),  # pieces of work that are overdue or closed; null where that cannot be told
        *whole("completed", "awaited"),  # when they completed the course; their result waits for marks
        *whole("active", "audience"),
        *numbers("finalgrade", "finalgrademax"),
        *letters(),
        *map(json, ("deadlines", "handins", "marks")),  # by the slots of `work`; only a deadline of their own is given
    )
    table(
        "style",  # five rows per active student
        course(),
        learner(),
        word("dimension"),
        *numbers("score", "confidence"),  # -11 to 11, or null for "not enough evidence"; 0 to 1
        word("source"),  # correction, questionnaire, rules, a trained model's name, or none
        json("evidence"),  # [{"key": feature, "value": theirs, "typical": the class's median}]
        # What behaviour alone says, for when a correction or answer sheet is taken back during the day.
        *numbers("detectedscore", "detectedconfidence"),
        word("detectedsource"),
        *whole("cluster"),  # their group of similar learners in the course; the same in all five rows
    )
    table(
        "styleday",  # a row only when the source or the wording has changed, or an estimate has moved by two points
        course(),
        learner(),
        *whole("day"),  # the start of the run's day
        word("dimension"),
        *numbers("score"),
        word("source"),
        *standalone(*whole("replayed")),  # 1 if a run with --as-of made it, so that no teacher in Moodle ever saw it
    )
    table(
        "risk",  # active students of running courses
        course(),
        learner(),
        *numbers("score", "probability"),  # higher is worse; of not passing, null unless calibrated
        word("band"),  # low, medium, high; null without a probability
        json("reasons"),  # [{"key": reason, "value": theirs, "typical": the class's median}]
        word("model"),  # "starter" for the order of engagement
        *numbers("trend"),  # change of score since a week ago, null when there is nothing to compare
        *numbers("grade", "gradelow", "gradehigh"),  # the final grade expected, as a percentage; a 90% interval
        *whole("needsince", "absent"),  # the day from which they have been on the week's list; away, unlike the class
    )
    table(
        "riskday",
        course(),
        learner(),
        *whole("day"),
        *numbers("score", "probability"),
        word("band"),
        word("model"),
        *standalone(*whole("replayed")),
    )
    table(
        "riskpast",  # a student's older rows of `riskday`, as `packed_history.py` describes
        course(),
        learner(),
        *whole("firstday", "lastday", "days"),
        json("runs"),
    )
    table(
        "track",  # finished courses: how each week's warnings turned out
        course(),
        *whole("week", "students", "failed", "warned", "warnedfailed"),
        word("model"),
    )
    table(
        "replay",  # what the warnings would have been in the course's last term, by a model that never saw the course
        course(),
        *whole("own", "timestart", "timeend"),  # `own` is 0 for a term of another course with the same name
        *whole("week", "students", "failed", "warned", "warnedfailed", "away", "awayfailed"),  # away: for 7 days
        word("model"),
    )
    table(
        "object",
        course(),
        activity(),
        *standalone(Column("title", Text), Column("sectiontitle", Text)),
        word("module"),
        *whole("section", "position", "available"),
        json("kinds"),
        word("kindsource"),  # teacher, tag, lom or default
        *[Column(f"fit{pole}", Double, key=pole) for pole in MATERIAL_POLES],  # memberships, which sum to 1
        word("fitsource"),  # teacher, lom or derived
        json("lom"),  # the five elements that the memberships came from
        *whole("asksmore"),  # opening it does not finish it
        json("audiences"),  # those that it is meant for; null for everyone
        slot(),
    )
    table(
        "work",  # what is taken to be expected of the class, in course order
        course(),
        Column("piece", String(255), key="object", nullable=False),  # an activity's id, or item: and a grade item's
        *standalone(Column("title", Text)),
        *whole("due", "expected"),
        word("why"),  # teacher, mostdid, fewdid, resit, notdue, nodeadline or offline
        *whole("done", "could"),  # how many students have done it, of those who could
        *whole("counts", "awaited"),  # it counts for everyone's result; results wait for its marks
        slot(),
    )
    table(
        "outreach",  # each contact or reminder, with the student's visits on either side and their next hand-in
        course(),
        learner(),
        *whole("timecontact", "lastseen", "cameback", "handedin"),
    )
    table(
        "suggestion",
        course(),
        learner(),
        Column("sortorder", BigInteger, key="rank"),
        activity(),
        word("reason"),  # a key
        json("details"),  # what the reason's sentence needs
    )
    table("evaluation", word("task"), word("model"), word("target"), word("metric"), *numbers("value"), *whole("n"))
    table(
        "model",  # what each model is doing, or what it lacks
        word("task"),  # styles or risk
        word("target"),  # a dimension, "passed", or "all"
        word("model"),
        # used; member, of the blend that is; compared, and no more; beaten; noskill, against guessing; toolittledata
        word("status"),
        json("details"),  # {"have": n, "need": n, "of": key} for toolittledata; else scores
        *whole("timetrained"),
    )
    table(
        "run",
        *whole("timestarted", "timefinished", "asof"),
        word("status"),  # running, ok, partial, failed, or refused since another had the lock
        Column("message", Text),
        json("summary"),  # {"courses": n, "students": n, "events": n, "failed": {course: message}}
    )
    for name in ("learner", "summary", "riskpast", *HISTORY_TABLES):  # a person's rows are found through these
        Index(f"{tables[name].name}_user", tables[name].c.learner)
    return tables


def input_tables(prefix: str = "") -> dict[str, Table]:
    """The tables that the Moodle plugin writes. They exist only in Moodle, and a run only reads them."""
    metadata = MetaData()
    tables: dict[str, Table] = {}

    def table(name: str, owner: str, *columns: Column[Any], unique: bool = False) -> None:
        tables[name] = made = Table(f"{prefix}local_studylens_{name}", metadata, _row_id(), *columns)
        Index(f"{made.name}_owner", *(made.c[key] for key in owner.split()), unique=unique)

    def whole(*names: str) -> list[Column[Any]]:
        return [Column(name, BigInteger, nullable=False) for name in names]

    table(
        "answer",
        "userid",
        *whole("userid", "timemodified"),
        Column("sheet", String(64), nullable=False),  # one of a, b or - per item; this is what is scored
        Column("bywording", Text),  # JSON: every answer, by a mark of the wording that it was given to
        unique=True,
    )
    table(
        "correction",  # like the answer sheet, it serves all of a learner's courses
        "userid dimension",
        *whole("userid", "timemodified", "score"),
        Column("dimension", String(64), nullable=False),
        unique=True,
    )
    table(
        "material",  # a teacher's choices: JSON lists, or null where the engine decides
        "courseid cmid",
        *whole("courseid", "cmid", "timemodified"),
        Column("kinds", Text, info={"json": True}),
        Column("poles", Text, info={"json": True}),
        unique=True,
    )
    table(
        "setting",  # a teacher's word on a course; null where the engine decides
        "courseid",
        *whole("courseid"),
        *(Column(name, BigInteger) for name in ("timestart", "timeend")),
        Column("passpercent", Double),
        *whole("timechosen", "coursestart"),  # when the dates were chosen, and Moodle's own start date then
        unique=True,
    )
    table(
        "workchoice",  # a teacher's word on an activity, or on a grade item that has none; the other id is 0
        "courseid cmid itemid",
        *whole("courseid", "cmid", "itemid", "expected"),
        unique=True,
    )
    table(
        "contact",
        "courseid userid",
        *whole("courseid", "userid", "senderid", "timecreated"),
        Column("inperson", BigInteger),  # 1 for a talk, and otherwise it was a message
        Column("inneed", BigInteger),  # 1 if the student was on the week's list then
    )
    table(
        "note",
        "courseid userid",
        *whole("courseid", "userid", "senderid", "timecreated"),
        Column("kind", String(64), nullable=False),  # note, snooze, or wrong for a flag that was mistaken
        Column("reason", String(64)),  # why it was
        Column("timeuntil", BigInteger),
        Column("body", Text, info={"private": True}),
    )
    table(
        "stance",  # a student's objection (0) or consent (1), for all their courses
        "userid",
        *whole("userid", "analysed", "timemodified"),
        unique=True,
    )
    table("switchedoff", "courseid part", *whole("courseid"), Column("part", String(64), nullable=False), unique=True)
    table(
        "starter",  # a teacher's own starting text for messages
        "userid",
        *whole("userid", "timemodified"),
        Column("name", String(255), nullable=False, info={"private": True}),
        Column("body", Text, info={"private": True}),
    )
    table(
        "reminding",  # a course in which a teacher has turned reminders on
        "courseid",
        *whole("courseid", "timecreated", "seed"),  # the seed deals students into the two halves of a trial
        Column("trialend", BigInteger),  # when the second half starts
        unique=True,
    )
    table(
        "reminder",
        "courseid userid",
        *whole("courseid", "userid", "timecreated", "held"),  # held: it was due, but a trial held it back
        Column("trialend", BigInteger),
        Column("about", Text, info={"json": True}),  # the pieces of work that it named, and `absence`
    )
    Index(f"{tables['reminder'].name}_user", tables["reminder"].c.userid)
    table("opened", "courseid userid", *whole("courseid", "userid", "cmid", "timecreated"))
    table("erasure", "userid", *whole("userid", "courseid", "timecreated"))  # 0 is every user, or every course
    table(
        "config",  # a copy of the few of Moodle's settings that the engine needs
        "plugin name",
        *(Column(name, String(100), nullable=False) for name in ("plugin", "name")),
        Column("value", Text),
        unique=True,
    )
    return tables


def open_columns(table: Table) -> list[Column[Any]]:
    """The engine is never given what people have written."""
    return [column for column in table.c if not column.info.get("private")]
