"""Which learner each row of a sheet is about, be it keyed by id, e-mail address or name."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from studylens.ingest.files.directory import People, name_parts, person_name, tidy_code
from studylens.ingest.files.reader import Folder
from studylens.ingest.files.sheets import Row, plain
from studylens.ingest.sources.grades.platforms import canvas_test_student, is_stand_in
from studylens.ingest.sources.moodle.terms import words

_WHO = (
    "student|learner|user|pupil|participant|candidate|alumn[oa]|estudiante|usuario|etudiante?|eleve|utilisateur"
    "|alun[oa]|estudante|schuler|studierender?|teilnehmer(?:in)?|studente|utente|siswa|mahasiswa|peserta|学生|用户|moodle"
)
_NUMBER = "id|number|no|nr|num|numero|code|codigo"
_CODE = re.compile(
    rf"(?:moodle|anon|anonymous)?(?:{_WHO})(?:{_NUMBER})?|(?:{_NUMBER}|n)(?:de|del|do|d)?(?:{_WHO})|id|uid|login"
    "|identifiant|identifier|identificador|pseudonym|matricul[ae]|matricola|matrikelnummer|dni|nia|nim|nisn?|codigo|code"
    "|sis(?:user|login)id|(?:student)?displayid|orgdefinedid|eid"
)
_EMAIL = re.compile(
    rf"(?:{_WHO}|adresse|direccionde)?(?:e?mail|correo(?:electronico)?|courriel|邮箱)(?:address|adresse)?"
)
_FULL_NAME = re.compile(
    rf"(?:{_WHO})?s?(?:full)?name|(?:nombre|nome|nom|nama)(?:del?|do|da)?(?:{_WHO})?|姓名"
    "|apellidosy?nombre|nombrey?apellidos|nom(?:et)?prenom|prenom(?:et)?nom|cognomee?nome|nomee?cognome"
    "|(?:last|sur)namefirstname|firstname(?:last|sur)name"
)
_FIRST_NAME = {"givenname", "forename", "first"}
_LAST_NAME = {"familyname", "last", "apellido", "apelido", "sobrenome"}
_SUMMARIES = {
    *[
        "average",
        "overallaverage",
        "classaverage",
        "mean",
        "median",
        "total",
        "max",
        "maximum",
        "min",
        "minimum",
        "pointspossible",
        "weight",
    ],
    *["media", "promedio", "moyenne", "mediane", "durchschnitt", "mittelwert", "ratarata", "平均", "平均分"],
}
_ROWS_LISTED = 10


@dataclass(frozen=True)
class Keys:
    """The places of the columns that say who a row is about."""

    name: tuple[int, ...]
    """Those that together make up the name."""
    codes: tuple[int, ...]
    """Each may hold user ids, e-mail addresses, user names or names."""
    id_numbers: tuple[int, ...]
    """Moodle's "ID number" is the institution's own, and any likeness to a user id is chance."""

    @classmethod
    def find(cls, header: Sequence[str], own: Collection[str] = ()) -> "Keys":
        """`own` are further headings of ids, in plain form."""
        headings = list(map(plain, header))

        def places(terms: Iterable[str], pattern: re.Pattern[str] | None = None) -> list[int]:
            return [n for n, term in enumerate(headings) if term in terms or (pattern and pattern.fullmatch(term))]

        first, last = places(words("first_name") | _FIRST_NAME), places(words("last_name") | _LAST_NAME)
        logins = places(words("username") - words("person"))
        whole = [n for n in places(words("full_name", "user"), _FULL_NAME) if n not in first + last + logins]
        # "Nom" is a last name in French and a first name in Catalan; "Name" and "Nombre" may be either or the whole.
        given = [n for n in first if n not in last] or first or whole
        name = [*given[:1], *[n for n in last + (whole if first else []) if n not in given[:1]][:1]]
        if not name and {"student", "id"} <= set(headings):  # as Canvas has them
            name = [headings.index("student")]
        id_numbers = places(words("id_number"))
        codes = dict.fromkeys(places(own) + places((), _CODE) + places(words("email"), _EMAIL) + logins + id_numbers)
        return cls(tuple(name), tuple(n for n in codes if n not in name), tuple(id_numbers))

    def __bool__(self) -> bool:
        return bool(self.name or self.codes)

    def __contains__(self, place: int) -> bool:
        return place in self.name or place in self.codes


def own_keys(folder: Folder) -> frozenset[str]:
    """The headings under which the nearest mapping.toml finds its log's learners. A sheet may use them too."""
    for around in folder.lineage():
        if file := next((file for path, file in around.below.items() if path.lower() == "mapping.toml"), None):
            value: Any = file.toml()
            for key in ("fields", "learner"):
                value = (
                    {plain(name): inner for name, inner in value.items()}.get(key) if isinstance(value, dict) else None
                )
            return frozenset(plain(str(name)) for name in (value if isinstance(value, list) else [value]) if name)
    return frozenset()


