import io
from pathlib import Path
from zipfile import ZipFile

import lxml.html
import numpy as np
import pandas as pd
import pytest

from studylens.ingest.errors import InputError
from studylens.jobs.evaluate.styles.report import METRICS
from studylens.jobs.evaluate.styles.sources import from_table
from studylens.models.styles import candidates
from support.cli import export, studylens
from support.style_sites import TINY, noisy_examples, shorten_pretraining


@pytest.fixture(autouse=True)
def small_searches(monkeypatch, tmp_path):
    monkeypatch.setattr(candidates, "QUICK", TINY)
    monkeypatch.setattr(candidates, "FULL", TINY)
    shorten_pretraining(monkeypatch)
    monkeypatch.chdir(tmp_path)


def table(tmp_path, text, *labels, learner=None, ignored=()):
    (path := tmp_path / "t.csv").write_text(text)
    return from_table(path, list(labels), learner, list(ignored))


def evaluate(*arguments):
    printed = studylens("evaluate", "styles", *arguments, "--quick", "--seeds", 2, "--format", "csv").out
    return pd.read_csv(io.StringIO(printed)).set_index(["model", "target", "metric"])["value"].sort_index()


def test_a_table_gets_every_metric_and_a_report(tmp_path):
    examples = noisy_examples(120)
    rows = (
        pd.DataFrame(examples.X).add_prefix("x").assign(**{"<i>$a$": examples.Y[:, 0], "b": examples.Y[:, 1] * 2 - 1})
    )
    rows.to_csv("t.csv", index=False, sep=";", decimal=",")
    values = evaluate("t.csv", "--labels", "<i>$a$, B")
    for model in ("dbn", "mlp", "logistic", "bayes", "trees", "best"):
        assert set(METRICS) - {"ppv", "npv"} <= set(values[model, "b"].index)
    assert values["best", "<i>$a$", "accuracy_low"] > values["majority", "<i>$a$", "accuracy"]
    assert values["nopretraining", "all", "seeds_sd"] >= 0
    page = lxml.html.parse(tmp_path / "styles-report.html")
    captions = " ".join(page.xpath("//figure[svg]/figcaption/text()"))
    assert all(words in captions for words in ("ROC", "Confusion", "4 types", "Label balance", "k-means", "PCA"))
    assert not page.xpath("//i")


def test_a_simulated_site_is_profiled_and_evaluated(tmp_path, monkeypatch):
    monkeypatch.setenv("STUDYLENS_TRAIN", "0")
    studylens("simulate", "site", "--courses", 1, "--enrolments", 80, "--running", 0, "--questionnaires", 50)
    studylens("run", "site", "--workspace", "w")
    assert {"questionnaire", "rules"} <= set(export("styles", "w")["source"])
    values = evaluate("--workspace", "w", "--report", "out/r.html")
    assert 0.5 < values["questionnaire", "social", "alpha"] < 1
    assert values["rules", "all", "mean_accuracy"] > 0.55
    assert "The 32 types" in (tmp_path / "out/r.html").read_text()


def test_a_small_class_with_one_feature_and_one_label_is_tested_one_learner_at_a_time():
    pd.DataFrame({"clicks": range(20), "input": ["Visual"] * 10 + ["verbal"] * 10}).to_csv("t.csv", index=False)
    assert "Leave-one-out" in studylens("evaluate", "styles", "t.csv", "--seeds", 2).out


def test_ids_and_text_are_no_features_and_a_learners_rows_go_together(tmp_path):
    text = "ID,Student,name,x,age,y\n1,7,a,1,20,-3\n2,7,b,2,21,0\n3,,c,3,22,5\n4,,d,4,23,\n"
    source = table(tmp_path, text, "y", ignored=["age"])
    assert (source.features, pd.factorize(source.examples.learners)[0].tolist()) == (["x"], [0, 0, 1, 2])
    assert np.nan_to_num(source.examples.Y[:, 0], nan=9).tolist() == [0, 9, 1, 9]


def test_column_order_a_units_row_and_a_total_change_nothing(tmp_path):
    clean = table(tmp_path, "learner,a,b,y\nu,1,2,-3\nv,3,4,5\n", "y").examples
    saved = table(tmp_path, "Learner,Y,B,A\n(id),,,\nu,-3,2,1\nv,5,4,3\nTotal,2,6,4\n", "y").examples
    assert (saved.X.tolist(), saved.Y.tolist()) == (clean.X.tolist(), clean.Y.tolist())


def test_on_oulad_the_rules_find_lasting_habits_and_invent_none(test_data, tmp_path):
    with ZipFile(test_data / "oulad.zip") as archive:
        for name in (name for name in archive.namelist() if name.endswith(".csv")):
            rows = pd.read_csv(archive.open(name))
            rows = (
                rows.query("code_module == 'EEE' and code_presentation == '2014B'") if "code_module" in rows else rows
            )
            rows.to_csv(Path(name).name, index=False)
    studylens("run", *tmp_path.glob("*.csv"), "--workspace", "w", "--no-train")
    checks = evaluate("--workspace", "w")["rules", "all"]
    assert checks["shuffled_leanings"] < min(0.02, checks["leanings"] / 20)
    assert checks["split_week_agreement"] > 0.85 and checks["any_leaning"] > 0.3
    assert set(export("styles", "w").query("dimension == 'input'")["finding"]) == {"no_choice"}


@pytest.mark.parametrize(
    ("text", "labels", "cause"),
    [
        ("x,y\n1,0\n2,1\n", ["z"], "no column 'z'"),
        ("x,y\n1,0\n2,1\n", [], "--labels"),
        ("x,y\n1,1\n2,2\n3,3\n", ["y"], "3 different values"),
        ("x,y\na,0\nb,1\n", ["y"], "no column of numbers"),
        ("x,y\n1,0\n2,1\n3o,1\n", ["y"], "'3o' among its numbers"),
        ("x,y\n1,0\n2,1\ninf,1\n", ["y"], "'inf' among its numbers"),
    ],
)
def test_an_unusable_table_is_refused_with_its_cause(tmp_path, text, labels, cause):
    with pytest.raises(InputError, match=f"t.csv: .*{cause}"):
        table(tmp_path, text, *labels)


def test_too_few_rows_get_one_line(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1,0\n2,1\n")
    outcome = studylens("evaluate", "styles", "t.csv", "--labels", "y", expect=2)
    assert outcome.err.splitlines() == ["studylens: t.csv: y needs 20 labelled learners, and has 2."]
