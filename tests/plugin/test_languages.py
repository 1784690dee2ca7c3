"""The translations, and `studylens serve` in each language."""

import csv
import io
import re
import zipfile
from collections import Counter
from datetime import datetime

import lxml.html
import pytest

from studylens.plugin import package
from studylens.plugin.pages import words
from studylens.plugin.pages.compile import Compiler
from studylens.plugin.pages.evaluate import Evaluator
from studylens.plugin.pages.strings import LANGUAGES, strings
from studylens.plugin.web.app import create_app
from support.panel_rows import course_rows, workspace_results

TRANSLATIONS = sorted(set(LANGUAGES) - {"en"})
PAGES = ["/", "/course", "/activities", "/preferences", "/materials", "/settings", "/learner", "/week", "/programme"]


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    large = course_rows("10000", [str(number) for number in range(10_001, 11_235)])
    return create_app(workspace_results(tmp_path_factory.mktemp("workspace"), course_rows(), large), "t")


def get(client, accepted, path="/course", **query):
    query = {"id": "c1", "user": "1", "token": "t", **query}
    return client.get(path, query_string=query, headers={"Accept-Language": accepted})


def text(answer):
    return " ".join(lxml.html.fromstring(answer.text).text_content().split())


def tag(answer):
    return lxml.html.fromstring(answer.text).get("lang")


@pytest.mark.parametrize("code", TRANSLATIONS)
def test_keys_and_placeholders_are_those_of_english(code):
    def marks(string):
        return Counter(re.findall(r"{[^{}]*}|</?\w+>|(?<=<code>)studylens[^<]*|\n", string))

    php = (package.SOURCE / "lang" / code / "local_studylens.php").read_text(encoding="utf-8")
    assert re.findall(r"^\$string\['(.+?)'\]", php, re.MULTILINE) == list(strings())
    assert {key for key, string in strings(code).items() if marks(string) != marks(strings()[key])} == set()
    copied = [key for key, string in strings(code).items() if string == strings()[key]]
    assert [key for key in copied if re.search("[a-z]+ [a-z]+ [a-z]+", strings()[key])] == []


@pytest.mark.parametrize("code", LANGUAGES)
def test_no_string_breaks_the_attribute_that_it_is_put_in(code):
    """Moodle's `str` helper escapes nothing."""
    templates = "".join(path.read_text() for path in package.SOURCE.glob("templates/*"))
    keys = re.findall(r'="[^"<>]*?{{#str}}(\w+),', templates)
    assert keys and [key for key in keys if '"' in strings(code)[key]] == []


def test_the_zip_has_every_language_that_serve_has(tmp_path):
    package.write_zip(tmp_path / "plugin.zip")
    names = zipfile.ZipFile(tmp_path / "plugin.zip").namelist()
    assert {name.split("/")[2] for name in names if name.startswith("studylens/lang/")} == set(LANGUAGES)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("en", ["1 student", "12,345 students", "1,234.5", "5 Mar 2026, 09:07"]),
        ("es", ["1 estudiante", "12.345 estudiantes", "1.234,5", "5 mar 2026, 09:07"]),
        ("pt_br", ["1 estudante", "12.345 estudantes", "1.234,5", "5 de mar. de 2026, 09:07"]),
        ("zh_cn", ["1名学生", "12,345名学生", "1,234.5", "2026年3月5日 09:07"]),
    ],
)
def test_plurals_numbers_and_dates(code, expected):
    language = LANGUAGES[code]
    counts = [language.say("students", number) for number in (1, 12_345)]
    assert [*counts, language.decimal(1234.5), language.moment(datetime(2026, 3, 5, 9, 7))] == expected


