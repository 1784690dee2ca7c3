"""Grade sheets, lists of participants and course.toml, beside a small log."""

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studylens.ingest.errors import InputError
from support.downloads import reader, row, visits, write_log, write_table

FIRST = 1773478807
"""START in Unix time."""
GRADEBOOK = [
    *("First name", "Last name", "ID number", "Email address", "Assignment: Essay (Real)", "Quiz: Exam (Real)"),
    *("Course total (Real)", "Last downloaded from this course"),
]


@pytest.fixture
def read(tmp_path, tmp_path_factory):
    """Reads a log of students 11, 12 and 13 and their teacher, and the sheets given."""
    marking = [row(20_000, 11, "submit"), row(30_000, 3, "mark", other=11)]
    write_log(tmp_path / "log.csv", [*visits()[:9], *marking, *visits()[9:]])

    def with_sheets(*sheets, toml=None, **options):
        for place, sheet in enumerate(sheets):
            (tmp_path / f"sheet{place}.csv").write_text(sheet) if isinstance(sheet, str) else write_table(
                tmp_path / f"sheet{place}.csv", sheet
            )
        if toml:
            (tmp_path / "course.toml").write_text(toml)
        return reader(tmp_path_factory.mktemp("read"))(tmp_path, **options)

    return with_sheets


@pytest.mark.parametrize(
    "sheet",
    [
        "ID,note\n11,12.5\n12,9\n13,ABS\n",
        "Marks, spring\n\nNom;Prénom;Note /20\nRUIZ;Ana;12,5\nCHEN;Bo;9\nNOEL;Emile;-\nMoyenne;;10,75\n",
        'Student,Quiz,Final grade\n"Ruiz, Ana",3,12.5/20\nbo chen,4,9/20\nÉmile Noël,5,\n',
        "No,ID,Name,Mark\n1,12,Ana Ruiz,12.5\n2,13,Bo Chen,9\n3,11,Émile Noël,\n",
        "Nombre,Apellido(s),Número de ID,Total del curso (Real)\nAna,Ruiz,12,12.5\nBo,Chen,11,9\nÉmile,Noël,,-\n",
    ],
)
def test_sheets_as_teachers_keep_them(read, sheet):
    found = read(sheet, pass_mark=10)
    assert found.column("outcomes", "grade") == {"11": 12.5, "12": 9}
    assert found.column("outcomes", "passed") == {"11": 1, "12": 0}
    assert found.course().active == ["11", "12", "13"]


@settings(max_examples=10)
@given(
    grades=st.lists(st.integers(0, 200), min_size=3, max_size=3), comma=st.booleans(), order=st.permutations(range(3))
)
def test_each_student_gets_their_own_grade(read, grades, comma, order):
    cells = [str(grade / 10).replace(".", "," if comma else ".") for grade in grades]
    found = read([["User ID", "Grade"], *([11 + place, cells[place]] for place in order)], pass_mark=grades[0] / 10)
    assert found.column("outcomes", "grade") == {str(11 + place): grade / 10 for place, grade in enumerate(grades)}


def test_the_list_of_participants_ties_addresses_to_names(read):
    by_address = "Email,Final\nANA@example.org,60\nbo@example.org,20\n"
    with pytest.raises(InputError, match="list of participants"):
        read(by_address)
    people = [["First name", "Last name", "Email address", "Groups"], ["Tess", "Teacher", "t@example.org", ""]]
    people += [["Ana", "Ruiz", "ana@example.org", "A, B"], ["Bo", "Chen", "bo@example.org", "B"]]
    found = read(by_address, [*people, ["Émile", "Noël", "e@example.org", ""]], pass_mark=50)
    assert found.column("outcomes", "passed") == {"11": 1, "12": 0}
    assert list(found.course().students["groups"]["11"]) == ["A", "B"]


def test_a_workbook_with_a_sheet_for_each_group(read, tmp_path):
    book = openpyxl.Workbook()
    for name, cells in {"A": [11, 14.5], "B": [12, 3]}.items():
        sheet = book.create_sheet(name)
        sheet.append(["id", "Overall"])
        sheet.append(cells)
    book.save(tmp_path / "marks.xlsx")
    assert read(pass_mark=10).column("outcomes", "passed") == {"11": 1, "12": 0}


def test_rows_that_cannot_be_matched_are_named_and_never_guessed(read):
    found = read("Name,Grade\nAna Ruiz,15\nAna Ruiz,4\nBo Chen,12\nEmil Noel,13\nTess Teacher,20\n", pass_mark=10)
    assert found.column("outcomes", "grade") == {"12": 12}
    assert "rows 2 (Ana Ruiz), 3 (Ana Ruiz) could not be matched" in found.notes
    assert "row 5 (Emil Noel) could not be matched" in found.notes
    assert found.course().active == ["11", "12", "13"]


