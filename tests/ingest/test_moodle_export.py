"""Moodle's log download, on small logs written here."""

import json
import random
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studylens.ingest.errors import InputError
from studylens.ingest.files.reader import ALREADY_READ
from studylens.ingest.tables import Shows
from support.downloads import HEADER, reader, row, visits, write_log, write_table

BUSY = [
    *visits(),
    *(row(200_000 + second, 11, what) for second, what in [(0, "page"), (0, "page"), (20, "page")]),
    *(row(200_100, 12, what) for what in ("reply", "thread")),
    row(200_200, 12, "thread"),
]


@pytest.fixture
def read(tmp_path_factory):
    return reader(tmp_path_factory.mktemp("read"))


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("busy")
    return reader(folder)(write_log(folder / "log.csv", BUSY)).events()


def retimed(rows, pattern, hours=0):
    times = (datetime.strptime(cells[0], "%d/%m/%y, %H:%M:%S") + timedelta(hours=hours) for cells in rows)
    return [[time.strftime(pattern), *cells[1:]] for time, cells in zip(times, rows, strict=True)]


def test_rows_become_events_and_a_redirect_does_not(busy):
    assert busy[0] == ("7", "11", 1773485407, "course_view", "")
    assert [event[3:] for event in busy[-5:]] == [*[("view", "71")] * 3, ("reply", "74"), ("thread_read", "74")]


@settings(max_examples=8)
@given(cut=st.integers(1, len(BUSY) - 1), overlap=st.integers(3, 10))
def test_overlapping_downloads_count_nothing_twice(read, tmp_path, busy, cut, overlap):
    early = write_log(tmp_path / "a.csv", BUSY[: cut + overlap])
    late = write_log(tmp_path / "b.csv", BUSY[cut:])
    both = read(early, late)
    assert both.events() == busy
    assert sum(tally.read - tally.left_out[ALREADY_READ] for tally in both.batch.tallies) == len(BUSY)
    assert read(tmp_path, after=both).events() == busy


def test_a_copy_in_another_zone_or_without_seconds_adds_nothing(read, tmp_path, busy):
    write_log(tmp_path / "a.csv", BUSY)
    write_log(tmp_path / "b.csv", retimed(BUSY, "%d/%m/%Y %H:%M"))
    write_log(tmp_path / "c.csv", retimed(BUSY, "%d/%m/%Y %H:%M:%S", hours=-7))
    found = read(tmp_path)
    assert found.events() == busy
    assert "moved by +7 h" in found.notes


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize(
    ("rows", "without", "cause"),
    [
        (retimed(BUSY[6:], "%d/%m/%Y %H:%M:%S", hours=-7), [], r"another time zone \(7 h .*--timezone"),
        (retimed(BUSY, "%d/%m/%Y %H:%M", hours=5.5), [], r"another time zone \(5.5 h"),
        (retimed(BUSY, "%d/%m/%Y %H:%M:%S", hours=365 * 24), [], "another year.*--year"),
        (retimed(BUSY, "%d/%m/%Y %H:%M"), [], "only minutes"),
        (BUSY, ["Description"], "'Ana Ruiz' by id and the other only by name"),
        (retimed(BUSY, "%d/%m/%Y %H:%M:%S", hours=100), ["Description"], "only by name"),
    ],
)
def test_a_later_run_refuses_stored_clicks_in_another_form(read, tmp_path, rows, without, cause, swapped):
    logs = [write_log(tmp_path / "a.csv", BUSY), write_log(tmp_path / "b.csv", rows, without)]
    first = read(logs[swapped])
    with pytest.raises(InputError, match=f"course 'Statistics 7': .*{cause}.*new --workspace"):
        read(logs[not swapped], after=first)


def test_a_course_cannot_be_stored_again_under_another_id(read, tmp_path):
    first = read(write_log(tmp_path / "log.csv", BUSY))
    (tmp_path / "course.toml").write_text('id = "STAT"\nname = "Stats"')
    with pytest.raises(InputError, match="under the course id '7'"):
        read(tmp_path, after=first)


@settings(max_examples=8)
@given(cut=st.integers(1, 599), seed=st.integers(0, 99))
def test_the_next_download_of_a_busy_hour_is_no_repeat(read, tmp_path, cut, seed):
    chance = random.Random(seed)
    clicks = sorted((chance.randrange(7200), chance.choice([11, 12, 13])) for _ in range(600))
    rows = retimed([row(*click, "page") for click in [(-60, 11), *clicks]], "%Y-%m-%d %H:%M")
    first = read(write_log(tmp_path / "a.csv", [row(-120, 11), *rows[:cut]]))
    later = read(write_log(tmp_path / "b.csv", [*rows[cut:], row(9000, 11)]), after=first)
    assert len(later.events()) > 590


