"""What the columns of a grade sheet or a list of participants hold."""

import re
import unicodedata
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import islice

from studylens.ingest.course.resits import RESIT_WORDS
from studylens.ingest.files.file import File
from studylens.ingest.files.reader import Folder
from studylens.ingest.files.sheets import Row, Table, plain
from studylens.ingest.sources.grades.matching import Keys, own_keys
from studylens.ingest.sources.grades.platforms import NO_MARKS, points_possible, read_heading, with_final_percentage
from studylens.ingest.sources.moodle.terms import module_named, words

MOST_ROWS = 500_000
_DECIMAL = r"\d+(?:[.,]\d+)?"
_GROUPED = r"\d{1,3}(?:,\d{3})+\.\d+|\d{1,3}(?:\.\d{3})+,\d+"
_MARK = re.compile(rf"'?([+-]?(?:{_GROUPED}|{_DECIMAL}(?:[eE][+-]0\d)?|[.,]\d+))(%|/({_DECIMAL}))?")
_OUT_OF = re.compile(
    rf"[(\[]?\s*(?:\b(?:out of|max\.?|maximum|sur|sobre|von|su|dari)|(?<!\d)/)\s*:?\s*({_DECIMAL})\s*[)\]]?$"
    rf"|[(\[]\s*(?:0\s*[-–]\s*({_DECIMAL})|({_DECIMAL})\s*(?:points?|pts|marks|puntos|punkte))\s*[)\]]$",
    re.IGNORECASE,
)
_BRACKET = re.compile(r"\s*\(([^()]*)\)$")
_AS_R_SAVES_IT = re.compile(r"(?:(\w+)\.\.)?(\S+?)\.\.(\w+)\.")
"""R puts a dot for each space and sign, as in `Quiz..Week.1..Real.`."""
_AFTER_A_LETTER = re.compile(r"^[A-Za-z]{1,2}[+-]?\((.*?%)\)(?:\[.*\])?$")
_NARROW = str.maketrans("（）：％", "():%")
_FINAL = re.compile(
    "final|overall|(?:final|overall|course|module)(?:grade|mark|score|result|total)"
    "|(?:nota|note|calificacion|voto|media|moyenne)(?:finale?|generale)"
    "|endnote|gesamtnote|abschlussnote|总评|总成绩|总评成绩"
)
_GRADE = re.compile(
    "total(?:marks?|score|points)?|grades?|marks?|score|result|notes?|notas?|calificacion|moyenne|voto|punkte|gesamt"
    "|totale|resultado|resultat|ergebnis|nilai|总分|分数|passed|outcome"
)
_TOTAL = re.compile(r"\b(?:total|totale|subtotal|gesamt|summe|sum|average|overall)\b|总分", re.IGNORECASE)
_NOT_A_MARK = re.compile("no|nr|n|num|number|numero|row|unnamed\\d*|year|age|class|section|semester|phone")
VERDICTS = {
    **dict.fromkeys(
        [
            "pass",
            "passed",
            "yes",
            "true",
            "apto",
            "aprobado",
            "aprovado",
            "admis",
            "valide",
            "bestanden",
            "superato",
            "lulus",
            "及格",
        ],
        1.0,
    ),
    **dict.fromkeys(
        [
            "fail",
            "failed",
            "no",
            "false",
            "noapto",
            "suspenso",
            "reprobado",
            "reprovado",
            "ajourne",
            "nichtbestanden",
            "nonsuperato",
            "tidaklulus",
            "不及格",
        ],
        0.0,
    ),
}


class Finality(IntEnum):
    """How surely a heading names the course's final grade."""

    NOT = 0
    A_GRADE = 1
    FINAL = 2
    COURSE_TOTAL = 3


def finality_of(title: str) -> Finality:
    term = plain(title)
    if term in words("course_total"):
        return Finality.COURSE_TOTAL
    if term in words("final_grade") or _FINAL.fullmatch(term):
        return Finality.FINAL
    return Finality.A_GRADE if term in words("grade") or _GRADE.fullmatch(term) else Finality.NOT


def states_a_grade(heading: str) -> bool:
    return read_heading(heading, None, None) not in (None, NO_MARKS)


@lru_cache(2**14)
def mark_in(cell: str) -> tuple[float, float | None] | None:
    """The number, and the maximum if the cell has one, as in `12,5`, `85 %`, `14/20` or `B+ (87%)`."""
    text = "".join(unicodedata.normalize("NFKC", cell).replace("−", "-").split())
    found = _MARK.fullmatch(_AFTER_A_LETTER.sub(r"\1", text) if "(" in text else text)
    if not found:
        return None
    return _number(found[1]), 100 if found[2] == "%" else _number(found[3]) if found[3] else None


def _unix_time(cell: str) -> int | None:
    """As a spreadsheet may show one: `1709546520.0`, `1,709,546,520` or `1.70954652E+09`, but not `1.71E+09`."""
    digits = re.sub(r"[\s.,'’](?=\d{3}(?!\d))", "", re.sub(r"[.,](?:\d\d?|0{4,})$", "", cell))
    if re.fullmatch(r"\d[.,]\d{5,}e\+?0?9", cell, re.IGNORECASE):
        return round(float(cell.replace(",", ".")))
    return int(digits) if re.fullmatch(r"\d{9,10}", digits) else None


def _number(text: str) -> float:
    """The last separator is the decimal one: grades do not run into the thousands without also having decimals."""
    return float(re.sub(r"[.,](?=.*[.,])", "", text).replace(",", "."))