def test_a_user_id_tells_namesakes_apart(read):
    found = read("User ID,Name,Grade\n15,Ana Ruiz,4\n11,Ana Ruiz,15\n12,Bo Chen,12\n13,Émile Noël,1\n")
    assert found.column("outcomes", "grade") == {"11": 15, "12": 12, "13": 1, "15": 4}


def test_namesakes_whom_the_log_cannot_tell_apart_are_not_judged_as_one(read, tmp_path):
    write_log(tmp_path / "log.csv", visits([11, 12, 15]), without=["Description"])
    found = read("Name,Email,Grade\nAna Ruiz,a@example.org,15\nAna Ruiz,r@example.org,4\nBo Chen,b@example.org,12\n")
    assert found.course().active == ["Bo Chen"]


def test_a_student_who_never_came_is_one_person_before_and_after_coming(read, tmp_path):
    before = read("Name,Grade\nAna Ruiz,15\nBo Chen,12\nDana Okoye,0\n")
    assert before.course().active == ["11", "12", "13", "Dana Okoye"]
    write_log(tmp_path / "later.csv", [row(400_000, 14), row(500_000, 14)])
    assert read(after=before).course().active == ["11", "12", "13", "14"]


def test_the_missing_option_is_named(read):
    unclear = "id,Part A,Part B\n11,5,15\n12,16,4\n"
    assert "--grade-column" in read(unclear).notes
    with pytest.raises(InputError, match=r"--grade-column; there is 'Part A', 'Part B'"):
        read(unclear, pass_mark=10)
    with pytest.raises(InputError, match="no column 'Part C'"):
        read(unclear, grade_column="Part C")
    found = read(unclear, grade_column="part b")
    assert ("--pass-mark is needed" in found.notes, found.column("outcomes", "passed")) == (True, {})
    assert read(unclear, grade_column="part b", pass_mark=10).column("outcomes", "passed") == {"11": 1, "12": 0}


def test_a_pass_mark_on_another_scale_fails_nobody(read):
    assert read("id,grade\n11,18\n12,9\n", pass_mark=50).column("outcomes", "passed") == {}
    with pytest.raises(InputError, match="out of 20"):
        read("id,grade (out of 20)\n11,18\n12,9\n", pass_mark=50)


def test_a_changed_grade_never_keeps_the_old_verdict(read):
    first = read("id,grade\n11,18\n12,9\n", pass_mark=10)
    assert read(after=first).column("outcomes", "passed") == {"11": 1, "12": 0}
    with pytest.raises(InputError, match="--pass-mark is needed again"):
        read("id,grade\n11,18\n12,14\n", after=first)
    assert read(after=first, pass_mark=10).column("outcomes", "passed") == {"11": 1, "12": 1}


def test_verdicts_need_no_pass_mark(read):
    assert read("id,Result\n11,Pass\n12,FAIL\n").column("outcomes", "passed") == {"11": 1, "12": 0}


def gradebook(exam, downloaded):
    rows = [["Ana", "Ruiz", "", "a@example.org", 16, exam, 70], ["Bo", "Chen", "", "b@example.org", 8, exam, 30]]
    return [GRADEBOOK, *([*cells, downloaded] for cells in rows)]


def test_marks_count_from_when_they_were_given_and_else_from_the_download(read):
    found = read(gradebook(40, FIRST + 900_000), pass_mark=50)

    def known(seconds):
        return sorted(found.course(as_of=FIRST + seconds).marks[["object", "learner", "score"]].itertuples(False, None))

    assert known(29_999) == []
    assert known(899_999) == [("73", "11", 1)]
    assert known(900_000)[1:] == [("73", "12", 0.5), ("item:Exam", "11", 1), ("item:Exam", "12", 1)]
    assert found.course(as_of=FIRST + 50_000).outcomes["passed"].isna().all()


def test_a_gradebook_knows_who_is_enrolled_and_which_quiz_is_for_practice(read):
    course = read(gradebook(40, FIRST + 900_000)).course()
    assert course.active == ["11", "12"]
    assert course.objects["kinds"]["72"] == {"selfass"}


def test_the_total_of_a_running_course_is_no_outcome(read):
    assert read(gradebook("-", FIRST + 100_000), pass_mark=50).course().outcomes["passed"].isna().all()


def test_each_sheet_finds_its_own_course(read, tmp_path):
    write_log(tmp_path / "other.csv", visits([13, 14], course=8))
    found = read("Name,Grade\nAna Ruiz,1\nÉmile Noël,2\nBo Chen,3\n", "Name,Grade\nDana Okoye,4\nÉmile Noël,5\n")
    grades = found.store.frame("outcomes").query("learner == '13'")
    assert grades.set_index("course")["grade"].to_dict() == {"7": 2, "8": 5}


def test_a_stray_table_is_skipped_but_a_stranger_s_grades_are_an_error(read):
    assert "sheet0.csv: skipped" in read("name,seats\nRoom 1,40\n").notes
    with pytest.raises(InputError, match="too few of its rows match"):
        read("name,grade\nSomeone Else,40\n")


