import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studylens.ingest.errors import InputError
from studylens.ingest.questionnaire import sheet_scores
from studylens.ingest.tables import DIMENSIONS
from support.downloads import reader, visits, write_log, write_table

ITEMS = [f"q{item}" for item in range(1, 56)]


@pytest.fixture
def read(tmp_path, tmp_path_factory):
    def with_log(rows, users=None):
        logs = [write_log(tmp_path / "log.csv", visits(users))] if users else []
        return reader(tmp_path_factory.mktemp("read"))(write_table(tmp_path / "answers.csv", rows), *logs)

    return with_log


def scores(found):
    rows = found.store.frame("answers").set_index("learner")[list(DIMENSIONS)]
    return {learner: own.dropna().tolist() for learner, own in rows.iterrows()}


@settings(max_examples=15)
@given(
    answers=st.text("ab", min_size=55, max_size=55),
    length=st.sampled_from([44, 55]),
    heading=st.sampled_from(["q{}", "Q{:02}", "{}", "{}. The wording", "Response {}"]),
    spelling=st.sampled_from([str, str.upper, "({}) a choice".format]),
)
def test_a_is_minus_one_and_b_plus_one_in_turn(read, answers, length, heading, spelling):
    expected = [0] * (length // 11)
    for item, answer in enumerate(answers[:length]):
        expected[item % 4 if item < 44 else 4] += 1 if answer == "b" else -1
    header = ["learner", *(heading.format(item + 1) for item in range(length))]
    found = read([header, [11, *map(spelling, answers[:length])]])
    assert scores(found) == {"11": expected}
    assert found.column("answers", "sheet") == {"11": answers[:length]}


def test_finished_scores_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for cells in [["ID", "ACT/REF", "Perception", "visual-verbal", "SEQ_GLO"], [11, -7, "9a", "3 B", "5 global"]]:
        book.active.append(cells)
    book.save(tmp_path / "scores.xlsx")
    assert scores(reader(tmp_path)(tmp_path / "scores.xlsx")) == {"11": [-7, -9, 3, 5]}


def test_all_answers_in_one_cell_and_blanks(read):
    assert scores(read([["id", "answers"], [11, "-bbb" * 3 + "abbb" * 7 + "a-bb"]])) == {"11": [10, 11, 11]}


def test_names_are_matched_and_the_latest_answer_counts(read):
    rows = [["2026-03-20 10:00", "chen, bo", *"a" * 44], ["2026-03-01 10:00", "Bo Chen", *"b" * 44]]
    found = read([["Timestamp", "Name", *ITEMS[:44]], *rows, ["", "Ana Ruiz", *"b" * 44]], users=[11, 12, 15])
    assert scores(found) == {"12": [-11] * 4}
    assert found.column("answers", "time") == {"12": 1774000800}
    assert "row 4 (Ana Ruiz) could not be matched" in found.notes


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["id", *ITEMS[:44]], [11, *"a" * 43, "c"]], "line 2: answer 44 is 'c'"),
        ([["id", *ITEMS[:43]], [11, *"a" * 43]], "43 columns of answers"),
        ([["id", *ITEMS[:6], *ITEMS[7:45]], [11, *"a" * 44]], "no column for question 7"),
        ([ITEMS[:44], "a" * 44], "no column learner"),
        ([["id", *DIMENSIONS], [11, 1, 3, 13, 5, 7]], "line 2: input is '13'"),
    ],
)
def test_a_bad_sheet_is_refused_with_the_cause(read, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(rows)


def test_a_dimension_is_scored_from_its_own_items_unless_too_many_are_blank():
    sheet = "-bab" + "abab" * 9 + "abaa"
    assert sheet_scores(sheet) == {"perception": 11, "input": -11, "understanding": 9}
    assert sheet_scores(sheet, most_blanks=2)["processing"] == -10
    assert sheet_scores(sheet + "bbbbbbbaaaa")["social"] == 3