@settings(max_examples=8)
@given(
    order=st.permutations(range(len(HEADER))), case=st.sampled_from([str.upper, str.lower]), oldest_first=st.booleans()
)
def test_columns_and_rows_may_come_in_another_order(read, tmp_path, busy, order, case, oldest_first):
    rows = [list(map(case, HEADER)), [], *(BUSY if oldest_first else BUSY[::-1])]
    moved = [["Log of Statistics"], *([cells[place] for place in order if cells] for cells in rows)]
    assert read(write_table(tmp_path / "log.csv", moved, delimiter=";")).events() == busy


@pytest.mark.parametrize("without", [["User full name"], ["Event name", "Component"], ["Event context", "Origin"]])
def test_the_description_stands_in_for_other_columns(read, tmp_path, busy, without):
    assert read(write_log(tmp_path / "log.csv", BUSY, without)).events() == busy


def test_json_and_headings_in_an_unknown_language(read, tmp_path, busy):
    keys = [heading.lower().replace(" ", "") for heading in HEADER]
    (tmp_path / "log.json").write_text(json.dumps([[dict(zip(keys, cells, strict=True)) for cells in BUSY[::-1]]]))
    assert read(tmp_path / "log.json").events() == busy
    foreign = [[*cells[:3], "Kitu: " + cells[3].partition(": ")[2], "Sehemu", "Tukio", *cells[6:]] for cells in BUSY]
    assert read(write_log(tmp_path / "log.csv", foreign, header=list("abcdefghi"))).events() == busy


