"""The teacher's pages in a real Moodle."""

import re

import lxml.html
import pytest
from playwright.sync_api import expect

from studylens.plugin.web.app import create_app
from support.page_checks import PHONE, assert_accessible, downloaded_rows, listed_names
from support.panel_course import PanelCourse, refusal
from support.panel_rows import DAY, NAMES, workspace_results


@pytest.fixture(scope="module")
def course(moodle):
    return PanelCourse(moodle)


def send(page, text):
    page.get_by_role("button", name="Message selected students").click()
    page.get_by_label("Message", exact=True).fill(text)
    page.get_by_role("button", name=re.compile(r"Send \d+ message")).click()
    page.wait_for_url("**/index.php*")


def test_from_the_course_to_a_learner_whose_viewing_is_logged(moodle, course, log_in):
    page = log_in(course.teacher)
    page.goto(f"/course/view.php?id={course.id}")
    page.locator(".secondary-navigation").get_by_text("More").click()
    page.locator(".secondary-navigation").get_by_text("StudyLens").click()
    expect(page.get_by_role("heading", name="30 students")).to_be_visible()
    assert listed_names(page) == NAMES[:25]
    page.get_by_role("link", name=NAMES[1]).click()
    expect(page.get_by_role("heading", name="<b>x</b> Young")).to_be_visible()
    expect(page.locator(".local-studylens")).to_contain_text("Last seen 16 days ago (class median: 2)")
    logged = moodle.php(
        "return array_values($DB->get_records('logstore_standard_log', $where, '', 'id, userid, relateduserid'));",
        where={"eventname": r"\local_studylens\event\learner_viewed", "courseid": course.id},
    )
    assert [(int(row["userid"]), int(row["relateduserid"])) for row in logged] == [
        (course.teacher["id"], course.students[1]["id"])
    ]


def test_filter_search_sort_page_and_download(course, log_in):
    page = log_in(course.teacher)
    page.goto(course.url(page=2))
    assert listed_names(page) == NAMES[25:]
    assert [row["Student"] for row in downloaded_rows(page)] == ["'=1+1 Vega", *NAMES[1:]]
    for search, found in (("alvarez JOSE", [NAMES[2]]), ("<b>x", [NAMES[1]]), ("%", [])):
        page.get_by_label("Search by name").fill(search)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert listed_names(page) == found
    page.locator("#sl-group").select_option(label="Blue")
    page.get_by_role("button", name="Show", exact=True).click()
    expect(page.get_by_role("heading", name="10 students")).to_be_visible()
    with page.expect_navigation():
        page.get_by_role("columnheader").get_by_role("link", name="Risk").click()
    assert listed_names(page) == NAMES[1::3][::-1]


def test_moodle_and_the_standalone_panel_show_the_same(moodle, course, log_in, tmp_path):
    def words(html, part):
        text = " ".join(node.text_content() for node in lxml.html.fromstring(html).xpath(part))
        return re.sub(r"\d\d:\d\d|\d+ \w{3,4} 20\d\d", "", text).split()  # the two may be in different time zones

    client = create_app(workspace_results(tmp_path, course.rows), "t").test_client()
    page, user = log_in(course.teacher), course.students[0]["id"]
    for script, path, part in (
        ("index", "course", "//*[@class='sl-columns'] | //*[@class='sl-reasons'] | //*[@aria-labelledby='sl-models']"),
        (
            "preferences",
            "preferences",
            "//section[.//*[@id='sl-spread' or @id='sl-similar' or @id='sl-stylemodels']][@class='sl-card']",
        ),
        ("learner", "learner", "//section[@class='sl-card'][@aria-labelledby!='sl-followup']"),
        ("materials", "materials", "//*[@aria-labelledby='sl-gaps'] | //*[@data-label='Suits']"),
    ):
        standalone = words(client.get(f"/{path}?token=t&id={course.id}&user={user}").text, part)
        assert len(standalone) > 100
        url = course.url(tab=script) if script == "preferences" else course.url(script, user=user)
        assert words(page.request.get(url).text(), part) == standalone


def test_messaging_by_keyboard_leaves_a_history(moodle, log_in):
    course = PanelCourse(moodle, size=3)
    page = log_in(course.teacher)
    page.goto(course.url())
    page.get_by_label("Select everyone on this page").press("Space")
    page.get_by_label(f"Select {NAMES[2]}").press("Space")
    send(page, "Hello {firstname}, is 1 < 2?")
    expect(page.locator("#user-notifications")).to_contain_text("sent to 2 students")
    assert [bool(text) for text in page.locator("[data-label=Contacted]").all_inner_texts()] == [True, True, False]
    sent = moodle.php(
        """require_once($CFG->dirroot . '/message/lib.php');
        $messages = $DB->get_records('messages', ['useridfrom' => $id]);
        return array_map('message_format_message_text', array_values($messages));""",
        id=course.teacher["id"],
    )
    shown = sorted(lxml.html.fromstring(html).text_content() for html in sent)
    assert shown == ["Hello <b>x</b>, is 1 < 2?", "Hello =1+1, is 1 < 2?"]
    page.get_by_role("link", name=NAMES[0]).click()
    expect(page.get_by_role("region", name="Follow-up")).to_contain_text("Tess Teacher sent a message")


