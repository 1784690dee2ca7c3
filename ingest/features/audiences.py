"""Whom each object is meant for, in a form that can be counted for any part of a class."""

import pandas as pd
import pyarrow as pa

from studylens.ingest.course.courses import Courses
from studylens.ingest.course.work import KEY, of_students
from studylens.ingest.frames import lookup


def audiences(courses: Courses) -> tuple[pd.Series, pd.Series]:
    """Each student's audience, and each object's list of audiences, which is unknown if it is meant for everyone.

    Students who are meant to see the same objects are one audience. They are numbered within each course, and 0 are
    those who have only what everyone has.
    """
    objects, rows = courses.objects, of_students(courses.recorded("access"))
    rows = rows.loc[rows["theirs"] != 0, KEY]
    students = rows["object"].value_counts().reindex(objects.index, fill_value=0)
    for_some = (objects["listed"] == 1) & (students < lookup(courses.per_course(courses.students), objects["course"]))
    rows = rows[lookup(for_some, rows["object"])].sort_values(KEY)
    theirs = rows.groupby("student")["object"].agg(tuple)
    number = pd.Series(pd.factorize(theirs)[0], theirs.index)
    number = number.groupby(lookup(courses.students["course"], theirs.index)).rank(method="dense")
    audience = number.reindex(courses.students.index, fill_value=0).astype(int)
    found = pd.Series(lookup(audience, rows["student"])).groupby(rows["object"].to_numpy()).unique()
    lists = [sorted(found.get(row, ())) if limited else None for row, limited in for_some.items()]
    return audience, pd.Series(pd.arrays.ArrowExtensionArray(pa.array(lists, pa.list_(pa.int64()))))
