"""Grade sheets from other platforms, resits, and sheets that another program has saved again."""

import csv
import io

import pytest

from support.downloads import HEADER, row, visits
from support.reading import read, read_files, write

ANA, BO, EMILE = "11", "12", "13"


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


LOG = as_csv([HEADER, *reversed(visits())])
SHEETS = {
    "sakai": """Student ID,Name,Lab [20],* Lab,# Category: Labs (20%),# Points,# Calculated Course Grade,# Course Grade
ruiza,"Ruiz, Ana",15,well done,75,150,80,B
chenb,"Chen, Bo",5,,25,60,30,F
noele,"Noël, Émile",10,,50,120,60,D""",
    "sakai's course grade": """Student ID,Student Name,Lab [20],# Course Grade
ruiza,"Ruiz, Ana",15,B (80%)
chenb,"Chen, Bo",5,F (30%)
noele,"Noël, Émile",10,D- (60%)""",
    "blackboard": """Last Name,First Name,Username,Student ID,Last Access,Availability,\
Weighted Total [Total Pts: up to 0 Percentage] |1,"Total [Total Pts: up to 1,200 Percentage] |2",\
Lab [Total Pts: 20 Score] |3,Final [Total Pts: 10 Score] |4
Ruiz,Ana,ruiza,,2026-03-15 10:00:00,Yes,,80.00,15.00,1
Chen,Bo,chenb,,2026-03-15 10:00:00,Yes,,30.00,5.00,9
Noël,Émile,noele,,2026-03-15 10:00:00,Yes,,60.00,10.00,Needs Grading
Teacher_PreviewUser,Tess,tess_previewuser,,2026-03-15 10:00:00,Yes,,0,,""",
    "brightspace": """OrgDefinedId,Last Name,First Name,Lab Points Grade <Numeric MaxPoints:20 Weight:10>,\
Labs Subtotal Numerator,Labs Subtotal Denominator,Calculated Final Grade Numerator,Calculated Final Grade Denominator,\
Adjusted Final Grade Numerator,Adjusted Final Grade Denominator,End-of-Line Indicator
#901,Ruiz,Ana,15,15,20,160,200,,,#
#902,Chen,Bo,5,5,20,45,150,,,#
#903,Noël,Émile,10,10,20,90,200,60,100,#""",
    "canvas": """Student,ID,SIS Login ID,Section,Lab (501),Final (502),\
Labs Final Score,Current Score,Final Score,Final Grade
    Points Possible,,,,20.00,10.00,(read only),(read only),(read only),(read only)
"Ruiz, Ana",9011,u11,A,15,1,75,90,80,B
"Chen, Bo",9012,u12,A,5,9,25,90,30,F
"Noël, Émile",9013,u13,A,10,EX,50,90,60,D
"Student, Test",9999,abc,A,,,0,,0,F""",
}


def outcomes(reading, column="grade"):
    return reading.table("outcomes").set_index("learner")[column].to_dict()


@pytest.mark.parametrize("platform", SHEETS)
def test_a_platform_s_gradebook_gives_its_totals_and_each_mark_s_scale(tmp_path, platform):
    reading = read_files(tmp_path, {"log.csv": LOG, "grades.csv": SHEETS[platform]}, pass_mark=50)
    assert outcomes(reading) == {ANA: 80, BO: 30, EMILE: 60}
    assert set(outcomes(reading, "grade_max").values()) == {100}
    marks = reading.table("marks").query("object != 'item:Final'")
    assert marks[["object", "score"]].to_numpy().tolist() == [["item:Lab", score] for score in (0.75, 0.25, 0.5)]
    assert len(reading.table("enrolments")) == 3


@pytest.mark.parametrize(
    "files",
    [
        {"first.csv": "ID,Final\n11,80\n12,40\n13,45", "resit_june.csv": "ID,Final\n12,65\n13,20"},
        {"first.csv": "ID,Final\n11,80\n12,40\n13,45", "rattrapage.csv": "ID,Note\n12,65\n13,20"},
        {"grades.csv": "ID,Final,Resit\n11,80,\n12,40,65\n13,45,20"},
    ],
)
def test_the_better_of_a_final_grade_and_its_resit_counts(tmp_path, files):
    assert outcomes(read_files(tmp_path, {"log.csv": LOG, **files}, pass_mark=50)) == {ANA: 80, BO: 65, EMILE: 45}