@pytest.mark.parametrize(
    "weblog",
    [
        "user_id,when,score,event\n" + "11,2026-03-14 09:00:00,3,open\n12,2026-03-14 09:01:00,,play\n" * 2,
        "student,ts,what\n" + "11,1773478807,open\n" * 3,
        "user,time,url\n11,14/03/2026 9:00,/home\n",
    ],
)
def test_a_platform_s_log_is_no_grade_sheet_and_asks_for_its_mapping(read, tmp_path, weblog):
    found = read(weblog)
    assert (len(found.batch.tallies), "mapping.toml" in found.notes) == (1, True)
    with pytest.raises(InputError, match=r"sheet0\.csv: looks like a platform's log; a mapping\.toml"):
        reader(tmp_path)(tmp_path / "sheet0.csv")


def test_a_sheet_that_does_not_say_who_is_skipped_with_the_cause(read):
    assert "sheet0.csv (has no column Name, User ID or Email" in read("Seat,Grade\n1,15\n2,4\n").notes


def test_students_who_never_came_get_one_note_in_all(read):
    found = read("Name,Grade\nAna Ruiz,1\nDana Okoye,0\n", "Name,Grade\nBo Chen,1\nKim Park,0\n")
    [note] = [note for note in found.batch.notes if "never came" in note]
    assert "row 3 (Dana Okoye)" in note
    assert "likewise 1 in 1 more" in note


def test_a_sheet_may_say_when_each_grade_was_given(read):
    found = read("id,Marked,Grade\n11,2026-03-15 09:00,15\n12,2026-03-15 09:05,4\n")
    assert found.column("outcomes", "grade") == {"11": 15, "12": 4}


COURSE = """
id = "STAT-26"
name = "Statistics"
start = 2026-03-09
end = "2026-03-15"
timezone = "Europe/Madrid"
pass_mark = 10
staff = ["emile noel"]

[[activity]]
title = "essay"
topic = "Writing"
deadline = 2026-03-20
weight = 2
max = 20
marked = 2026-03-15T08:00:00

[[activity]]
id = 71
kinds = ["Examples"]
topic = 0

[[activity]]
id = 72

[[activity]]
id = 99
title = "Unopened"
module = "page"
"""


def test_course_toml(read):
    found = read("id,Essay,Final\n11,5,15\n12,,4\n", toml=COURSE, pass_mark=3)
    course = found.course("STAT-26", as_of=FIRST + 900_000)
    assert (course.info["name"], course.info["start"], course.info["end"]) == ("Statistics", 1773010800, 1773615599)
    assert course.events["time"].iloc[0] == FIRST + 11 * 600 - 3600
    assert course.outcomes["passed"].to_dict() == {"11": 1, "12": 0}
    assert list(course.objects.index) == ["73", "71", "72", "99"]
    assert course.objects.loc["73", ["section", "section_title", "due", "weight"]].tolist() == [
        1,
        "Writing",
        1774047599,
        2,
    ]
    assert course.objects["kinds"]["71"] == {"example"}
    assert course.marks[["time", "score"]].values.tolist() == [[1773558000, 0.25]]


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("passmark = 4", "passmark: there is no such key"),
        ('start = "14/03/2026"', "not a date such as"),
        ("start = 2026-03-01\nend = 2026-02-01", "end comes before start"),
        ('timezone = "Madrid"', "not a time zone"),
        ('[[activity]]\nid = 1\nkinds = ["movie"]', "activity 1 kinds: 'movie' is none of"),
        ("[[activity]]\nweight = 1", "needs an id or a title"),
    ],
)
def test_a_mistake_in_course_toml_is_named(read, toml, cause):
    with pytest.raises(InputError, match=rf"course\.toml: .*{cause}"):
        read(toml=toml)


def test_headings_and_footnotes_are_not_students(read):
    found = read("Student,Grade\nGroup A,\n11.0,15\nGroup B,\n12,4\nClass average,9.5\nPrinted on 3/06/2026,\n")
    assert found.course().active == ["11", "12", "13"]
    assert found.column("outcomes", "grade") == {"11": 15, "12": 4}


def test_a_quiz_does_not_stand_in_for_a_final_grade_that_is_still_empty(read):
    found = read("id,Quiz 1,Final\n11,4,\n12,15,\n", pass_mark=10)
    assert (found.column("outcomes", "passed"), "'Final' holds no numbers" in found.notes) == ({}, True)


def test_a_total_from_mid_course_is_not_final_when_the_log_reaches_the_end(read, tmp_path):
    write_log(tmp_path / "later.csv", [row(9_000_000, 11), row(9_100_000, 12)])
    found = read(gradebook(40, FIRST + 100_000), toml="end = 2026-06-01", pass_mark=50)
    assert (found.column("outcomes", "passed"), "export it again" in found.notes) == ({}, True)


def test_a_column_of_roles_names_the_staff(read):
    found = read("Name,Role\nAna Ruiz,Student\nBo Chen,Non-editing teacher\nÉmile Noël,\n")
    assert found.course().active == ["11", "13"]
