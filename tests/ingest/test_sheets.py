import csv
import gzip
import io
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studylens.ingest.errors import InputError
from studylens.ingest.files.plain_table import read_table

ROWS = [["name", "remark", "mark"], ["García, Ana", 'said "hi"; left', "12.5"], ["Zoë Müller", "two\nlines", "7"]]
CLEAN = pd.DataFrame(ROWS[1:], columns=ROWS[0]).astype({"mark": float})


@given(
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    above=st.sampled_from([[], [["Marks, autumn"]], [[], ["Marks", "", ""], ["", "", ""]]]),
    packed=st.booleans(),
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, separator, line_end, encoding, above, packed):
    text = io.StringIO()
    rows = [*above, ROWS[0], [], ROWS[1], ["", "", ""], ROWS[2]]
    csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=csv.QUOTE_ALL).writerows(rows)
    content = text.getvalue().encode(encoding)
    (tmp_path / "t").write_bytes(gzip.compress(content) if packed else content)
    pd.testing.assert_frame_equal(read_table(tmp_path / "t"), CLEAN)


def test_a_workbook_reads_as_its_csv_does(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("after an empty sheet")
    for cells in [["Marks"], [], ROWS[0], *([*cells[:2], float(cells[2])] for cells in ROWS[1:])]:
        sheet.append([None, *cells])
    book.save(tmp_path / "t.xlsx")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.xlsx"), CLEAN)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("a;b\n1;12,5\n2;1.234,5\n", [12.5, 1234.5]),
        ('a,b\n1,12.5\n2,"1,234"\n', [12.5, 1234]),
        ("a,b\n1,?\n2,3\n", [-1, 3]),
    ],
)
def test_numbers_follow_the_table_s_own_decimal_sign(tmp_path, text, numbers):
    (tmp_path / "t.csv").write_text(text)
    assert read_table(tmp_path / "t.csv")["b"].fillna(-1).tolist() == numbers


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,a\n1,2\n", "two columns called 'a'"),
        ("a,b\n1,2\n1,2\n3,4,5\n", "line 4: has 3 cells"),
        ('a,b\n1,"2\n3,4\n', "line 2: a quotation mark"),
        ("a;b\n1;1,234\n", "thousands or a decimal"),
    ],
)
def test_an_unusable_table_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "t.csv")


def test_a_stray_cell_in_the_far_corner_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "name", "x"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="cell XFD1000000 lies far"):
        read_table(tmp_path / "t.xlsx")


def test_a_damaged_workbook_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "<broken")
    with pytest.raises(InputError, match=r"t\.xlsx: cannot be read as a spreadsheet"):
        read_table(tmp_path / "t.xlsx")


def test_real_tables(test_data):
    marks = read_table(test_data / "grades/student-mat.csv")
    assert (marks.shape, (marks["G3"] >= 10).sum()) == ((395, 33), 265)
    assert read_table(test_data / "grades/student-por.csv").shape == (649, 33)
