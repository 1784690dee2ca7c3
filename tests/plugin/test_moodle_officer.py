"""On a real Moodle: the notice, objections, switches, log events and the model card."""

import re

import pytest
from playwright.sync_api import expect

from support.page_checks import assert_fit_for_use
from support.panel_term import listed_rows, tiles

DEFAULTS = {"basis": "objection", "notice": "", "contact": "", "retention": "", "privatemessages": 0}
DEFAULTS |= {"userisk": 1, "usestyles": 1}


@pytest.fixture
def configure(moodle):
    def configure(**values):
        moodle.php("foreach ($values as $name => $value) set_config($name, $value, 'local_studylens');", values=values)

    yield configure
    configure(**DEFAULTS)


def test_a_student_reads_the_notice_objects_and_withdraws(moodle, needy, log_in, configure):
    term = needy()
    term.night()
    student, teacher = log_in(term.ben), log_in(term.teacher)
    student.goto(term.url("own"))
    student.get_by_role("link", name="Your data in StudyLens").click()
    expect(student.get_by_role("main")).to_contain_text("chance of not passing")
    assert_fit_for_use(student, "notice")
    configure(notice="Our <b>own</b> words.", contact="privacy@example.com", retention=400, privatemessages=1)
    student.get_by_role("button", name="I object").click()
    ours = ("Our own words.", "ask privacy@example.com", "at most 400 days", "sent private messages")
    for words in (*ours, "You are not being analysed"):
        expect(student.get_by_role("main")).to_contain_text(words)
    for _ in ("at once", "and after a night"):
        teacher.goto(term.url())
        expect(teacher.get_by_role("region", name="Not analysed").get_by_role("listitem")).to_have_text(["Ben Vega"])
        assert "Ben" not in listed_rows(teacher.content()) and tiles(teacher.content())["Missing work"] == 2
        assert not any(moodle.rows(table, userid=term.ben["id"]) for table in ("learner", "riskday", "styleday"))
        term.night()
    moodle.insert("answer", [{"userid": s["id"], "sheet": "a" * 55, "timemodified": 1} for s in (term.ben, term.cai)])
    plan = term.php(
        r"""$access = new local_studylens\access(get_course($course), 'view');
        $choices = (object) ['dimension' => 'input', 'name' => 'Lab', 'within' => 0, 'size' => 2, 'way' => 'mixed'];
        return (new local_studylens\group_plan($access, $ids, $choices))->preview()['groups'][0]['members'];""",
        ids=[term.ben["id"], term.cai["id"]],
    )
    assert {member["student"]: member["leans"] == "Visual" for member in plan} == {"Ben Vega": False, "Cai Vega": True}
    student.goto(term.url("own"))
    student.get_by_role("region", name="Questionnaire").get_by_role("button").click()
    expect(student.get_by_role("main")).not_to_contain_text("still stored")
    assert [row["sheet"] for row in moodle.rows("answer", userid=term.ben["id"])] == ["-" * 55]
    student.get_by_role("button", name="Withdraw my objection").click()
    expect(student.get_by_role("main")).to_contain_text("You are being analysed")
    term.night()
    assert "Ben" in listed_rows(teacher.request.get(term.url()).text())


def test_under_prior_consent_a_student_is_asked_on_the_course_page(needy, log_in, configure):
    term = needy()
    term.night()
    configure(basis="consent")
    student, teacher = log_in(term.cai), log_in(term.teacher)
    teacher.goto(term.url())
    expect(teacher.get_by_role("region", name="Not analysed").get_by_role("listitem")).to_have_count(6)
    assert not listed_rows(teacher.content()) and "None of these students is analysed" in teacher.content()
    student.goto(f"/course/view.php?id={term.id}")
    student.get_by_role("link", name="Read more, and decide").click()
    student.get_by_role("button", name="I agree").click()
    expect(student.get_by_role("main")).to_contain_text("You are being analysed")
    term.night()
    assert list(listed_rows(teacher.request.get(term.url()).text())) == ["Cai"]