@dataclass
class Match:
    line: int
    cells: list[str]
    name: str
    codes: list[str]
    learners: set[str] = field(default_factory=set)
    own_id: str = ""
    """What the row has in a column that has proved to hold user ids."""
    problem: str = ""

    @property
    def label(self) -> str:
        return self.name or next(iter(self.codes), "")

    @property
    def learner(self) -> str | None:
        return min(self.learners) if len(self.learners) == 1 and not self.problem else None


NAMESAKES = "several people have this name"
NOBODY = "about nobody"
MISSPELT = "the name is only like one in the log"


def match_rows(keys: Keys, rows: Sequence[Row], people: People) -> list[Match]:
    """A row that fits nobody has neither `learners` nor a `problem`."""
    matches = []
    for line, cells in rows:
        cells = [tidy_code(cell) if place in keys else cell for place, cell in enumerate(cells)]
        name = person_name(" ".join(cells[place] for place in keys.name))
        codes = [cells[place] for place in keys.codes if cells[place] not in ("", "-")]
        matches.append(Match(line, cells, name, codes, people.with_name(name) or people.with_alias(name)))
    by_name = [match.learners for match in matches]
    for place in reversed(keys.codes):
        cells = [match.cells[place] for match in matches]
        may_be_ids = place not in keys.id_numbers or not any(by_name)
        by_id = [people.with_id(cell) for cell in cells]
        holds_ids = may_be_ids and _agree(by_id, by_name)
        for match, cell, with_id in zip(matches, cells, by_id, strict=True):
            known = (with_id if holds_ids else set()) or (
                people.with_alias(cell) if _is_telling(cell, place, keys) else set()
            )
            if holds_ids and cell not in ("", "-"):
                match.own_id = cell
                if not known and not any(people.names.get(other) == other for other in match.learners):
                    match.learners = set()  # a namesake of someone in the log
            match.learners = known or match.learners or (set() if keys.name else people.with_name(person_name(cell)))
    test_student = canvas_test_student(rows)
    for match in matches:
        stands_in = match.line == test_student or is_stand_in(match.label)
        if not match.label or (not match.learners and (stands_in or _is_remark(match))):
            match.problem = NOBODY
        elif len(match.learners) > 1:
            match.problem = NAMESAKES
    _mark_misspelt(matches, people)
    return matches


def _is_remark(match: Match) -> bool:
    """An average, a group's heading or a footnote."""
    label = match.label.split()
    is_prose = len(label) > 6 or ":" in match.label or plain(label[0]) in words("groups") | _SUMMARIES
    stands_alone = sum(map(bool, match.cells)) == 1
    is_dated = bool(re.search(r"\d[/.-]\d\d?[/.-]\d|\s\d{4}$", match.label))
    return plain(match.label) in _SUMMARIES | {""} or (stands_alone and (is_prose or is_dated))


def _is_telling(cell: str, place: int, keys: Keys) -> bool:
    """A short number beside a name may be no more than the row's place in this sheet."""
    return not (keys.name and cell.isdecimal() and len(cell) < 4) or place in keys.id_numbers


def _agree(by_id: list[set[str]], by_name: list[set[str]]) -> bool:
    """Student numbers and row numbers can coincide with user ids; the names show whether they only coincide."""
    votes = Counter(bool(ids & names) for ids, names in zip(by_id, by_name, strict=True) if ids and names)
    return votes[True] > 4 * votes[False] if any(by_name) else any(by_id)


def _mark_misspelt(matches: list[Match], people: People) -> None:
    """Taking such a row for a new student would put someone who is doing well at the top of the list."""
    taken = {learner for match in matches for learner in match.learners}
    free = [name_parts(name) for learner, name in people.names.items() if name and learner not in taken]
    strangers = [match for match in matches if not (match.learners or match.problem or match.own_id)]
    if len(strangers) * len(free) > 250_000:
        return
    for match in strangers:
        parts = name_parts(match.label)
        if parts and not re.search(r"\d", parts):
            own = set(parts.split())
            shorter = any(
                len(own & other) > 1 and (own <= other or other <= own)
                for other in (set(name.split()) for name in free)
            )
            if shorter or get_close_matches(parts, free, 1, 0.88):
                match.problem = MISSPELT


def listed(matches: Sequence[Match]) -> str:
    rows = ", ".join(f"{match.line} ({match.label[:60]})" for match in matches[:_ROWS_LISTED])
    more = f" and {len(matches) - _ROWS_LISTED:,} more" if len(matches) > _ROWS_LISTED else ""
    return f"row{'s' * (len(matches) > 1)} {rows}{more}"
