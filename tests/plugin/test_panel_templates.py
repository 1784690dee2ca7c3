"""The plugin's templates and strings, without Moodle."""

import json
import re

import lxml.html
import pytest

from studylens.ingest.course.kinds import KINDS
from studylens.ingest.features.styles.catalogue import FEATURE_NAMES
from studylens.models.materials.names import FILLS_GAP
from studylens.models.materials.names import REASONS as SUGGESTIONS
from studylens.models.names import POLES
from studylens.models.risk.names import REASONS
from studylens.models.styles.names import MESSAGES, RULES, TRAINED
from studylens.plugin.package import SOURCE
from studylens.plugin.pages import reasons, words
from studylens.plugin.pages.strings import ENGLISH, strings
from studylens.plugin.web.render import render, templates


@pytest.mark.parametrize("name", sorted(name for name in templates() if name.startswith("local_studylens/")))
def test_each_template_renders_its_example(name):
    example = re.search(r"Example context \(json\):(.*?)\n}}", templates()[name], re.DOTALL)[1]
    html = render(name, json.loads(example))
    assert lxml.html.fragment_fromstring(html, create_parent=True).text_content().strip()
    assert "{{" not in html and "{$a" not in html


def test_what_is_false_prints_as_nothing_but_zero_prints():
    html = render("local_studylens/models", {"notes": [{"targets": False, "note": 0}]})
    assert "<dt></dt><dd>0</dd>" in html


def test_every_string_and_partial_that_is_named_exists():
    text = "".join(path.read_text() for path in SOURCE.rglob("*") if path.suffix in (".php", ".mustache"))
    named = re.findall(r"{{#str}}(\w+), local_studylens|say\('(\w+)'[,)]|get_string\('(\w+)', 'local_studylens'", text)
    assert len(named) > 80
    assert {"".join(groups) for groups in named} <= set(strings())
    assert set(re.findall(r"{{> (\S+?)}}", text)) <= set(templates())


def test_python_reads_every_string_in_the_language_file():
    assert len(strings()) == (SOURCE / "lang/en/local_studylens.php").read_text().count("\n$string[")


def test_every_key_of_the_engine_has_words():
    wanted = [f"reason_{key}" for key in REASONS] + [f"suggestion_{key}" for key in SUGGESTIONS]
    wanted += [f"feature_{name}" for name in FEATURE_NAMES if name not in MESSAGES]
    wanted += [f"kind_{kind}" for kind in KINDS] + [f"remedy_{pole}" for pole in FILLS_GAP]
    wanted += [f"modelname_{name}" for name in TRAINED]
    kinds = ("choices", "advice", "side", "obstacle_nothing", "pole", "lean", "meaning", "own_meaning")
    wanted += [f"{kind}_{pole}" for kind in kinds for poles in POLES.values() for pole in poles]
    wanted += [f"{kind}_{name}" for kind in ("member", "modelname") for name in (*TRAINED, RULES)]
    assert set(wanted) <= set(strings())


def test_every_feature_has_a_unit():
    assert set(words.UNITS) == set(FEATURE_NAMES)


def test_the_questionnaire_has_55_different_items_of_two_choices():
    items = [[ENGLISH.say(f"item{number:02}{part}") for part in ("", "a", "b")] for number in range(1, 56)]
    assert len({question for question, _, _ in items}) == 55
    assert all(a != b for _, a, b in items)


@pytest.mark.parametrize(
    ("key", "value", "typical", "sentence"),
    [
        ("days_absent", 16, 2, "Last seen 16 days ago (class median: 2)"),
        ("days_absent", 16, None, "Last seen 16 days ago"),
        ("work_missed", 1.0, 0, "Has not handed in 1 piece of work (class median: 0 missing)"),
        ("mean_mark", 34.5, 70, "Marks average 35% (class median: 70%)"),
    ],
)
def test_risk_reasons(key, value, typical, sentence):
    assert reasons.risk_reason({"key": key, "value": value, "typical": typical}) == sentence


def test_suggestion_reasons():
    assert reasons.suggestion_reason("style", {"pole": "visual"}) == "Suits your preference for pictures and video"
    assert reasons.suggestion_reason("due", {"due": 86_400}) == "Required; deadline 1970-01-02 00:00 UTC"
    assert reasons.suggestion_reason("remedial", {"after": "7"}, {"7": "Quiz 1"}) == "Worth going over after Quiz 1"
    assert reasons.suggestion_reason("remedial", {"after": "7"}) == "Worth going over after your last attempt"
