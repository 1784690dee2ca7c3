"""What the pages say of preferences, against the rows that were published."""

import csv
import io

import lxml.html
import pytest

from studylens.plugin.web.app import create_app
from support.panel_rows import NAMES, course_rows, workspace_results

NOTHING = {"score": None, "confidence": None, "source": "none", "evidence": [], "detectedscore": None, "cluster": None}


class Panel:
    def __init__(self, folder, rows):
        self.client = create_app(workspace_results(folder, rows), "t").test_client()

    def get(self, path="/preferences", **query):
        return self.client.get(path, query_string=None if "?" in path else {"id": "c1", "token": "t", **query}).text

    def page(self, path="/preferences", **query):
        return lxml.html.fromstring(self.get(path, **query))

    def dimensions(self, path="/preferences", **query):
        return [words(part) for part in self.page(path, **query).find_class("sl-dimension")]

    def download(self, path="/preferences", **query):
        return list(csv.DictReader(io.StringIO(self.get(path, download=1, **query).lstrip("\ufeff"))))


def words(node):
    return " ".join(" ".join(node.itertext()).split())


def names_on(page):
    return page.xpath("//*[contains(@class, 'sl-roster')]/tbody//a/text()")


def restyle(rows, dimension, first=None):
    """Nobody has a result but, if `first` is given, the first learner."""
    for style in rows["style"]:
        if style["dimension"] == dimension:
            style |= first if first and style["learner"] == "1" else NOTHING


def test_balanced_too_little_evidence_and_no_choice_are_told_apart(tmp_path):
    rows = course_rows()
    rows["course"][0]["nochoice"] = {
        "input": {"why": "nothing", "pole": "visual"},
        "social": {"why": "unused", "pole": "social"},
    }
    restyle(rows, "processing", {"score": 1.5, "source": "rules", "confidence": 0.9})
    for dimension in ("perception", "input", "social"):
        restyle(rows, dimension)
    panel = Panel(tmp_path, rows)
    processing, perception, visual, _, social = panel.dimensions("/learner", user=1)
    assert "Balanced" in processing and "90% sure that there is no clear leaning" in processing
    assert "Not enough evidence" in perception and "needs more activity" in perception
    assert "offers no choice" in visual and "A video or a diagram" in visual and "evidence" not in visual
    assert "Not enough evidence" in social and "the forums or chats" in social
    processing, _, visual, _, _ = panel.dimensions()
    assert "Rests on 1 of 30 students" in processing and "1 Balanced" in processing and "29 Not enough" in processing
    assert "30 This course offers no choice" in visual and "A video or a diagram" in visual
    for path in ("/preferences", "/course"):
        [row] = [row for row in panel.download(path) if row["ID"] == "1"]
        shown = [row[name] for name in ("Working things out", "Kind of content", "Taking things in")]
        assert shown == ["Balanced", "Not enough evidence", "This course offers no choice"]


def test_one_profile_is_not_the_whole_class(tmp_path):
    rows = course_rows()
    restyle(rows, "input", {"score": -6})
    panel = Panel(tmp_path, rows)
    assert panel.page().find_class("sl-spread")[2].xpath(".//rect/@width") == ["33"]
    materials = words(panel.page("/materials"))
    assert "visual learners, who are 1 of the 1 with a result" in materials and "100%" not in materials


@pytest.mark.parametrize(
    ("source", "confidence", "said"),
    [("blend", 0.7, "Moderately"), ("rules", 0.5, "Moderately"), ("blend", 0.95, "Strongly")],
)
def test_nobody_is_strongly_anything_on_weak_evidence(tmp_path, source, confidence, said):
    rows = course_rows()
    restyle(rows, "input", {"score": -9, "source": source, "confidence": confidence})
    panel = Panel(tmp_path, rows)
    shown = panel.dimensions("/learner", user=1)[2]
    assert f"{said} visual" in shown and shown.count("Strongly") == (said == "Strongly")
    assert panel.download(show="visual")[0]["Taking things in"] == f"{said} visual"


def test_choices_are_worded(tmp_path):
    shown = Panel(tmp_path, course_rows()).dimensions("/learner", user=1)[2]
    assert "Chose video and pictures over text and audio 62% of the time (classmates on the same days: 45%)" in shown


def test_each_networks_share_is_shown_and_so_are_rules_that_were_stopped(tmp_path):
    rows = course_rows()
    stopped = {"task": "styles", "target": "understanding", "status": "noskill"}
    stopped["details"] = {"accuracy": 0.49, "majority": 0.55, "learners": 200}
    rows["model"] += [stopped | {"model": name} for name in ("blend", "dbn", "rules")]
    restyle(rows, "understanding")
    panel = Panel(tmp_path, rows)
    models = words(panel.page().get_element_by_id("sl-stylemodels").getparent())
    assert "(DBN) 15% 74%" in models and "(MLP) 19% 76%" in models and "78% of the time, against 60%" in models
    assert "Sequential or global The rules were stopped" in models and "(DBN) Not in use 49%" in models
    assert models.count("stopped") == 1
    for shown in (panel.dimensions(), panel.dimensions("/learner", user=1)):
        assert ["no better than guessing" in each for each in shown] == [False, False, False, True, False]


@pytest.mark.parametrize("group", ["", "Red"])
def test_a_count_is_the_length_of_the_list_that_it_leads_to(tmp_path, group):
    panel = Panel(tmp_path, course_rows())
    links = panel.page(group=group).xpath("//*[contains(@class, 'sl-counts') or @class='sl-tiles']//a")
    found = [len(names_on(panel.page(link.get("href").replace("#sl-students", "&long=1")))) for link in links]
    assert len(links) > 15 and found == [int(words(link).split()[0]) for link in links]


@pytest.mark.parametrize("reverse", [0, 1])
def test_the_table_sorts_by_a_dimension_with_the_unknown_last(tmp_path, reverse):
    rows = course_rows()
    score = {NAMES[int(row["learner"]) - 1]: row["score"] for row in rows["style"] if row["dimension"] == "social"}
    order = [*sorted((name for name in score if score[name]), key=score.get, reverse=reverse), NAMES[3]]
    panel = Panel(tmp_path, rows)
    pages = [panel.page(sort="social", reverse=reverse, page=number) for number in (1, 2)]
    assert names_on(pages[0]) + names_on(pages[1]) == order
    assert [row["Student"].lstrip("'") for row in panel.download(sort="social", reverse=reverse)] == order


def test_a_long_list_of_materials_is_folded(tmp_path):
    rows = course_rows()
    rows["object"] += [rows["object"][5] | {"object": str(cmid), "position": cmid} for cmid in range(200, 230)]
    panel = Panel(tmp_path, rows)
    folds = panel.page("/materials").find_class("sl-fold")
    assert [words(fold[0]) for fold in folds] == ["Cells 3 activities", "Genes 1 to 25 of 33", "Genes 26 to 33 of 33"]
    assert [len(fold.xpath(".//tbody/tr")) for fold in folds] == [3, 25, 8]
    for activity, opened in (("", []), ("229", ["Genes 26 to 33 of 33"])):
        assert list(map(words, panel.page("/materials", activity=activity).xpath("//details[@open]/summary"))) == opened
