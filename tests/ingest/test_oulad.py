import shutil

import pandas as pd
import pytest

from studylens.ingest.errors import InputError
from studylens.ingest.sources.oulad import read_demographics
from studylens.jobs.evaluate.scratch import ingested
from studylens.jobs.settings import Settings
from support.courses import OneCourse

FILES = {
    "courses": "code_module,code_presentation,module_presentation_length\nXYZ,2014B,30\nXYZ,2014J,30",
    "studentInfo": "code_module,code_presentation,id_student,gender,imd_band,final_result\n"
    "XYZ,2014B,1,F,90-100%,Distinction\nXYZ,2014B,2,M,?,Withdrawn\nXYZ,2014J,2,M,?,",
    "studentRegistration": "code_module,code_presentation,id_student,date_registration,date_unregistration\n"
    "XYZ,2014B,1,-20,?\nXYZ,2014B,2,,10\nXYZ,2014J,2,-5,",
    "vle": "id_site,code_module,code_presentation,activity_type\n7,XYZ,2014B,forumng\n8,XYZ,2014B,homepage",
    "assessments": "code_module,code_presentation,id_assessment,assessment_type,date,weight\n"
    "XYZ,2014B,7,TMA,9,12.5\nXYZ,2014B,9,Exam,?,100",
    "studentAssessment": "id_assessment,id_student,date_submitted,is_banked,score\n7,1,8,0,75\n7,2,9,0,?",
    "studentVle": "code_module,code_presentation,id_student,id_site,date,sum_click\n"
    "XYZ,2014B,1,7,-1,2\nXYZ,2014B,2,8,3,1\nXYZ,2014B,1,7,-1,2\nXYZ,2014B,99,7,3,1\nXYZ,2014J,2,5,40,1",
}


def written(folder, change=lambda text: text, encoding="utf-8", **replaced):
    folder.mkdir()
    for name, text in (FILES | replaced).items():
        if text is not None:
            (folder / f"{name}.csv").write_bytes(change(text + "\n").encode(encoding))
    return folder


def stored(*paths):
    with ingested(paths, Settings()) as store:
        return {course: store.version(course) for course in store.course_ids()}


def at(text):
    return int(pd.Timestamp(text, tz="UTC").timestamp())


def test_tables(tmp_path):
    with ingested([written(tmp_path / "oulad")], Settings()) as store:
        course, running = (OneCourse(store, name, at("2015-06-01")) for name in ("XYZ-2014B", "XYZ-2014J"))
    assert (course.term.start, course.term.finished) == (at("2014-02-01"), True)
    assert (running.term.start, running.term.finished) == (at("2014-10-01"), False)
    assert course.events[["learner", "time", "action", "clicks"]].to_numpy().tolist() == [
        ["1", at("2014-01-31 12:00"), "view", 4],
        ["2", at("2014-02-04 12:00"), "course_view", 1],
    ]
    assert course.outcomes["passed"].tolist() == [1, 0]
    assert list(course.at(at("2014-02-10 23:59")).active) == ["1", "2"]
    assert list(course.at(at("2014-02-11 23:59")).active) == ["1"]
    assert course.objects.at["7", "kinds"] == {"forum"}
    assert course.objects.loc["assessment-7", ["due", "weight"]].tolist() == [
        at("2014-02-10 23:59:59"),
        12.5,
    ]
    assert course.marks[["learner", "time", "score"]].to_numpy().tolist() == [["1", at("2014-02-09 12:00"), 0.75]]
    assert course.work["handed_in"].count() == 2


def test_a_zip_and_a_second_copy_change_nothing(tmp_path):
    folder = written(tmp_path / "oulad")
    packed = tmp_path / shutil.make_archive(tmp_path / "packed", "zip", folder)
    assert stored(folder) == stored(packed) == stored(folder, packed)


@pytest.mark.parametrize(
    ("change", "encoding"),
    [
        (lambda text: text.replace(",", ";").replace("12.5", "12,5").replace("\n", "\r\n"), "utf-8-sig"),
        (lambda text: text.replace(",", "\t"), "utf-16"),
        (lambda text: "Export\n\n" + text.upper().replace("_", " ") + "  \n\n", "utf-8"),
        (lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1], "utf-8"),
    ],
)
def test_as_people_save_it(tmp_path, change, encoding):
    assert stored(written(tmp_path / "saved", change, encoding)) == stored(written(tmp_path / "clean"))


@pytest.mark.parametrize(
    ("replaced", "message"),
    [
        ({"vle": None}, r"vle\.csv must lie beside it"),
        ({"studentVle": FILES["studentVle"] + "\nXYZ,2014B,1,7,soon,1"}, r"studentVle\.csv.*soon"),
        ({"studentInfo": FILES["studentInfo"] + "Merit"}, "'Merit' is not Pass"),
        ({"courses": FILES["courses"] + "\nXYZ,spring,30"}, "such as 2014B"),
        ({"courses": FILES["courses"] + "000000"}, "past the limit"),
    ],
)
def test_bad_input_is_named(tmp_path, replaced, message):
    with pytest.raises(InputError, match=message):
        stored(written(tmp_path / "oulad", **replaced))


def test_demographics_are_read_for_audits_only(tmp_path):
    folder = written(tmp_path / "oulad")
    assert read_demographics([folder]).iloc[0].tolist() == ["XYZ-2014B", "1", "F", "90-100%"]
    others = FILES["studentInfo"].replace(",F,90-100%", ",M,0-10%")
    assert stored(folder) == stored(written(tmp_path / "others", studentInfo=others))
