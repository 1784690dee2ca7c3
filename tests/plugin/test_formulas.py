"""Each operation, in both hosts."""

import json
import subprocess
from pathlib import Path

import pytest

import support.servers
from studylens.plugin.package import SOURCE
from studylens.plugin.pages import compile, formula
from studylens.plugin.pages.evaluate import OPERATIONS, Evaluator
from studylens.plugin.pages.formula import (
    Named,
    case,
    concat,
    count,
    digits,
    each,
    given,
    group_by,
    join,
    largest,
    let,
    letter,
    merge,
    part,
    present,
    smallest,
    sort_by,
    total,
    when,
    whole,
)

NAMES = {"none": None, "two": 2, "zero": "0", "rows": [{"n": 2, "k": "a"}, {"n": 1, "k": "b"}, {"n": 1, "k": "a"}]}
NAMES["byid"] = {"7": {"title": "Quiz"}}
NONE, TWO, ZERO, ROWS, BY_ID = map(given, NAMES)
CASES = [
    ([TWO + 1, 5 - TWO, TWO * 1.5, 1 / TWO, abs(0 - TWO)], [3, 3, 3, 0.5, 2]),
    ([TWO < 2, TWO <= 2, TWO > 2, TWO >= 2], [False, True, False, True]),
    ([NONE + 1, NONE < 1, abs(NONE), whole(NONE), TWO / 0], [None] * 5),
    ([whole(TWO + 0.5), whole(TWO + 1.5), whole(0.5 - TWO), whole(TWO + 0.49)], [3, 4, -1, 2]),
    ([TWO.eq(2.0), TWO.eq("2"), NONE.eq(0), ZERO.eq("00"), NONE.isna(), TWO.notna()], [1, 0, 0, 0, 1, 1]),
    ([TWO.isin([1, 2.0]), NONE.isin(["", 0]), ZERO.isin(["", None])], [True, False, False]),
    ([when(value, "yes", "no") for value in (None, False, 0, 0.0, "", [], "0", [0])], ["no"] * 6 + ["yes"] * 2),
    ([NONE | 3, ZERO | 3, NONE & 3, TWO & 3, ~ZERO, ~NONE], [3, "0", None, 3, False, True]),
    ([case((NONE, 1), (TWO, 2), (TWO, 3)), case((NONE, 1), otherwise=4)], [2, 4]),
    ([ROWS[0]["n"], ROWS[-1], ROWS[3]["n"], ROWS[NONE], NONE["a"], ZERO[0]], [2, None, None, None, None, None]),
    ([BY_ID["7"]["title"], BY_ID[7]["title"], BY_ID[NONE]], ["Quiz", "Quiz", None]),
    (each(ROWS, lambda row, i: when(row["n"].eq(1), i)), [1, 2]),
    (each({"a": 1, "b": 0}, lambda value, key: [key, value]), [["a", 1], ["b", 0]]),
    ([each(NONE, lambda row: row), present(None, 0, "")], [[], [0, ""]]),
    (let(1, lambda n: (lambda outer: let(5, lambda n: outer + n))(n)), 6),
    (let(None, lambda two: two), None),
    ([digits(text) for text in ("07", "", "1\n", "-1", "٣", "123456789", None)], [7, *[None] * 6]),
    ([count(ROWS), count(NONE), largest([1, None, 3]), smallest([1, None, 3]), largest([])], [3, 0, 3, 1, None]),
    ([total([1, None, 2.5]), total([]), total(NONE)], [3.5, 0, 0]),
    (join(["a", 1, None, whole(TWO / 2)], "-"), "a-1--1"),
    ([part([1, 2, 3], *ends) for ends in ((0, 2), (1, 2), (0, -1), (-2,), (-9,), (0, 0))],
     [[1, 2], [2], [1, 2], [2, 3], [1, 2, 3], []]),
    (each(sort_by(ROWS, "n"), lambda row: row["k"]), ["b", "a", "a"]),
    (each(group_by(ROWS, "k"), lambda rows: count(rows)), [2, 1]),
    ([concat([1], None, [], [2, [3]])], [[1, 2, [3]]]),
    ([letter("abc", 2), letter("abc", 4), letter(NONE, 1)], ["b", "", None]),
    (merge({"a": 1, "b": 2}, None, {"b": None}), {"a": 1, "b": None}),
]  # fmt: skip
COMPILED = [compile.Compiler()(written) for written, _ in CASES]


def in_python():
    return [Evaluator(NAMES.__getitem__)(compiled, {}) for compiled in COMPILED]


def in_php():
    command = [support.servers.need("php"), Path(support.servers.__file__).with_name("formulas.php"), SOURCE]
    php = subprocess.run(command, input=json.dumps([COMPILED, NAMES]), capture_output=True, text=True)
    assert php.returncode == 0, php.stdout + php.stderr
    return json.loads(php.stdout)


@pytest.mark.parametrize("values", [in_python, in_php])
def test_operations(values):
    assert values() == [expected for _, expected in CASES]


def test_no_operation_is_left_untried():
    assert {name for name in OPERATIONS if f'["{name}"' not in json.dumps(COMPILED)} == {"say"}


def test_the_plugin_has_todays_pages():
    written = {path.name: path.read_text(encoding="utf-8") for path in compile.FOLDER.iterdir()}
    assert written == compile.files(), "run `python -m studylens.plugin.pages.compile`"


def test_a_slip_in_a_page_is_caught_before_anyone_opens_it():
    with pytest.raises(KeyError, match="no string"):
        formula.say("nosuchstring")
    with pytest.raises(TypeError, match="use `when`"):
        bool(TWO > 1)
    with pytest.raises(ValueError, match="two things"):
        compile.Compiler()([Named("same", 1), Named("same", 2)])