LANGUAGES = {
    "es": "Hora|Nombre completo del usuario|Contexto del evento|Nombre evento"
    "|Curso|Curso visto|Archivo|Módulo de curso visto|como",
    "fr": "Heure|Nom complet de l’utilisateur|Contexte de l’événement|Nom de l’événement"
    "|Cours|Cours consulté|Fichier|Module de cours consulté|en tant que",
    "pt": "Hora|Nome completo|Contexto do Evento|Nome do evento"
    "|Curso|Curso visto|Arquivo|Módulo do curso visualizado|como",
    "de": "Zeit|Vollständiger Name|Ereigniskontext|Ereignisname|Kurs|Kurs angezeigt|Datei|Kursmodul angezeigt|als",
    "it": "Data/Ora|Nome completo dell'utente|Contesto dell'evento|Evento"
    "|Corso|Visualizzato corso|File|Visualizzato modulo corso|come",
    "id": "Waktu|Nama lengkap|Konteks acara|Nama acara|Kursus|Melihat kursus|Berkas|Melihat modul kursus|sebagai",
    "zh": "时间|用户全名|事件情境|事件名称|课程|查看了课程|文件|查看了课程模块|作为",
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_log_in_another_language_needs_no_description(read, tmp_path, language):
    *header, course, course_viewed, file, opened, as_ = LANGUAGES[language].split("|")
    rows = [
        ["2026-03-14 09:03", f"Tess Teacher {as_} Bo Chen", f"{file}: Notes", opened],
        ["2026-03-14 09:01", "Bo Chen", f"{file}: Notes", opened],
        ["2026-03-14 09:00", "Bo Chen", f"{course}: Stats", course_viewed],
    ]
    found = read(write_table(tmp_path / "log.csv", [header, *rows]))
    expected = [("Stats", "Bo Chen", "course_view", ""), ("Stats", "Bo Chen", "view", "resource:Notes")]
    assert found.events("course", "learner", "action", "object") == expected


def test_a_download_without_ids_takes_them_from_one_with(read, tmp_path, busy):
    write_log(tmp_path / "a.csv", BUSY[:19] + BUSY[-1:])
    write_log(tmp_path / "b.csv", BUSY, without=["Description"])
    assert read(tmp_path).events() == busy


def test_namesakes_stay_apart(read, tmp_path):
    nameless = [*row(9, 11)[:6], "", "web", ""]
    found = read(write_log(tmp_path / "log.csv", [*visits([11, 15]), nameless]))
    assert found.course().active == ["11", "15"]
    assert found.batch.tallies[0].left_out == {"by one of several people with one name": 1}


def test_who_is_a_student(read, tmp_path):
    roles = [row(0, 3, "role", other=14), row(0, 3, "role", other=13, role=4), row(1, 3, "report")]
    write_log(
        tmp_path / "log.csv", [*roles, *visits([3, 11, 12, 13]), row(99_000, 3, "unenrol", other=12), row(99_999, 11)]
    )
    first = read(tmp_path / "log.csv")
    assert first.course().students["active"].to_dict() == {
        "11": True,
        "12": False,
        "14": True,
    }
    later = read(write_log(tmp_path / "later.csv", [row(300_000, 3), row(390_000, 13)]), after=first)
    assert later.course().active == ["11", "14"]


def test_a_tutor_who_only_looks_at_students_work_is_no_student(read, tmp_path):
    reviews = [row(99_000 + 60 * whom, who, "review", other=whom) for who, whom in [(11, 11), (14, 12), (14, 13)]]
    found = read(write_log(tmp_path / "log.csv", [*visits([11, 12, 13, 14]), *reviews]))
    assert found.course().active == ["11", "12", "13"]


def test_a_visitor_with_no_role_since_the_course_was_made_is_no_student(read, tmp_path):
    rows = [*(row(9, 3, "role", other=user) for user in (11, 12, 13)), *visits([11, 12, 13, 14])]
    assert "14" in read(write_log(tmp_path / "log.csv", rows)).course().active
    found = read(write_log(tmp_path / "log.csv", [row(0, 3, "create"), *rows]))
    assert found.course().active == ["11", "12", "13"]


def test_a_site_s_log_puts_each_activity_in_its_course(read, tmp_path):
    rows = [
        row(0, 11, "login"),
        *visits([11, 12], course=7),
        *visits([13], course=8),
        row(500_000, 11, "page", course=8),
    ]
    found = read(write_log(tmp_path / "log.csv", rows))
    objects = found.store.frame("objects").set_index("object")["course"].to_dict()
    assert objects == {"71": "7", "72": "7", "81": "8", "82": "8"}
    assert found.course("8").active == ["11", "13"]


def test_an_older_moodle_s_status_view_is_an_opening(read, tmp_path):
    found = read(write_log(tmp_path / "log.csv", [row(0, 11, "status"), row(90, 11, "submit"), row(91, 11, "status")]))
    assert found.events("action") == [("view",), ("submit",)]
    assert found.course().courses.shows(Shows.HAND_INS).item()


def test_nothing_but_ids_titles_and_names_is_kept(read, tmp_path):
    search = [
        *row(0, 11)[:5],
        "Course searched",
        "The user with id '11' has searched for posts containing 'my secret'.",
    ]
    found = read(write_log(tmp_path / "log.csv", [[*search, "web", "192.0.2.7"], *visits()]))
    kept = "".join(found.store.frame(table).to_csv() for table in ("events", "objects", "courses", "enrolments"))
    assert "secret" not in kept
    assert "192.0.2" not in kept


@pytest.mark.parametrize(
    ("rows", "without", "cause"),
    [
        ([], [], "no rows"),
        (BUSY, ["Time"], "no Time column"),
        (BUSY, ["User full name", "Description"], "who did what"),
        (retimed(BUSY, "%d %b, %H:%M"), [], "--year"),
        (retimed(BUSY, "%d/%m/%Y"), [], "no times of day"),
        (retimed(BUSY, "soon"), [], "no readable time: 24"),
    ],
)
def test_a_log_that_yields_nothing_says_why(read, tmp_path, rows, without, cause):
    with pytest.raises(InputError, match=rf"log\.csv: .*{cause}"):
        read(write_log(tmp_path / "log.csv", rows, without))


def test_day_and_time_may_have_a_column_each(read, tmp_path, busy):
    rows = [["Date", *HEADER], *([*cells[0].split(", "), *cells[1:]] for cells in BUSY[::-1])]
    assert read(write_table(tmp_path / "log.csv", rows)).events() == busy


def test_what_a_student_does_in_an_add_on_counts(read, tmp_path):
    found = read(write_log(tmp_path / "log.csv", [*visits(), row(200_000, 11, "zoom")]))
    assert found.events("learner", "action", "object")[-1] == ("11", "contribute", "75")


@pytest.mark.parametrize(("later", "is_new_term"), [((11, 12), False), ((14, 15), True)])
def test_a_reset_begins_a_term_only_if_the_class_changes(read, tmp_path, later, is_new_term):
    rows = [*visits(), row(200_000, 3, "reset"), *(row(300_000 + user, user) for user in later)]
    assert read(write_log(tmp_path / "log.csv", rows)).store.frame("courses")["reset"].notna().item() == is_new_term
