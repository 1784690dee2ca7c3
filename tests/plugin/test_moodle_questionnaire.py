"""The questionnaire in a real Moodle."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from studylens.ingest.questionnaire import ITEMS
from support.moodle_site import PASSWORD
from support.page_checks import PHONE, assert_accessible
from support.panel_course import PanelCourse

EXPORTED = r"""$export = new local_studylens\privacy\export(context_user::instance($id), $id);
    return (fn() => $this->answers())->call($export);"""
with_and_without_scripts = pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "noscripts"])


@pytest.fixture(scope="module")
def course(moodle):
    return PanelCourse(moodle, size=1)


@pytest.fixture
def student(moodle, course):
    user = moodle.user()
    moodle.enrol(user, course.id)
    return user


@pytest.fixture
def sheet(moodle, student):
    return lambda: "".join(row["sheet"] for row in moodle.rows("answer", userid=student["id"]))


@pytest.fixture
def opened(course, student, log_in):
    def opened(scripts=True, **params):
        page = log_in(student, java_script_enabled=scripts, viewport=PHONE)
        page.goto(course.url("questionnaire", **params))
        return page

    return opened


def tick(page, answer, *numbers):
    for number in numbers:
        page.locator(f"[name='answer[{number}]'][value={answer}]").press("Space")


def part(dimension):
    return [item + 1 for item in ITEMS[dimension]]


def press(page, name="Save and go on"):
    with page.expect_navigation():
        page.get_by_role("button", name=name).press("Enter")


def status(page):
    return page.locator(".sl-sticky [role=status]")


def notice(page):
    return page.locator("#user-notifications")


@contextmanager
def licensed(moodle):
    wording = "\n".join(f"Licensed <i>{number}</i>|this|that" for number in range(1, 45))
    moodle.php("set_config('wording', $wording, 'local_studylens');", wording=wording)
    try:
        yield
    finally:
        moodle.php("set_config('wording', '', 'local_studylens');")


def test_a_part_gives_its_result_at_once_and_serves_every_course(moodle, student, opened, sheet):
    page = opened(part=3)
    expect(page.locator(".sl-question")).to_have_count(11)
    expect(page.locator(".local-studylens")).to_contain_text("not the Index of Learning Styles (ILS)")
    tick(page, "b", *part("input"))
    expect(page.locator(".sl-result")).to_contain_text("Strongly verbal. You like words")
    expect(page.locator("[aria-current=step]")).to_contain_text("Strongly verbal")
    assert sheet() == "--b-" * 11 + "-" * 11
    assert_accessible(page)

    other = moodle.course()
    moodle.enrol(student, other)
    page.goto(f"/local/studylens/own.php?id={other}")
    expect(page.locator(".sl-dimension").nth(2)).to_contain_text(re.compile("Strongly verbal.*From your answers", re.S))
    page.get_by_role("link", name="Carry on").click()
    page.get_by_text("Take my answers back").click()
    press(page, "Delete all my answers")
    assert sheet() == "-" * 55 and moodle.rows("answer", userid=student["id"])[0]["bywording"] == "{}"


def test_it_can_be_finished_without_scripts_and_resumes_at_the_first_open_question(course, opened, sheet):
    page = opened(scripts=False)
    tick(page, "a", *part("processing"))
    press(page)
    expect(notice(page)).to_contain_text("Strongly active")
    tick(page, "b", 2, 6, 14)
    press(page)
    expect(notice(page)).to_contain_text("Answer 8 more")
    page.goto(course.url("questionnaire"))
    expect(page.get_by_role("heading", name="Part 2 of 5")).to_be_visible()
    expect(page.locator("[name='answer[10]']").first).to_be_focused()
    for dimension in list(ITEMS)[1:]:
        tick(page, "b", *part(dimension))
        press(page)
    assert "own.php" in page.url and sheet() == "abbb" * 11 + "b" * 11


@with_and_without_scripts
def test_answers_outlast_the_login(moodle, student, opened, sheet, scripts):
    page = opened(scripts)
    page.wait_for_load_state("networkidle")  # a late request of Moodle's own would lead to the login page
    moodle.php(r"\core\session\manager::destroy_user_sessions($id);", id=student["id"])
    tick(page, "b", 1, 5)
    if scripts:
        expect(status(page)).to_contain_text("you are logged out")
    press(page)
    assert "/login/" in page.url and sheet() == ""
    page.wait_for_load_state("networkidle")  # Moodle's script replaces the password field
    page.locator("#username").fill(student["username"])
    page.locator("#password").fill(PASSWORD)
    page.locator("#loginbtn").press("Enter")
    expect(page.locator(".sl-question :checked")).to_have_count(2)
    assert sheet() == "b---b" + "-" * 50


def test_answers_outlast_a_lost_connection_and_a_closed_tab(course, opened, sheet):
    page = opened(part=5)
    page.route("**/questionnaire.php*", lambda route: route.abort())
    tick(page, "b", 55)
    expect(status(page)).to_contain_text("Not saved yet")
    later = page.context.new_page()
    page.close()
    later.goto(course.url("questionnaire"))
    expect(status(later)).to_have_text("Saved. 1 of 55 answered")
    assert sheet() == "-" * 54 + "b"


def test_answers_are_not_saved_to_whoever_logs_in_next(moodle, course, opened, sheet, log_in):
    page, other = opened(scripts=False), log_in(course.students[0])
    page.context.add_cookies(other.context.cookies())
    tick(page, "a", 1)
    press(page)
    expect(notice(page)).to_contain_text("another account")
    assert sheet() == "" and not moodle.rows("answer", userid=course.students[0]["id"])


@with_and_without_scripts
def test_a_stale_tab_neither_overwrites_nor_deletes_newer_answers(opened, sheet, scripts):
    new = opened(scripts=False)
    tick(new, "a", 1)
    press(new)
    old, older = opened(scripts), opened(scripts)
    tick(new, "b", 1, 5)
    press(new)
    tick(old, "a", 5)
    if scripts:
        expect(status(old)).to_contain_text("in another window")
    tick(old, "a", 9)
    press(old)
    assert sheet() == "b---b---a" + "-" * 46
    expect(old.locator("[name='answer[5]'][value=b]")).to_be_checked()
    older.get_by_text("Take my answers back").press("Enter")
    press(older, "Delete all my answers")
    expect(notice(older)).to_contain_text("Nothing was deleted")
    tick(old, "a", 5)
    press(old)
    assert sheet() == "b---a---a" + "-" * 46


def test_other_wording_shows_no_old_answer_and_loses_none(moodle, course, student, opened, sheet):
    before = "aa--" * 2 + "a---" * 9 + "b" * 11
    moodle.insert("answer", [{"userid": student["id"], "sheet": before, "timemodified": 1}])
    page, stale = opened(part=1), opened(part=3)
    expect(page.locator(".sl-question :checked")).to_have_count(11)
    with licensed(moodle):
        tick(stale, "a", 3)
        expect(status(stale)).to_contain_text("The questions were changed")
        page.reload()
        expect(page.locator("legend").first).to_have_text("1. Licensed <i>1</i>")
        expect(page.locator(".local-studylens")).to_contain_text("Your site supplied the first 44 questions")
        expect(page.locator(".sl-question :checked")).to_have_count(0)
        expect(page.locator(".sl-result")).to_contain_text("earlier result (Strongly active) stands")
        tick(page, "b", *part("processing")[:10])
        expect(status(page)).to_have_text("Saved. 21 of 55 answered")
        assert sheet() == before
        tick(page, "b", 41)
        expect(page.locator(".sl-result")).to_contain_text("Strongly reflective")
        assert sheet()[:44:4] == "b" * 11
    exported = moodle.php(EXPORTED, id=student["id"])
    assert "1. A practice quiz opens before the week's lesson. I usually… take it straight away" in exported[0]
    assert exported[-1] == "41. Answer b, to a wording of this question that is no longer in use"
    for number, ticked in ((1, 11), (2, 2)):
        page.goto(course.url("questionnaire", part=number))
        expect(page.locator(".sl-question [value=a]:checked")).to_have_count(ticked)