def test_what_is_switched_off_goes_at_once_and_follows_a_backup(moodle, needy, log_in, configure):
    term = needy()
    term.night()
    student, teacher = log_in(term.cai), log_in(term.teacher)
    configure(userisk=0)
    teacher.goto(term.url(tab="settings"))
    expect(teacher.get_by_label("Warnings of risk")).to_be_disabled()
    for label in ("Learning preferences", "Suggestions"):
        teacher.get_by_label(label, exact=True).uncheck()
    assert_fit_for_use(teacher, "settings")
    teacher.locator(".sl-sticky button").click()
    expect(teacher.get_by_role("alert")).to_be_visible()
    for _ in ("at once", "and after a night"):
        shown = ""
        for page, address in (
            (teacher, term.url()),
            (teacher, term.url("learner", user=term.ben["id"])),
            (student, term.url("own")),
        ):
            page.goto(address)
            shown += page.locator(".local-studylens").inner_text()
        assert "Essay one" in shown and not re.search(
            r"No\. 1|engaged|Preferences|preferences|Next for you|Suggest", shown
        )
        assert not any(moodle.rows(table, courseid=term.id) for table in ("risk", "style", "suggestion"))
        term.night()
    assert {row["part"] for row in moodle.rows("switchedoff", courseid=term.copy())} == {"styles", "suggestions"}
    moodle.insert("switchedoff", [{"courseid": term.id, "part": "ownpage"}])
    for script in ("own", "questionnaire"):
        student.goto(term.url(script))
        assert "notice.php" in student.url and "chance of not passing" not in student.content()


def test_views_and_downloads_of_names_are_logged_and_the_model_card_is_the_sites_own(moodle, needy, log_in):
    term = needy()
    term.night()
    session = log_in(term.teacher).request
    for address in (term.url(), term.url(download=1), term.url(tab="preferences"), term.url(tab="activities")):
        session.get(address)
    session.get("/local/studylens/week.php")
    session.get(term.url("message", user=term.ana["id"]))
    logged = term.php(
        """$ours = ['courseid' => $course, 'component' => 'local_studylens'];
        return array_values($DB->get_records_menu('logstore_standard_log', $ours, 'id', 'id, action'));"""
    )
    assert sorted(logged) == ["downloaded", *["viewed"] * 4]
    admin = log_in(moodle.administrator())
    admin.goto("/local/studylens/admin.php")
    with admin.expect_download() as download:
        admin.get_by_role("link", name="Download the model card").click()
    card = download.value.path().read_text()
    assert re.findall("<h2>(.*?)</h2>", card) == [
        "Purpose",
        "Inputs",
        "What is left out",
        "Training data",
        "Measured accuracy",
        "Limits",
    ]
    assert (
        "Courses: 1. Active enrolments: 6." in card and "No model of risk has been trained" in card and "[[" not in card
    )


def test_the_model_card_says_what_is_really_in_use(moodle, needy, log_in, configure):
    needy().night()
    session = log_in(moodle.administrator()).request

    def card():
        return session.get("/local/studylens/admin.php?card=1").text()

    details = {"have": 9, "need": 15, "of": "failures", "enrolments": 40, "courses": 2}
    moodle.php(
        """$which = ['task' => 'risk', 'model' => 'bp'];
        $DB->set_field('local_studylens_model', 'details', json_encode($details), $which);""",
        details=details,
    )
    assert "Courses: 2. Enrolments: 40. That is too few" in card() and "Rules from behaviour" in card()
    configure(userisk=0, usestyles=0, privatemessages=1)
    assert not re.search("In use|order of engagement", card()) and "Count private messages: On" in card()


def test_answers_can_be_taken_back_once_the_site_has_switched_preferences_off(moodle, needy, log_in, configure):
    term = needy()
    moodle.insert("answer", [{"userid": term.cai["id"], "sheet": "a" * 55, "timemodified": 1}])
    configure(usestyles=0)
    student = log_in(term.cai)
    student.goto(term.url("own"))
    expect(student.get_by_role("main")).not_to_contain_text("questionnaire")
    student.get_by_role("link", name="Your data in StudyLens").click()
    student.get_by_role("region", name="Questionnaire").get_by_role("button").click()
    expect(student.get_by_role("main")).not_to_contain_text("still stored")
    assert [row["sheet"] for row in moodle.rows("answer", userid=term.cai["id"])] == ["-" * 55]
