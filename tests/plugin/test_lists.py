"""What the pages' SQL finds, against the rows that were published."""

import csv
import io
from datetime import datetime, timedelta
from urllib.parse import parse_qs
from zoneinfo import ZoneInfo

import lxml.html
import pytest

from studylens.jobs.workspace.folder import Workspace
from studylens.plugin.pages.published import PAGE_VERSION
from studylens.plugin.results.database import Results
from studylens.plugin.web.app import create_app
from support.panel_rows import course_rows, workspace_results
from support.releases import unpack

SIZE = 620


class Panel:
    def __init__(self, results):
        self.results, self.client = results, create_app(results, "t").test_client()

    def page(self, path="/course", **query):
        answer = self.client.get(path, query_string={"id": "c1", "token": "t", **query} if "?" not in path else None)
        assert answer.status_code == 200
        return lxml.html.fromstring(answer.text)

    def download(self, **query):
        text = self.client.get("/course", query_string={"id": "c1", "token": "t", "download": 1, **query}).text
        return list(csv.DictReader(io.StringIO(text.lstrip("\ufeff"))))


def ids_on(page):
    return [parse_qs(url)["user"][0] for url in page.xpath("//*[contains(@class, 'sl-roster')]/tbody//a/@href")]


@pytest.fixture(scope="module")
def rows():
    rows = course_rows(learners=[str(number) for number in range(1, SIZE + 1)], mode="starter")
    for risk in rows["risk"]:
        risk["score"] = round(risk["score"], 2)  # for ties
    rows["learner"][40]["name"], rows["learner"][41]["name"] = "Bjørn Иванов", None
    return rows


@pytest.fixture(scope="module")
def panel(rows, tmp_path_factory):
    return Panel(workspace_results(tmp_path_factory.mktemp("lists"), rows))


@pytest.mark.parametrize("mode", ["bands", "starter", "none", "finished"])
@pytest.mark.parametrize("group", ["", "Red"])
def test_a_count_is_the_length_of_the_list_that_it_leads_to(tmp_path, mode, group):
    panel = Panel(workspace_results(tmp_path, course_rows(mode=mode)))
    tiles = panel.page(group=group).find_class("sl-tile")
    counts = [int(tile.text_content().split()[0]) for tile in tiles]
    assert len(tiles) >= 3 and sum(counts) > 0
    assert [len(ids_on(panel.page(tile.get("href").replace("#sl-students", "&long=1")))) for tile in tiles] == counts


@pytest.mark.parametrize("reverse", [0, 1])
def test_pages_hold_everyone_once_with_ties_by_name_and_the_unknown_last(rows, panel, reverse):
    name = {row["learner"]: (row["name"] or f"Learner {row['learner']}").casefold() for row in rows["learner"]}
    trend = {row["learner"]: row["trend"] for row in rows["risk"]}
    order = sorted(name, key=lambda i: (trend[i] is None, (trend[i] or 0) * (1 if reverse else -1), name[i], i))
    query = {"sort": "trend", "reverse": reverse}
    assert [each for page in range(1, 5) for each in ids_on(panel.page(page=page, long=1, **query))] == order
    assert ids_on(panel.page(page=999, **query)) == order[600:]
    assert [row["ID"] for row in panel.download(**query)] == order


def test_places_are_among_those_shown_and_ties_share_one(rows, panel):
    scores = {row["learner"]: row["score"] for row in rows["risk"][::3]}
    expected = {learner: 1 + sum(other > score for other in scores.values()) for learner, score in scores.items()}
    assert {row["ID"]: int(row["Least engaged"]) for row in panel.download(group="Red")} == expected


@pytest.mark.parametrize(
    ("search", "found"),
    [("bjorn", ["41"]), ("BJØRN иванов", ["41"]), ("ivanov", ["41"]), ("learner 42", ["42"]), ("%", []), ("'", [])],
)
def test_search(panel, search, found):
    assert ids_on(panel.page(search=search)) == found