@pytest.mark.parametrize(
    ("code", "items", "expected"),
    [
        ("en", ["A", "B", "Intro"], "A, B and Intro"),
        ("es", ["activo", "intuitivo"], "activo e intuitivo"),
        ("es", ["Arte", "Historia"], "Arte e Historia"),
        ("es", ["Cobre", "Oro", "Hierro"], "Cobre, Oro y Hierro"),
        ("zh_cn", ["甲", "乙", "丙"], "甲、乙和丙"),
    ],
)
def test_lists(code, items, expected):
    assert Evaluator({}.get, say=LANGUAGES[code].say_if_known)(Compiler()(words.listed(items)), {}) == expected


@pytest.mark.parametrize(
    ("accepted", "expected"),
    [
        ("", "en"),
        ("fr, de;q=0.5, *;q=0.1", "en"),
        ("en-GB, es;q=0.9", "en"),
        ("fr, en;q=0.2, ES;q=0.8", "es"),
        ("es;q=0", "en"),
        ("es-MX", "es-MX"),
        ("es-419", "es-419"),
        ("es-nowhere", "es"),
        ("pt-PT", "pt-BR"),
        ("zh-Hans-CN", "zh-CN"),
    ],
)
def test_serve_follows_the_browser(app, accepted, expected):
    assert tag(get(app.test_client(), accepted)) == expected


def test_a_chosen_language_holds_until_another_is_chosen(app):
    client = app.test_client()
    [link] = lxml.html.fromstring(get(client, "es", show="high").text).xpath("//a[.='简体中文']/@href")
    assert "学生：高风险" in text(client.get("/course" + link))
    assert [tag(get(client, "es", lang=lang)) for lang in ("", "nonsense", "en", "")] == ["zh-CN"] * 2 + ["en"] * 2


@pytest.mark.parametrize(
    ("accepted", "phrases"),
    [
        ("es", ["1.234 estudiantes", "1 a 25 de 1.234", "Riesgo alto", "mediana de la clase"]),
        ("es-MX", ["1,234 estudiantes"]),
        ("pt-BR", ["1.234 estudantes", "Risco alto", "mediana da turma"]),
        ("zh-CN", ["1,234名学生", "高风险", "（班级中位数："]),
    ],
)
def test_a_large_class_is_counted_in_the_readers_way_but_its_ids_are_not(app, accepted, phrases):
    answer = get(app.test_client(), accepted, id="10000")
    assert [phrase for phrase in phrases if phrase not in text(answer)] == []
    assert "id=10000&amp;token=t&amp;user=10001" in answer.text


@pytest.mark.parametrize("code", TRANSLATIONS)
@pytest.mark.parametrize("path", [*PAGES, "/nowhere"])
def test_no_page_keeps_an_english_string_or_moves_a_chart(app, code, path):
    english, theirs = (get(app.test_client(), "", path, lang=lang) for lang in ("en", code))
    assert theirs.status_code == (200 if path in PAGES else 404)
    sentences = [string for key, string in strings().items() if " " in string and string != strings(code)[key]]
    shown = text(theirs)
    assert [string for string in sentences if len(string) > 15 and string in shown] == []
    shapes = [re.findall(r' (?:points|c?x|y|width|height)="[^"]*"', answer.text) for answer in (english, theirs)]
    assert shapes[0] == shapes[1]


@pytest.mark.parametrize(("code", "expected"), [("en", "Page"), ("es", "Página"), ("zh_cn", "网页")])
def test_a_type_of_activity_has_a_name(app, code, expected):
    page = lxml.html.fromstring(get(app.test_client(), "", "/materials", lang=code).text)
    types = {note.text_content().split(" · ")[0] for note in page.find_class("sl-sub")}
    assert expected in types and "page" not in types


def test_a_download_keeps_its_plain_numbers_and_dates(app):
    english, spanish = (
        list(csv.reader(io.StringIO(get(app.test_client(), accepted, id="10000", download=1).text)))
        for accepted in ("en", "es")
    )
    assert spanish[0][1] == "Estudiante"
    plain = [[[cell for cell in row if re.fullmatch(r"[\d.,-]+", cell)] for row in rows] for rows in (english, spanish)]
    assert plain[0] == plain[1] and plain[0][1][0] == "10001"
