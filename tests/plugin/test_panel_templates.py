"""The plugin's templates and strings, without Moodle."""

import json
import re

import lxml.html
import pytest

from studylens.ingest.course.kinds import KINDS
from studylens.ingest.features.styles.catalogue import FEATURE_NAMES
from studylens.models.materials.names import FILLS_GAP
from studylens.models.materials.names import REASONS as SUGGESTIONS
from studylens.models.risk.names import REASONS
from studylens.models.styles.names import COUNTS, MESSAGES, STAYS, STRENGTHS, TRAINED
from studylens.plugin.package import SOURCE
from studylens.plugin.web import wording
from studylens.plugin.web.render import render, templates
from studylens.plugin.web.strings import say, strings


@pytest.mark.parametrize("name", sorted(name for name in templates() if name.startswith("local_studylens/")))
def test_each_template_renders_its_example(name):
    example = re.search(r"Example context \(json\):(.*?)\n}}", templates()[name], re.DOTALL)[1]
    html = render(name, json.loads(example))
    assert lxml.html.fragment_fromstring(html, create_parent=True).text_content().strip()
    assert "{{" not in html and "{$a" not in html


def test_every_string_and_partial_that_is_named_exists():
    text = "".join(path.read_text() for path in SOURCE.rglob("*") if path.suffix in (".php", ".mustache"))
    named = re.findall(r"{{#str}}(\w+), local_studylens|say\('(\w+)'[,)]|get_string\('(\w+)', 'local_studylens'", text)
    assert len(named) > 100
    assert {"".join(groups) for groups in named} <= set(strings())
    assert set(re.findall(r"{{> (\S+?)}}", text)) <= set(templates())


def test_python_reads_every_string_in_the_language_file():
    assert len(strings()) == (SOURCE / "lang/en/local_studylens.php").read_text().count("\n$string[")


def test_every_key_of_the_engine_has_words():
    wanted = [f"reason_{key}" for key in REASONS] + [f"suggestion_{key}" for key in SUGGESTIONS]
    wanted += [f"feature_{name}" for name in FEATURE_NAMES if name not in MESSAGES]
    wanted += [f"kind_{kind}" for kind in KINDS] + [f"remedy_{pole}" for pole in FILLS_GAP]
    wanted += [f"modelname_{name}" for name in TRAINED]
    assert set(wanted) <= set(strings())


def test_the_panel_agrees_with_the_engine_on_units_and_strengths():
    assert {wording.unit(name) for name in COUNTS} == {"count"}
    assert {wording.unit(name) for name in STAYS} == {"stay"}
    assert (STRENGTHS["moderate"], STRENGTHS["strong"]) == (wording.BALANCED_BELOW, wording.STRONG_FROM)


def test_the_questionnaire_has_55_different_items_of_two_choices():
    items = [[say(f"item{number:02}{part}") for part in ("", "a", "b")] for number in range(1, 56)]
    assert len({question for question, _, _ in items}) == 55
    assert all(a != b for _, a, b in items)


@pytest.mark.parametrize(
    ("key", "value", "typical", "words"),
    [
        ("days_absent", 16, 2, "Last seen 16 days ago; most of the class, 2"),
        ("days_absent", 16, None, "Last seen 16 days ago"),
        ("work_missed", 1.0, 0, "Has not handed in 1 piece of work; most of the class, 0 missing"),
        ("mean_mark", 34.5, 70, "Marks average 35%; most of the class, 70%"),
    ],
)
def test_risk_reasons(key, value, typical, words):
    assert wording.risk_reason({"key": key, "value": value, "typical": typical}) == words


def test_suggestion_reasons():
    assert wording.suggestion_reason("style", {"pole": "visual"}) == "Suits your preference for pictures and video"
    assert wording.suggestion_reason("due", {"due": 86_400}) == "Required; deadline 1970-01-02 00:00 UTC"
    assert wording.suggestion_reason("remedial", {"after": "7"}, {"7": "Quiz 1"}) == "Worth going over after Quiz 1"
    assert wording.suggestion_reason("remedial", {"after": "7"}) == "Worth going over after your last attempt"
