"""Reminders, and trials of them, on a real Moodle."""

import pytest
from playwright.sync_api import expect

from support.needy_term import backdate, notifications, run_task
from support.page_checks import assert_fit_for_use

ALLOW = "set_config('reminders', $allowed, 'local_studylens');"


@pytest.fixture
def term(moodle, needy):
    term = needy()
    term.night()
    yield term
    moodle.php(ALLOW + "$DB->delete_records('local_studylens_reminding');", allowed=0)


def choose(page, term, label):
    page.goto(term.url(tab="reminders"))
    page.get_by_label(label, exact=True).check()
    page.get_by_role("button", name="Save").click()


def reminded(moodle, term):
    run_task(moodle, "remind")
    return [len(notifications(moodle, student, "reminder")) for student in term.students[:4]]


def test_they_need_the_site_and_the_teacher_and_stop_when_they_should(moodle, term, log_in):
    page = log_in(term.teacher)
    page.goto(term.url(tab="reminders"))
    expect(page.get_by_role("link", name="Reminders")).to_have_count(0)
    moodle.php(ALLOW, allowed=1)
    assert reminded(moodle, term) == [0, 0, 0, 0]
    choose(page, term, "Everyone")
    term.assign(
        term.essay,
        """$DB->insert_record('notifications', ['useridfrom' => -10, 'useridto' => $user, 'timecreated' => time(),
            'eventtype' => 'assign_overdue', 'customdata' => json_encode(['assignmentid' => $cm->instance])]);""",
        user=term.cai["id"],
    )
    assert reminded(moodle, term) == reminded(moodle, term) == [1, 1, 0, 0]
    text = notifications(moodle, term.ben, "reminder")[0]["fullmessagehtml"]
    assert "Hello Ben" in text and "for a while" in text and "Essay one &amp; more" in text and "Stop these" in text

    ben = log_in(term.ben)
    ben.goto(term.url("notice"))
    ben.get_by_role("button", name="Stop these reminders").click()
    term.php("$DB->delete_records('notifications', ['eventtype' => 'assign_overdue']);")
    backdate(term, "reminder", 8)
    assert reminded(moodle, term) == [2, 1, 1, 0]
    term.hand_in(term.essay, [term.cai])
    backdate(term, "reminder", 8)
    assert reminded(moodle, term) == [2, 1, 1, 0]


def test_a_trial_holds_half_back_and_reports_only_at_its_end(moodle, term, log_in):
    moodle.php(ALLOW, allowed=1)
    page = log_in(term.teacher)
    choose(page, term, "Everyone, starting with a trial")
    expect(page.get_by_role("main")).to_contain_text("too early to tell")
    held = term.php(
        """$row = $DB->get_record('local_studylens_reminding', ['courseid' => $course]);
        $held = fn($id) => (int) local_studylens\\reminding::holds_back($row, $id);
        return array_map($held, [...$ids, ...range(1, 2000)]);""",
        ids=[student["id"] for student in term.students[:3]],
    )
    assert 900 < sum(held[3:]) < 1100 and reminded(moodle, term) == [1 - each for each in held[:3]] + [0]
    assert len(moodle.rows("reminder", courseid=term.id)) == 3

    others = [moodle.user() for _ in range(12)]
    term.php(
        "foreach ($ids as $id) $generator->enrol_user($id, $course, 'student', 'manual', $at);"
        "$DB->delete_records('local_studylens_reminder', ['courseid' => $course]);"
        "$DB->set_field('local_studylens_reminding', 'trialend', $end, ['courseid' => $course]);",
        ids=[user["id"] for user in others],
        at=term.at(-60),
        end=term.at(-1),
    )
    first = {"courseid": term.id, "timecreated": term.at(-20), "trialend": term.at(-1), "about": ["absence"]}
    moodle.insert("reminder", [first | {"userid": user["id"], "held": i // 6} for i, user in enumerate(others)])
    term.visit(others[:6], [-18])
    term.visit(others[6:], [-3])
    term.night()
    page.reload()
    expect(page.get_by_role("row", name="Came back")).to_contain_text("6 of 6 (100%)")
    expect(page.get_by_role("row", name="Came back")).to_contain_text("More did with a reminder")
    expect(page.get_by_role("row", name="Handed work in")).to_contain_text("could be chance")
    assert_fit_for_use(page, "reminders")


def test_a_wrong_flag_stops_them_and_a_fault_stops_nobody_elses(moodle, term, needy, log_in):
    broken = needy(fullname="Physics")
    moodle.enrol(term.teacher, broken.id, "editingteacher")
    moodle.enrol(term.cai, broken.id, start=term.at(-60))
    term.night(broken)
    moodle.php(ALLOW, allowed=1)
    moodle.insert("reminding", [{"courseid": each.id, "timecreated": 1, "seed": 1} for each in (broken, term)])
    theirs = {"courseid": term.id, "timecreated": term.at(-9)}
    moodle.insert("note", [theirs | {"userid": term.ben["id"], "senderid": 0, "kind": "wrong", "reason": "agreed"}])
    moodle.insert("reminder", [theirs | {"userid": term.ana["id"], "held": 0, "about": "unreadable"}])
    moodle.insert("run", [{"status": "failed", "timestarted": term.at(0.001), "timefinished": term.at(0.001)}])
    broken.php("$DB->set_field('local_studylens_course', 'switchedoff', '7', ['courseid' => $course]);")
    try:
        assert reminded(moodle, term) == [0, 0, 1, 0]
        run_task(moodle, "digest")  # last night's run failed, but the one before is recent enough
        assert "Newly in need: 2" in notifications(moodle, term.teacher, "digest")[0]["fullmessage"]
        week = log_in(term.teacher).request.get("/local/studylens/week.php").text()
        assert "Physics is left out" in week and "Cai Vega" in week
        assert log_in(term.cai).request.get(f"/course/view.php?id={broken.id}").ok
    finally:
        broken.php("local_studylens\\cleanup::clear_results($course); $DB->delete_records('local_studylens_run');")