def test_a_site_without_conversations_sends_a_notification(moodle, log_in):
    course = PanelCourse(moodle, size=1)
    moodle.php("set_config('messaging', 0);")
    try:
        page = log_in(course.teacher)
        page.goto(course.url())
        page.get_by_label(f"Select {NAMES[0]}").check()
        send(page, "How is it going?")
    finally:
        moodle.php("set_config('messaging', 1);")
    where = {"useridto": course.students[0]["id"], "component": "local_studylens"}
    assert (
        moodle.php("return $DB->get_field('notifications', 'fullmessage', $where);", where=where) == "How is it going?"
    )


def test_a_teachers_correction_of_material_shows_at_once(moodle, log_in):
    course = PanelCourse(moodle, size=6)
    page = log_in(course.teacher)
    page.goto(course.url("materials"))
    expect(page.locator(".sl-gaps")).to_contain_text("Genes has nothing for visual learners")
    page.get_by_role("link", name="Change Lecture").click()
    page.locator("#id_kindset").select_option(label="I will choose")
    page.locator("#id_poleset").select_option(label="I will choose")
    for label, ticked in (("Video", True), ("Visual", True), ("Verbal", False), ("Reflective", False)):
        page.get_by_role("checkbox", name=label).set_checked(ticked)
    assert_accessible(page)
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_role("row", name="Lecture")).to_contain_text(re.compile("Content, Video.*Visual 100%", re.S))
    expect(page.locator(".local-studylens")).not_to_contain_text("nothing visual")
    [saved] = moodle.rows("material", courseid=course.id)
    assert (saved["kinds"], saved["poles"]) == ('["content","video"]', '["visual"]')

    page.get_by_role("link", name="Change Lecture").click()
    page.locator("#id_kindset").select_option(index=0)
    page.locator("#id_poleset").select_option(index=0)
    page.get_by_role("button", name="Save changes").click()
    expect(page.locator(".sl-gaps")).to_contain_text("Genes has nothing for visual learners")
    assert not moodle.rows("material", courseid=course.id)


def test_topics_without_a_name_are_told_apart_by_number(moodle, log_in):
    course = PanelCourse(moodle, size=6)
    moodle.php(
        """$DB->set_field('course_sections', 'name', null, ['course' => $course]);
        rebuild_course_cache($course, true);""",
        course=course.id,
    )
    page = log_in(course.teacher)
    page.goto(course.url("materials"))
    expect(page.locator(".sl-gaps")).to_contain_text("Topic 2 has nothing for visual learners")
    assert page.locator(".sl-map tbody th").all_inner_texts()[1:] == ["Topic 1", "Topic 2"]


def test_empty_and_stale_pages_say_why(moodle, log_in):
    course = PanelCourse(moodle, size=2)
    page = log_in(course.teacher)
    for mode, words in (("none", "no warnings yet"), ("starter", "order of engagement"), ("finished", "turned out")):
        course.publish(mode)
        page.goto(course.url())
        expect(page.locator(".local-studylens")).to_contain_text(words)
        page.goto(course.url("learner", user=course.students[0]["id"]))
    course.publish(age=5 * DAY)
    page.goto(course.url())
    expect(page.locator(".sl-warning")).to_contain_text("out of date")
    new = moodle.course()
    moodle.enrol(course.teacher, new, "editingteacher")
    for script in ("index", "materials"):
        page.goto(f"/local/studylens/{script}.php?id={new}")
        expect(page.locator(".sl-empty")).to_contain_text("Results are made each night")
    moodle.php("set_config('scope', 'chosen', 'local_studylens');")
    try:
        assert "not turned on for this course" in refusal(page, course.url())
        assert "/local/studylens/index" not in page.request.get(f"/course/view.php?id={course.id}").text()
    finally:
        moodle.php("set_config('scope', 'all', 'local_studylens');")


@pytest.mark.parametrize("size", [{"width": 1366, "height": 800}, PHONE], ids=["desk", "phone"])
def test_pages_are_accessible(course, log_in, size):
    page = log_in(course.teacher, viewport=size)
    for script in ("index", "learner", "materials", "message"):
        page.goto(course.url(script, user=course.students[0]["id"]))
        assert_accessible(page)


def test_a_search_goes_by_the_name_that_the_viewer_is_shown(moodle, log_in):
    course = PanelCourse(moodle, size=3)
    page = log_in(course.teacher)

    def found(search):
        page.goto(course.url(search=search))
        return listed_names(page)

    moodle.php(
        "require_once($CFG->dirroot . '/user/lib.php'); user_update_user($user, false);",
        user={"id": course.students[2]["id"], "lastname": "Bjørnsen", "alternatename": "Pepe"},
    )
    assert (found("bjornsen"), found("BJØRN"), found("alvarez"), found("pepe")) == (["José Bjørnsen"],) * 2 + ([], [])
    moodle.php("set_config('alternativefullnameformat', 'firstname (alternatename)');")
    try:
        assert (found("pepe"), found("young")) == (["José (Pepe)"], [])
    finally:
        moodle.php("set_config('alternativefullnameformat', 'language');")


def test_a_tab_needs_no_script_of_its_own(course, log_in):
    page = log_in(course.teacher)
    page.goto(course.url(tab="materials"))
    expect(page.locator(".sl-gaps")).to_contain_text("Genes has nothing for visual learners")
