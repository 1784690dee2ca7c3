"""`studylens serve`, in Chromium."""

import re
import socket
import subprocess
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from studylens.jobs.workspace.folder import FILES, Workspace
from studylens.plugin.web.app import create_app
from support.cli import COMMAND, studylens
from support.page_checks import PHONE, assert_accessible, downloaded_rows, listed_names
from support.panel_rows import NAMES, course_rows, workspace_results


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    Workspace(folder).claim(FILES)
    workspace_results(folder, *(course_rows(f"a/{mode} &", mode=mode) for mode in ("bands", "starter", "finished")))
    return folder


@pytest.fixture(scope="module")
def address(workspace):
    command = [*COMMAND, "serve", "--workspace", workspace, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.terminate()


@pytest.fixture
def page(browser, address):
    """At the list of courses. Any error in the console, or request to another server, fails the test."""
    page, faults = browser.new_page(), []
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("request", lambda sent: urlsplit(sent.url).netloc != urlsplit(address).netloc and faults.append(sent.url))
    page.set_default_timeout(15_000)
    page.goto(address)
    yield page
    page.close()
    assert not faults


def follow(page, *links):
    for name in links:
        page.get_by_role("link", name=name).first.click()
        page.wait_for_load_state()


def test_it_prints_a_loopback_address_with_a_token(address):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", address)


@pytest.mark.parametrize("path", ["/", "/course", "/learner", "/preferences", "/materials", "/settings"])
def test_no_page_opens_without_the_token(tmp_path, path):
    client = create_app(workspace_results(tmp_path, course_rows()), "secret").test_client()
    for token in (None, "", "secre", "sécret"):
        refused = client.get(path, query_string={"id": "c1", "user": "1", "download": "1", "token": token})
        assert refused.status_code == 403
        assert "Vega" not in refused.text and "secret" not in refused.text
    assert client.get(path, query_string={"id": "c1", "user": "1", "token": "secret"}).status_code == 200
    assert client.post(path, query_string={"token": "secret"}).status_code == 405


def test_what_is_missing_is_explained(tmp_path):
    results = workspace_results(tmp_path)
    client = create_app(results, "t").test_client()
    assert "no results yet" in client.get("/?token=t").text
    workspace_results(tmp_path, course_rows())
    results.finish_run(results.start_run(None), "failed")
    assert "The last run failed" in client.get("/course?token=t&id=c1").text
    for path, words in (("/course?id=c2", "no such course"), ("/learner?id=c1&user=99", "no such student")):
        answer = client.get(f"{path}&token=t")
        assert answer.status_code == 404 and words in answer.text


def test_bad_options_get_one_line(tmp_path, workspace):
    assert "no workspace here" in studylens("serve", "--workspace", tmp_path, expect=2).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in studylens("serve", "--workspace", workspace, "--port", taken.getsockname()[1], expect=2).err


def test_from_the_course_list_to_a_learner(page):
    expect(page.get_by_role("row", name="Biology <i>bands</i>")).to_contain_text("12 high, 9 medium")
    expect(page.locator("main")).to_contain_text("That needs 40 students with both a questionnaire and enough activity")
    follow(page, "bands")
    assert listed_names(page) == NAMES[:25]
    expect(page.get_by_role("row", name=NAMES[0])).to_contain_text("High 95%")
    expect(page.locator(".sl-reasons div").first).to_have_css("display", "list-item")
    expect(page.get_by_role("checkbox")).to_have_count(0)
    follow(page, NAMES[0])
    for words in (
        "Last seen 16 days ago (class median: 2)",
        "49%, and probably between 31% and 66%",
        "Strongly visual",
        "97% sure of the direction",
        "Opening videos: 12 for every 100 things opened or posted",
        "Has moved towards",
        "Worth going over after Practice quiz",
        "Notes & {{more}}",
        "Updated 20 Mar 2026",
    ):
        expect(page.locator("main")).to_contain_text(words)
    expect(page.get_by_role("img", name="Chance of not passing")).to_be_visible()
    expect(page.get_by_role("img", name="Activity each week")).to_be_visible()


def test_paging_sorting_searching_and_filtering(page):
    follow(page, "bands", "Next")
    assert listed_names(page) == NAMES[25:]
    follow(page, "Last seen")
    assert listed_names(page)[0] == NAMES[3]
    page.get_by_role("searchbox").fill("jose")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert listed_names(page) == ["José Álvarez"]
    page.get_by_label("Group", exact=True).select_option("Red")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_role("heading", name="10 students")).to_be_visible()
    follow(page, "4 High risk")
    assert listed_names(page) == NAMES[:12:3]


def test_the_download_has_every_page_and_no_formula(page):
    follow(page, "bands")
    rows = downloaded_rows(page)
    assert [row["Student"] for row in rows] == ["'=1+1 Vega", *NAMES[1:]]
    assert (rows[0]["Risk"], rows[0]["Chance of not passing (%)"]) == ("High", "95")


def test_the_starter_is_an_order_without_bands(page):
    follow(page, "starter")
    expect(page.get_by_role("row", name=NAMES[1])).to_contain_text("No. 2")
    expect(page.locator(".sl-high, .sl-medium, .sl-chance")).to_have_count(0)


def test_a_finished_course_shows_how_its_warnings_turned_out(page):
    follow(page, "finished")
    expect(page.get_by_role("row", name="Week 3")).to_contain_text("8 of 30 (27%) 6 of 8 (75%) 6 of 10 (60%)")


def test_settings_can_be_read_and_not_changed(page):
    follow(page, "finished", "See the settings")
    expect(page.get_by_role("group", name="Pass mark")).to_contain_text("so 50% is assumed")
    expect(page.get_by_role("row", name="Practice quiz")).to_contain_text(re.compile("Optional.*Done by 3 of 30", re.S))
    expect(page.locator("main")).not_to_contain_text("aiting")
    expect(page.locator("form, input, select")).to_have_count(0)


def test_materials_show_fit_and_gaps(page):
    follow(page, "bands", "Materials")
    expect(page.get_by_role("row", name="Cell diagram")).to_contain_text("Visual 35%")
    expect(page.locator(".sl-gaps")).to_contain_text(re.compile(r"Genes has nothing for visual.* \d+ of the 29 with"))


@pytest.mark.parametrize("size", [{"width": 1280, "height": 800}, PHONE], ids=["desk", "phone"])
def test_pages_are_accessible(browser, address, size):
    page = browser.new_page(viewport=size, bypass_csp=True)  # axe is a script, and the pages allow none
    page.goto(address)
    for links in (
        (),
        ("bands",),
        (NAMES[0],),
        ("Preferences",),
        ("Materials",),
        ("Settings",),
        ("All courses", "finished"),
    ):
        follow(page, *links)
        assert_accessible(page, "html")
    page.close()
