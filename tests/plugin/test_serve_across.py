"""Named work, the Activities tab and the pages that span courses, without Moodle."""

import lxml.html
import pytest

from studylens.ingest.features.checklist import LATE, LETTERS
from studylens.plugin.pages.work import STATE_OF_LETTER
from studylens.plugin.web.app import create_app
from support.panel_rows import course_rows, workspace_results


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    courses = course_rows("c1"), course_rows("c2", mode="finished"), course_rows("c3", learners=["1", "2", "3"])
    client = create_app(workspace_results(tmp_path_factory.mktemp("results"), *courses), "t").test_client()
    return lambda path, **params: lxml.html.fromstring(client.get(path, query_string={"token": "t", **params}).text)


def rows(page, table="//table"):
    return [" ".join(row.text_content().split()) for row in page.xpath(f"{table}/tbody/tr")]


def test_the_pages_read_the_letters_that_the_engine_writes():
    written = {letter: state.replace("marked", "handed_in") for state, letter in LETTERS.items() if letter != "-"}
    assert written | {LATE: "handed_in"} == STATE_OF_LETTER


def test_each_count_of_those_who_have_not_leads_to_a_list_of_that_length(get):
    page = get("/activities", id="c1")
    assert any(row.startswith("Practice quiz") and "18 of 30 (60%) · 3 late" in row for row in rows(page))
    links = page.xpath("//*[contains(@class, 'sl-those')]/a")
    assert len(links) == 8
    for link in links:
        asked = dict(part.split("=") for part in link.get("href").split("?")[1].split("#")[0].split("&"))
        assert len(rows(get("/course", long=1, **asked), "//table[contains(@class, 'sl-roster')]")) == int(
            link.text.split()[0]
        )


def test_a_learners_work_is_listed_by_name(get):
    work = rows(get("/learner", id="c1", user="15"), "//*[@aria-labelledby='sl-work']/table")
    assert work[0].startswith("Practice quiz Handed in late") and work[0].endswith("85%")


def test_the_week_has_only_running_courses_and_nothing_to_send(get):
    page = get("/week")
    assert [" ".join(h.text_content().split()) for h in page.xpath("//h2")] == [
        "Newly in need 5",
        "Still waiting for contact 2",
    ]
    assert not page.xpath("//form | //input") and "finished" not in page.text_content()


def test_courses_side_by_side_hide_small_groups(get):
    large, small, finished = rows(get("/programme"))
    assert "6 of 30 (20%)" in large and "fewer than 5" in small and " of 3" not in small and "has finished" in finished