@dataclass
class Column:
    place: int
    heading: str
    title: str
    module: str | None
    maximum: float | None
    from_gradebook: bool
    has_numbers: bool
    has_verdicts: bool
    is_final: bool | None = None
    """Where its platform's form of heading tells."""
    is_calculated: bool = False

    @property
    def is_resit(self) -> bool:
        """Of the course as a whole."""
        rest, found = RESIT_WORDS.subn("", self.title)
        return bool(found) and not self.from_gradebook and (plain(rest) in ("", "exam") or bool(finality_of(rest)))

    @property
    def finality(self) -> Finality:
        if self.is_final is not None:
            return Finality.COURSE_TOTAL if self.is_final else Finality.NOT
        found = Finality.NOT if self.module else finality_of(self.title)
        return Finality.NOT if self.from_gradebook and found < Finality.COURSE_TOTAL else found

    @property
    def is_usable(self) -> bool:
        return self.has_numbers or self.has_verdicts or self.from_gradebook

    @property
    def is_total(self) -> bool:
        return not self.module and bool(
            self.is_calculated or self.finality > Finality.A_GRADE or _TOTAL.search(self.title)
        )


@dataclass(eq=False)
class Sheet:
    file: File
    folder: Folder
    name: str
    header: list[str]
    rows: list[Row]

    @classmethod
    def read(cls, table: Table, folder: Folder) -> "Sheet":
        rows = list(islice(table.rows, MOST_ROWS + 1))
        if len(rows) > MOST_ROWS:
            raise table.file.error(f"has more than the limit of {MOST_ROWS:,} rows for a sheet of people")
        return cls(table.file, folder, table.name, *with_final_percentage(table.header, rows))

    @cached_property
    def keys(self) -> Keys:
        return Keys.find(self.header, own_keys(self.folder))

    def place_of(self, *keys: str) -> int | None:
        return next((place for place, heading in enumerate(self.header) if plain(heading) in words(*keys)), None)

    @cached_property
    def columns(self) -> list[Column]:
        """Those that may hold marks."""
        other = words("groups", "roles", "institution", "downloaded", "suspended")
        found = (
            self._column(place, heading)
            for place, heading in enumerate(self.header)
            if place not in self.keys
            and plain(heading) not in other
            and not _NOT_A_MARK.fullmatch(plain(heading) or "n")
        )
        return [column for column in found if column]

    @property
    def is_resit(self) -> bool:
        """By the name of its file, or of its sheet in a workbook."""
        return bool(RESIT_WORDS.search(self.name.removeprefix(self.folder.name).replace("_", " ")))

    @property
    def is_gradebook(self) -> bool:
        return any(column.from_gradebook for column in self.columns)

    @property
    def is_participants(self) -> bool:
        """Moodle's own list, as opposed to a teacher's."""
        moodles = all(self.place_of(key) is not None for key in ("first_name", "last_name", "groups"))
        return moodles and not self.has_marks

    @property
    def has_marks(self) -> bool:
        return any(column.is_usable or column.finality for column in self.columns)

    @cached_property
    def downloaded(self) -> int | None:
        place = self.place_of("downloaded")
        cells = [] if place is None else [cells[place] for _, cells in self.rows]
        return max(filter(None, map(_unix_time, set(cells))), default=None)

    def _column(self, place: int, heading: str) -> Column | None:
        heading = heading.translate(_NARROW)
        if (dotted := _AS_R_SAVES_IT.fullmatch(heading[:500])) and plain(dotted[3]) in words(
            "real", "percentage", "letter"
        ):
            heading = f"{dotted[1]}: " * bool(dotted[1]) + f"{dotted[2].replace('.', ' ')} ({dotted[3]})"
        title, maximum, shown_as = heading, None, ""
        possible = points_possible(self.rows)
        cells = [cells[place] for _, cells in self.rows if cells is not possible]
        marks = [mark for cell in cells if (mark := mark_in(cell))]
        stated = read_heading(
            heading, possible[place] if possible else None, max((mark for mark, _ in marks), default=None)
        )
        if stated is NO_MARKS:
            return None
        if stated:
            title, maximum = stated.title, stated.maximum
        elif (bracket := _BRACKET.search(heading)) and plain(bracket[1]) in words("real", "percentage", "letter"):
            title, shown_as = heading[: bracket.start()], plain(bracket[1])
            if shown_as not in words("real", "percentage"):
                return None
        elif out_of := _OUT_OF.search(heading[-100:]):
            title, maximum = heading.removesuffix(out_of[0]).strip(), _number(out_of[out_of.lastindex or 0])
        kind, colon, rest = title.partition(":")
        module = module_named(kind) if colon and not stated else None
        maxima = {most for _, most in marks}
        if shown_as in words("percentage") or re.search(r"(?<!\d)(?<!\d )%\)?$", heading):
            maximum = 100
        return Column(
            place,
            heading,
            title=rest.strip() if module or (colon and shown_as and plain(rest)) else title,
            module=module,
            maximum=maximum or (maxima.pop() if len(maxima) == 1 else None),
            from_gradebook=bool(shown_as),
            is_final=stated.is_final if stated else None,
            is_calculated=stated.is_total if stated else False,
            # Words such as ABS or NP stand for no mark, but a column of many different ones is text.
            has_numbers=bool(marks) and len({cell for cell in cells if not mark_in(cell)}) <= max(6, len(marks) / 4),
            has_verdicts=not marks and sum(plain(cell) in VERDICTS for cell in cells) > len(cells) / 2,
        )