@pytest.mark.parametrize("time", ["1773700000.0", '"1,773,700,000"', "1.7737000E+09", '"1773700000,00"'])
def test_the_time_of_a_download_may_have_become_a_float(tmp_path, time):
    sheet = f"First name,Last name,Assignment: Lab (Real),Last downloaded from this course\nAna,Ruiz,8,{time}"
    assert read_files(tmp_path, {"log.csv": LOG, "grades.csv": sheet}).table("marks")["time"].tolist() == [1773700000]


def test_a_gradebook_that_r_has_saved_again(tmp_path):
    sheet = '"","ï..First.name","Last.name","Assignment..Lab.1..Real.","Course.total..Real."\n"1","Ana","Ruiz",8,70'
    reading = read_files(tmp_path, {"log.csv": LOG, "grades.csv": sheet}, pass_mark=50)
    assert (outcomes(reading), reading.table("marks")["object"].tolist()) == ({ANA: 70}, ["item:Lab 1"])


def test_a_student_of_an_earlier_class_counts_again_once_they_come_back(tmp_path):
    earlier, settings = [row(-300 * 86_400, 14), *visits()], {"course.toml": "start = 2026-03-01"}
    first = read_files(tmp_path, {"log.csv": as_csv([HEADER, *earlier]), **settings})
    assert first.course().students["active"].tolist() == [True, True, True, False]
    folder = write(tmp_path, {"log.csv": as_csv([HEADER, *earlier, row(200_000, 14)]), **settings})
    assert read(tmp_path, folder, after=first).course().students["active"].all()


def test_canvas_has_overrides_and_a_test_student_in_any_language(tmp_path):
    sheet = f"""Student,ID,SIS Login ID,Lab (501),Current Score,Final Score,Override Score
    Points Possible,,,20.00,(read only),(read only),
"Ruiz, Ana",9011,u11,15,90,80,
"Chen, Bo",9012,u12,5,90,30,55
"Noël, Émile",9013,u13,10,90,60,
"Estudiante, de prueba",9999,{"5f" * 20},,,0,"""
    reading = read_files(tmp_path, {"log.csv": LOG, "grades.csv": sheet}, pass_mark=50)
    assert outcomes(reading) == {ANA: 80, BO: 55, EMILE: 60}


@pytest.mark.parametrize(
    ("later", "grades"),
    [("Bo Chen,65", {ANA: 80, BO: 65, EMILE: 40}), ("Bo Chen,65\nAna Ruiz,20", {EMILE: 40})],
)
def test_a_sheet_of_only_those_who_failed_is_a_resit_under_any_name(tmp_path, later, grades):
    sheets = {"june.csv": "Name,Final\nAna Ruiz,80\nBo Chen,30\nÉmile Noël,40", "august.csv": f"Name,Final\n{later}"}
    reading = read_files(tmp_path, {"log.csv": LOG, **sheets}, pass_mark=50)
    assert reading.table("outcomes").set_index("learner")["grade"].dropna().to_dict() == grades


@pytest.mark.parametrize("percentages", [False, True])
def test_the_run_says_when_the_best_mark_stands_in_for_the_maximum(tmp_path, percentages):
    rows = [["First name", "Last name", "Assignment: Lab (Real)", "Assignment: Lab (Percentage)"]]
    rows += [["Ana", "Ruiz", "15", "75 %"], ["Bo", "Chen", "5", "25 %"], ["Émile", "Noël", "10", "50 %"]]
    reading = read_files(tmp_path, {"log.csv": LOG, "grades.csv": as_csv(row[: 3 + percentages] for row in rows)})
    assert ("no maximum is known for 'Lab'" in reading.notes) != percentages


@pytest.mark.parametrize("heading", ["i_time", "Ã¯..Time"])
def test_a_byte_order_mark_that_r_has_worked_into_the_first_heading(tmp_path, heading):
    assert len(read_files(tmp_path, {"log.csv": LOG.replace("Time", heading, 1)}).events) == len(
        read_files(tmp_path, {"log.csv": LOG}).events
    )
