"""The teacher's last word on dates, the pass mark and expected work, in a real Moodle and through real nights."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from support.page_checks import PHONE, assert_accessible, downloaded_rows
from support.panel_course import refusal
from support.panel_rows import DAY
from support.panel_term import listed_rows, tiles


def fact(page, name):
    return page.get_by_role("group", name=name, exact=True)


def save(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Save changes").click()


def day_of(term, days):
    zone = term.php("return core_date::get_server_timezone();")
    return datetime.fromtimestamp(term.at(days), ZoneInfo(zone))


def choose_dates(term, page, start=None, end=None):
    page.goto(term.url(tab="settings"))
    for label, days in (("Choose the first day", start), ("Choose the last day", end)):
        page.get_by_label(label).fill("" if days is None else f"{day_of(term, days):%Y-%m-%d}")
    save(page)


def results(term, page):
    return [row["Result"] for _, row in sorted(listed_rows(page.request.get(term.url()).text()).items())]


def test_a_pass_mark_is_said_to_be_assumed_until_a_teacher_chooses_one(new_term, log_in):
    term = new_term(start=-90, end=-10, taught_until=-11)
    term.item("Exam", [49.5, 49.4, 80, 50, 20, None])
    term.night()
    page = log_in(term.teacher)
    assumed = "The gradebook sets no grade to pass, so a pass mark of 50% is assumed"
    for url in (term.url("learner", user=term.students[0]["id"]), term.url()):
        page.goto(url)
        expect(page.locator(".local-studylens")).to_contain_text(assumed)
    assert {(row["Pass mark (%)"], row["Pass mark is assumed"]) for row in downloaded_rows(page)} == {("50", "yes")}
    before = ["Did not pass", "Did not pass", "Passed", "Passed", "Did not pass", "No grade"]
    assert results(term, page) == before

    page.get_by_role("link", name="See the settings").click()
    expect(fact(page, "Pass mark")).to_contain_text("so 50% is assumed")
    page.get_by_label("Choose the pass mark").fill("49,5")
    save(page)
    expect(fact(page, "Pass mark")).to_contain_text("Waiting for the next run: 49.5%")
    term.night()  # nothing else about this finished course has changed
    page.reload()
    expect(fact(page, "Pass mark")).to_contain_text("Pass mark: 49.5%")
    expect(page.locator(".local-studylens")).not_to_contain_text("aiting")
    assert results(term, page) == ["Passed", *before[1:]]

    page.get_by_label("Go back to the automatic pass mark").check()
    save(page)
    expect(fact(page, "Pass mark")).to_contain_text("Waiting for the next run: back to automatic")
    assert not term.moodle.rows("setting", courseid=term.id)
    term.php("set_config('passpercent', '49,4', 'local_studylens');")
    try:
        term.night()
    finally:
        term.php("set_config('passpercent', '', 'local_studylens');")
    page.reload()
    expect(fact(page, "Pass mark")).to_contain_text("so 49.4% is assumed")
    assert results(term, page) == ["Passed", "Passed", *before[2:]]


def test_work_can_be_made_optional_or_expected_and_that_taken_back(new_term, log_in):
    term = new_term()
    essay, extra = (term.activity("assign", name, duedate=term.at(-9)) for name in ("Essay", "Extra <i>x</i>"))
    term.hand_in(essay, term.students[:4], -10)
    term.hand_in(extra, term.students[:1], -10)
    term.item("Oral", [70, 80])
    term.night()
    page = log_in(term.teacher)

    def missing():
        return [row["Missing work"] for _, row in sorted(listed_rows(page.request.get(term.url()).text()).items())]

    assert missing() == ["0"] * 4 + ["1 Essay"] * 2
    page.goto(term.url(tab="settings"))
    expect(page.get_by_role("row", name="Essay")).to_contain_text("Done by 4 of 6")
    expect(page.get_by_role("row", name="Extra")).to_contain_text("Under a third")
    expect(page.get_by_role("row", name="Oral")).to_contain_text("offline")
    for name, word in (("Essay", "Optional"), ("Extra", "Expected"), ("Oral", "Optional")):
        page.get_by_label(f"Your choice for {name}").select_option(label=word)
    save(page)
    expect(page.get_by_role("row", name="Essay")).to_contain_text("Waiting for the next run: Optional")
    expect(page.get_by_role("status").filter(has_text="waiting for the next nightly run")).to_be_visible()
    term.night()
    page.reload()
    assert page.locator("td .sl-badge").all_inner_texts() == ["Optional", "Expected", "Optional"]
    expect(page.locator(".local-studylens")).not_to_contain_text("aiting")
    assert missing() == ["0"] + ["1 Extra x"] * 5

    for name in ("Essay", "Extra"):
        page.get_by_label(f"Your choice for {name}").select_option(label="Automatic")
    save(page)
    term.night()
    assert missing() == ["0"] * 4 + ["1 Essay"] * 2


def test_chosen_dates_end_a_course_and_reopen_it(new_term, log_in):
    term = new_term()
    term.item("Exam", [70] * 6)
    page = log_in(term.teacher)
    choose_dates(term, page, -30, -2)  # before any run
    term.night()
    page.reload()
    end = day_of(term, -2)
    expect(fact(page, "End")).to_contain_text(f"End: {end.day} {end:%b %Y}")
    expect(fact(page, "Start")).to_contain_text("A teacher chose this date")
    assert tiles(page.request.get(term.url()).text())["Passed"] == 6
    choose_dates(term, page)
    term.night()
    page.reload()
    expect(fact(page, "End")).to_contain_text("This is the end date in the course's settings")
    assert "Passed" not in tiles(page.request.get(term.url()).text())


NEW_TERMS = {
    "reset": """reset_course_userdata((object) ['id' => $course,
        'unenrol_users' => [$DB->get_field('role', 'id', ['shortname' => 'student'])]]);""",
    "moved": "update_course((object) ['id' => $course, 'startdate' => time() - 60, 'enddate' => time() + 10 ** 7]);",
    "new class": """foreach (range(1, 4) as $i) $generator->enrol_user($generator->create_user(
        ['username' => uniqid('u')])->id, $course, 'student', 'manual', time() - 60);""",
}


@pytest.mark.parametrize("how", NEW_TERMS)
def test_one_terms_dates_do_not_govern_the_next(new_term, log_in, how):
    term = new_term(end=0)
    page = log_in(term.teacher)
    choose_dates(term, page, -30, -2)
    term.php("$DB->set_field('local_studylens_setting', 'timechosen', time() - DAYSECS, ['courseid' => $course]);")
    term.night()
    term.php(NEW_TERMS[how])
    page.reload()
    page.get_by_label("Choose the pass mark").fill("60")
    save(page)  # which sends the old dates back
    term.night()
    page.reload()
    for name in ("Start", "End"):
        expect(fact(page, name)).to_contain_text("was chosen for an earlier term, and is no longer used")
        expect(fact(page, name)).not_to_contain_text("A teacher chose")
    expect(fact(page, "Pass mark")).to_contain_text("Pass mark: 60%")
    expect(page.locator(".local-studylens")).not_to_contain_text("aiting")
    choose_dates(term, page, 1, 50)
    term.night()
    page.reload()
    expect(fact(page, "End")).to_contain_text("A teacher chose this date")
    expect(page.locator(".local-studylens")).to_contain_text("The course has not started yet")


@pytest.mark.parametrize("size", [{"width": 1366, "height": 800}, PHONE], ids=["desk", "phone"])
def test_mistakes_are_named_and_nothing_is_saved(new_term, log_in, size):
    term = new_term()
    term.activity("assign", "Essay", duedate=term.at(3))
    term.night()
    page = log_in(term.teacher, viewport=size)
    page.goto(term.url(tab="settings"))
    page.get_by_label("Your choice for Essay").select_option(label="Optional")
    page.get_by_label("Choose the pass mark").fill('"><b>')
    page.get_by_label("Choose the last day").fill("2001-01-01")
    save(page)
    expect(fact(page, "End")).to_contain_text("The last day cannot come before the first")
    expect(fact(page, "Pass mark")).to_contain_text("Give a percentage above 0")
    expect(page.get_by_label("Choose the pass mark")).to_have_value('"><b>')
    expect(page.get_by_label("Your choice for Essay")).to_have_value("optional")
    assert_accessible(page)
    empty = {"start": "", "end": "", "pass": "", "sesskey": page.evaluate("M.cfg.sesskey")}
    wrong = [{"pass": text} for text in ("0", "0,0", "100.5", "-1", "1e1", "49.555", "%")]
    for fields in (*wrong, {"start": "2027-02-30"}, {"end": "tomorrow"}, {"start": "2099-01-01"}):
        assert "Nothing was saved" in page.request.post(term.url("choose"), form=empty | fields).text(), fields
    page.request.post(term.url("choose"), form=empty | {"pass": "60", "sesskey": "stale"})
    page.request.post(term.url("choose"), form=empty | {"work[cm1]": "optional"})
    assert not term.moodle.rows("setting", courseid=term.id) and not term.moodle.rows("workchoice", courseid=term.id)
    page.request.post(term.url("choose"), form=empty | {"pass": " 49.5 %"})
    page.goto(term.url(tab="settings"))
    expect(page.get_by_label("Choose the pass mark")).to_have_value("49.5")
    assert_accessible(page)


def test_a_tutor_reads_the_settings_without_the_classs_figures(new_term, log_in):
    term = new_term(groupmode=1)
    term.hand_in(term.activity("assign", "Essay", duedate=term.at(-9)), term.students[:4], -10)
    term.night()
    page = log_in(term.tutor)
    page.goto(term.url(tab="settings"))
    expect(page.get_by_role("row", name="Essay")).to_contain_text("Expected")
    expect(page.get_by_role("row", name="Essay")).not_to_contain_text("Done by")
    expect(page.locator(".local-studylens").locator("input:enabled, select, button")).to_have_count(0)
    expect(page.get_by_label("Warnings of risk")).to_be_checked()
    assert "permission" in refusal(page, term.url("choose"))


def test_backups_carry_the_choices_and_deletions_remove_them(moodle, new_term):
    term = new_term()
    essay, workshop = term.activity("assign", "Essay"), term.activity("workshop", "Peers")
    oral, _ = term.item("Oral", []), term.item("Other", [])
    assessing = int(term.php("return $DB->get_field('grade_items', 'id', ['courseid' => $course, 'itemnumber' => 1]);"))
    dates = {"timestart": term.at(-30), "timeend": term.at(30), "coursestart": term.at(-40)}
    moodle.insert("setting", [{"courseid": term.id, "passpercent": 49.5, "timechosen": term.now, **dates}])
    words = [(essay, 0, 0), (0, oral, 1), (0, assessing, 0)]
    moodle.insert("workchoice", [{"courseid": term.id, "cmid": c, "itemid": i, "expected": e} for c, i, e in words])

    def setting(course):
        return [
            [row[name] and float(row[name]) for name in (*dates, "passpercent")]
            for row in moodle.rows("setting", courseid=course)
        ]

    def work(course):
        named = """return array_map(fn($row) => [$row->cmid
                ? get_fast_modinfo($course)->get_cm($row->cmid)->name
                : $DB->get_field('grade_items', 'itemname', ['id' => $row->itemid, 'courseid' => $course]),
            (int) $row->expected],
            array_values($DB->get_records('local_studylens_workchoice', ['courseid' => $course])));"""
        return sorted(moodle.php(named, course=course))

    chosen, later = [["Essay", 0], ["Oral", 1], ["Peers (assessment)", 0]], 200 * DAY
    shifted = [[*(time + later for time in dates.values()), 49.5]]
    copy = term.copy(start=term.at(-40) + later)
    assert (setting(copy), work(copy)) == (shifted, chosen)
    replaced = term.copy(into=moodle.course(), target="EXISTING_DELETING")
    assert (setting(replaced), work(replaced)) == (setting(term.id), chosen)
    added_to = term.copy(into=moodle.course(), target="EXISTING_ADDING")
    assert (setting(added_to), work(added_to)) == ([[None, None, *setting(added_to)[0][2:3], 49.5]], chosen)

    term.php(
        """require_once($CFG->libdir . '/gradelib.php');
        duplicate_module(get_course($course), get_fast_modinfo($course)->get_cm($essay));
        array_map('course_delete_module', [$essay, $workshop]);
        grade_item::fetch(['id' => $oral])->delete();""",
        essay=essay,
        workshop=workshop,
        oral=oral,
    )
    assert work(term.id) == [["Essay (copy)", 0]]
    term.php("delete_course($course, false);")
    assert not setting(term.id) and not moodle.rows("workchoice", courseid=term.id)