def test_an_erased_student_leaves_counts_places_and_medians_at_once(tmp_path):
    rows = course_rows(learners=["1", "2", "3"], mode="starter")
    for row, first_week in zip(rows["learner"], (10, 20, 40), strict=True):
        row["weekly"][0] = first_week
    panel = Panel(workspace_results(tmp_path, rows))

    def first_weeks_median():
        figures = panel.page("/learner", user=3).xpath("//*[@aria-labelledby='sl-weekly']//tbody/tr[1]/td/text()")
        return int(figures[1])

    assert first_weeks_median() == 20 and "3 students" in panel.page().text_content()
    for erased in ("1", "2"):
        panel.results.erase(erased)
        assert f"{3 - int(erased)} student" in panel.page().text_content()
    assert first_weeks_median() == 40
    assert "Number 1 of 1" in panel.page("/learner", user=3).text_content()
    assert panel.results.rows("course")[0]["typical"] is None


def test_results_of_another_version_wait_for_the_next_run(tmp_path):
    panel = Panel(workspace_results(tmp_path, course_rows()))
    with panel.results.engine.begin() as connection:
        connection.execute(panel.results.tables["course"].update().values(pageversion=PAGE_VERSION + 1))
    for path in ("/course", "/preferences", "/learner", "/materials"):
        text = panel.page(path, user=1).text_content()
        assert "results come back after the next nightly run" in text and "Vega" not in text
    assert panel.download() == []


@pytest.mark.parametrize("site", ["moodle", "files"])
def test_a_released_workspace_is_served_without_a_run(tmp_path, site):
    panel = Panel(Results.workspace(Workspace.open(unpack("0.1.0", tmp_path) / f"{site}-workspace").results_path))
    learners = panel.results.frame("learner")
    assert len(panel.page("/").xpath("//tbody/tr")) == len(panel.results.rows("course"))
    for course, theirs in learners.groupby("course")["learner"]:
        assert sorted(ids_on(panel.page(id=course, long=1))) == sorted(theirs)
        assert "Class median" in panel.page("/learner", id=course, user=theirs.iloc[0]).text_content()
        assert "Rests on" in panel.page("/preferences", id=course).text_content()
        assert "Suggested to" in panel.page("/materials", id=course).text_content()


def test_missing_work_that_cannot_be_told_is_not_shown_as_none(tmp_path):
    rows = course_rows(mode="starter")
    for row in rows["learner"]:
        row["missing"] = None
    panel = Panel(workspace_results(tmp_path, rows))
    assert "Missing work" not in panel.page().text_content() + panel.page("/learner", user=1).text_content()
    assert {row["Missing work"] for row in panel.download()} == {""}


def test_whoever_has_a_grade_is_shown_it_even_without_a_pass_mark(tmp_path):
    rows = course_rows(learners=["1", "2", "3"], mode="finished")
    rows["course"][0] |= {"passsource": "sheet", "passpercent": None}
    for row, grade in zip(rows["learner"], (0, 12.5, None), strict=True):
        row |= {"passed": None, "finalgrade": grade, "finalgrademax": None}
    panel = Panel(workspace_results(tmp_path, rows))
    shown = {row["ID"]: (row["Result"], row["Final grade"], row["Pass mark (%)"]) for row in panel.download()}
    assert shown == {"1": ("No pass mark", "0.0", ""), "2": ("No pass mark", "12.5", ""), "3": ("No grade", "", "")}


@pytest.mark.parametrize("as_of", ["2026-03-30 00:30", "2026-10-26 23:30"])
def test_a_week_away_is_seven_of_the_courses_days_when_the_clocks_change(tmp_path, as_of):
    now = datetime.fromisoformat(as_of).replace(tzinfo=ZoneInfo("Europe/Berlin"))
    rows = course_rows(learners=["1", "2"], now=int(now.timestamp()))
    rows["course"][0]["timezone"] = "Europe/Berlin"
    midnight = (now - timedelta(days=6)).replace(hour=0, minute=0).timestamp()
    rows["learner"][0]["lastseen"], rows["learner"][1]["lastseen"] = midnight - 1, midnight
    assert ids_on(Panel(workspace_results(tmp_path, rows)).page(show="away")) == ["1"]
