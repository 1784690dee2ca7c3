import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import studylens
from studylens.jobs.export.csv_text import csv_text
from studylens.jobs.export.names import TABLES
from support import cli

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/python.md").read_text()


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The folder in which the documented example has run as a script, and what it printed."""
    folder = tmp_path_factory.mktemp("notebook")
    (folder / "sample_logs").symlink_to(ROOT / "sample_logs")
    (folder / "example.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1])
    done = subprocess.run([sys.executable, "example.py"], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return folder, done.stdout


def test_the_documented_example_prints_its_tables(example):
    assert "reasons" in example[1] and "active_days" in example[1]


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_what_export_prints(example, name):
    path = example[0] / "studylens-notebook"
    table = studylens.open_workspace(path).table(name)
    assert len(table) > 0 and csv_text(table) == cli.studylens("export", name, "--workspace", path).out


def test_risk_history_gains_a_day_with_each_run(tmp_path):
    for day in ("2026-03-10", "2026-03-12"):
        workspace = studylens.run(
            [ROOT / "sample_logs/physics-1", ROOT / "sample_logs/geography-1"],
            tmp_path / "w",
            as_of=day,
            train=False,
            timezone="Pacific/Auckland",
        )
    history, risk = workspace.table("risk_history"), workspace.table("risk")
    assert list(history) == ["course", "learner", "day", "score", "probability", "band", "model"]
    assert history["day"].value_counts().to_dict() == {"2026-03-10": len(risk), "2026-03-12": len(risk)}
    latest = history[history["day"] == "2026-03-12"].merge(risk, on=["course", "learner"])
    assert (latest["score_x"] == latest["score_y"]).all()


def test_mistakes_are_named(example, tmp_path):
    with pytest.raises(studylens.InputError, match="no workspace here"):
        studylens.open_workspace(tmp_path)
    with pytest.raises(studylens.InputError, match="setting colour: there is no such setting"):
        studylens.run("sample_logs", colour="red")
    with pytest.raises(studylens.InputError, match="there is no table 'results'"):
        studylens.open_workspace(example[0] / "studylens-notebook").table("results")


def test_each_package_of_models_exports_the_documented_names():
    rows = re.findall(r"^\| `(studylens\.models\.\w+)` \| (.*) \|$", PAGE, re.MULTILINE)
    assert len(rows) == 4
    for package, names in rows:
        module = import_module(package)
        assert sorted(module.__all__) == re.findall(r"`(\w+)`", names)
        assert all(callable(getattr(module, name)) for name in module.__all__)
