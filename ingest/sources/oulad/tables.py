"""Recognising and parsing the seven tables of the Open University Learning Analytics Dataset."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from studylens.ingest.files.file import File

_COURSE = ("code_module", "code_presentation")
COLUMNS = {
    "courses": (*_COURSE, "module_presentation_length"),
    "studentInfo": (*_COURSE, "id_student", "final_result"),
    "studentRegistration": (*_COURSE, "id_student", "date_registration", "date_unregistration"),
    "vle": (*_COURSE, "id_site", "activity_type"),
    "assessments": (*_COURSE, "id_assessment", "assessment_type", "date", "weight"),
    "studentAssessment": ("id_assessment", "id_student", "date_submitted", "score"),
    "studentVle": (*_COURSE, "id_student", "id_site", "date", "sum_click"),
}
"""All that is read. Demographics are not among it."""
_WORDS = {*_COURSE, "final_result", "activity_type", "assessment_type"}
_MISSING = ["", "?", "NA", "NaN", "NULL"]
_HEADER_WITHIN = 10


@dataclass(frozen=True)
class Sheet:
    file: File
    table: str
    header: list[str]
    line: int
    separator: str

    @classmethod
    def of(cls, file: File) -> "Sheet | None":
        """The table that a file holds, going by its header."""
        for number, line in enumerate(
            re.split(r"\r\n?|\n", file.head_text, maxsplit=_HEADER_WITHIN)[:-1] or [file.head_text], 1
        ):
            if not re.search("code.module|id.assessment", line, re.IGNORECASE):
                continue
            separator = max(",;\t|", key=line.count)
            header = [
                re.sub(r"[ -]", "_", name.strip().lower()) for name in next(csv.reader([line], delimiter=separator))
            ]
            for table, columns in COLUMNS.items():
                if set(columns) <= set(header):
                    return cls(file, table, header, number, separator)
        return None

    def blocks(self, types: Mapping[str, pa.DataType]) -> Iterator[pa.RecordBatch]:
        try:
            with self.file.open() as stream:
                yield from pyarrow.csv.open_csv(
                    stream,
                    pyarrow.csv.ReadOptions(
                        column_names=self.header,
                        skip_rows=self.line,
                        encoding=self.file.encoding,
                        block_size=2**23,
                        use_threads=False,
                    ),
                    pyarrow.csv.ParseOptions(delimiter=self.separator, invalid_row_handler=_skip_if_blank),
                    pyarrow.csv.ConvertOptions(
                        column_types=types, include_columns=list(types), null_values=_MISSING, strings_can_be_null=True
                    ),
                )
        except (pa.ArrowInvalid, UnicodeError) as error:
            if "Empty CSV file" not in str(error):  # a header with no rows under it
                raise self.file.error(f"is not a usable OULAD table: {str(error).splitlines()[0][:200]}") from None

    def text(self, columns: tuple[str, ...]) -> pd.DataFrame:
        """These columns as text, without the empty rows."""
        schema = pa.schema(dict.fromkeys(columns, pa.string()))
        rows = pa.Table.from_batches(self.blocks(dict.fromkeys(columns, pa.string())), schema).to_pandas()
        rows = rows.apply(lambda cells: cells.str.strip()) if len(rows) else rows
        return rows.mask(rows.isin(_MISSING)).dropna(how="all")

    def frame(self, extra: tuple[str, ...] = ()) -> pd.DataFrame:
        """A small table, with numbers as numbers and the course's id in `course`."""
        rows = self.text(COLUMNS[self.table] + tuple(name for name in extra if name in self.header))
        for name in set(COLUMNS[self.table]) - _WORDS:
            try:
                rows[name] = rows[name].str.replace(",", ".").astype("float64[pyarrow]").astype(float)
            except ValueError as error:
                raise self.file.error(f"column {name} holds something other than a number: {error}") from None
        if "code_module" in rows:
            rows["course"] = (rows["code_module"] + "-" + rows["code_presentation"]).str.upper()
        return rows


def _skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
    return "error" if row.text.strip() else "skip"


def click_blocks(sheet: Sheet) -> Iterator[pa.RecordBatch]:
    word = pa.dictionary(pa.int32(), pa.string())
    return sheet.blocks({name: word if name in _WORDS else pa.float64() for name in COLUMNS["studentVle"]})
