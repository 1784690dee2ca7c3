"""The teacher's loop on a real Moodle: see who needs me and why, write to them, and learn whether they came back."""

import csv
import io
import re
from datetime import date, timedelta

from playwright.sync_api import expect

from support.needy_term import backdate, messages, notifications, run_task
from support.page_checks import assert_fit_for_use

WEEK = "/local/studylens/week.php"
ESSAY = "Essay one & more"


def stages(page):
    page.goto(WEEK)
    return {
        section.get_attribute("aria-labelledby")[3:]: sorted(
            name.split()[0] for name in section.locator("a strong").all_inner_texts()
        )
        for section in page.locator(".local-studylens section").all()
    }


def test_from_the_digest_to_personal_messages_in_three_clicks(moodle, needy, log_in):
    biology, physics = needy(), needy(fullname="Physics")
    moodle.enrol(biology.teacher, physics.id, "editingteacher")
    biology.night(physics)
    for _ in range(2):
        run_task(moodle, "digest")
    [digest] = notifications(moodle, biology.teacher, "digest")
    assert "Newly in need: 6" in digest["fullmessage"] and not re.search("Ana|Vega|Biology", str(digest))

    page = log_in(biology.teacher)
    page.goto("/my/")
    expect(page.locator(".primary-navigation").get_by_text("My students")).to_be_visible()
    page.goto(digest["contexturl"])  # the first click
    expect(page.get_by_role("listitem").filter(has_text="Cai Vega").first).to_contain_text(f"Missing work: {ESSAY}")
    assert_fit_for_use(page, "week")
    physics.hand_in(physics.essay, [physics.cai])
    page.get_by_role("button", name="Write to the 6 students not yet contacted").click()
    assert_fit_for_use(page, "message")
    page.get_by_role("button", name="Send 6 messages").click()
    expect(page.get_by_role("alert")).to_contain_text("sent to 6 students")

    sent = messages(moodle, biology.teacher)
    to_cai, to_ana, since_handed_in = (sent[str(s["id"])] for s in (biology.cai, physics.ana, physics.cai))
    assert "Hello Cai" in to_cai and f'view.php?id={biology.essay}">Essay one &amp; more</a>' in to_cai
    assert "Physics has begun" in to_ana and "Lab report" in to_ana and "Essay" not in since_handed_in
    assert not any("%" in text or "risk" in text for text in sent.values())
    assert stages(page) == {"unchanged": ["Ana", "Ana", "Ben", "Ben", "Cai", "Cai"]}

    moodle.php("$DB->delete_records('notifications', ['useridto' => $user]);", user=biology.teacher["id"])
    run_task(moodle, "digest")
    assert not notifications(moodle, biology.teacher, "digest")  # there is nothing new


def test_a_visit_or_a_hand_in_after_a_contact_is_news_and_an_ordinary_visit_is_not(needy, log_in):
    term = needy()
    term.night()
    page = log_in(term.teacher)
    for student in term.students[:3]:
        page.goto(term.url("learner", user=student["id"]))
        page.get_by_role("button", name="We talked in person").click()
    backdate(term, "contact", 2)
    term.visit([term.ben], [-0.5])
    term.night()
    assert stages(page) == {"unchanged": ["Ana", "Cai"], "back": ["Ben"]}
    term.hand_in(term.essay, [term.cai], day=-0.4)
    term.night()
    assert stages(page) == {"unchanged": ["Ana"], "back": ["Ben", "Cai"]}
    backdate(term, "contact", 20)
    backdate(term, "risk", 10, "needsince")
    term.night()
    assert stages(page)["waiting"][0] == "Ana"
    page.goto(term.url("learner", user=term.ana["id"]))
    expect(page.get_by_role("region", name="Follow-up")).to_contain_text("Neither came back nor handed anything in")


def test_notes_snoozes_and_wrong_flags(moodle, needy, log_in):
    term = needy()
    term.night()
    page = log_in(term.teacher)
    page.goto(term.url("learner", user=term.ana["id"]))
    page.get_by_label("Note", exact=True).fill("<b>On placement</b> until May")
    page.get_by_role("button", name="Snooze").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose a day")
    page.get_by_label("Off the week's list until").fill(str(date.today() + timedelta(days=9)))
    page.get_by_role("button", name="Snooze").click()
    expect(page.get_by_role("region", name="Follow-up")).to_contain_text("<b>On placement</b> until May")
    expect(page.get_by_role("row", name=ESSAY)).to_contain_text("Overdue")
    assert_fit_for_use(page, "learner")
    page.goto(term.url("learner", user=term.ben["id"]))
    page.get_by_label("Why is the flag wrong?").select_option("elsewhere")
    page.get_by_role("button", name="This flag is wrong").click()
    term.night()
    assert stages(page) == {"new": ["Cai"]}
    assert b"placement" not in b"".join(path.read_bytes() for path in term.workspace.rglob("*") if path.is_file())

    colleague = log_in(term.tutor)
    colleague.goto(term.url("learner", user=term.ana["id"]))
    colleague.get_by_role("button", name="Delete").click()  # the snooze, and not the note
    assert stages(page) == {"new": ["Ana", "Cai"]} and len(moodle.rows("note", userid=term.ana["id"])) == 1
    admin = log_in(moodle.administrator())
    admin.goto("/local/studylens/admin.php")
    expect(admin.get_by_role("region", name="Flags that teachers called wrong")).to_contain_text("outside Moodle")


def test_a_tutor_under_separate_groups_sees_and_reaches_only_their_own(moodle, needy, log_in):
    term = needy(groupmode=1)
    moodle.group(term.id, "Red", [term.tutor, term.ben, term.dev])
    term.night()
    page = log_in(term.tutor)
    assert stages(page) == {"new": ["Ben"]}
    page.goto(term.url(tab="activities"))
    expect(page.get_by_role("row", name=ESSAY)).to_contain_text("1 of 2 (50%)")
    page.goto(f"/local/studylens/message.php?recipients={term.id}-{term.ana['id']},{term.id}-{term.ben['id']}")
    expect(page.get_by_role("main")).not_to_contain_text("Ana")
    page.get_by_role("button", name="Send 1 message").click()
    assert list(messages(moodle, term.tutor)) == [str(term.ben["id"])]
    assert "fatalerror" in page.request.get(term.url("learner", user=term.ana["id"])).text()


def test_the_activities_page_and_writing_to_those_who_have_not(moodle, needy, log_in):
    term = needy()
    term.item("Oral", [None, None, 15, 55, 58, 100])
    term.night()
    page = log_in(term.teacher)
    page.goto(term.url(tab="activities"))
    expect(page.get_by_role("row", name=ESSAY)).to_contain_text("3 of 6 (50%) · 1 late")
    expect(page.get_by_role("row", name="Reading")).to_contain_text("4 of 6 (67%)")
    marks = page.get_by_role("row", name="Oral").get_by_role("img").get_attribute("aria-label")
    assert marks == "0% to 19%: 1; 40% to 59%: 2; 80% to 100%: 1"
    assert_fit_for_use(page, "activities")
    moodle.views(term.ben, term.reading, [term.at(0)])
    page.get_by_role("link", name="those who have not opened Reading").click()
    expect(page.get_by_role("listitem").filter(has_text="Ben Vega")).to_contain_text("got to this since the last run")
    page.get_by_role("button", name="Send 1 message").click()
    assert "Reading</a> in Biology" in messages(moodle, term.teacher)[str(term.ana["id"])]
    assert "tab=activities" in page.url

    page.goto(term.url())
    page.get_by_label("Missing which work?").select_option(label=ESSAY)
    page.get_by_role("button", name="Search").last.click()
    expect(page.locator(".sl-roster tbody tr")).to_have_count(3)
    assert_fit_for_use(page, "overview")
    rows = list(
        csv.DictReader(io.StringIO(page.request.get(page.url.split("#")[0] + "&download=1").text().lstrip("\ufeff")))
    )
    assert [(row["Missing work"], row["Which work is missing"]) for row in rows] == [("1", ESSAY)] * 3
    assert all("@example" in row["Email address"] for row in rows)


def test_own_texts_a_colleagues_message_and_a_login_that_ran_out(moodle, needy, log_in):
    term = needy()
    term.night()
    tutor, page = log_in(term.tutor), log_in(term.teacher)
    tutor.goto(term.url("message", user=term.cai["id"]))
    tutor.get_by_role("button", name="Send 1 message").click()

    page.goto(term.url(sort="name", reverse=1, show="missed"))
    for name in ("Cai", "Ben"):
        page.get_by_label(f"Select {name} Vega").check()
    page.get_by_role("button", name="Message selected students").click()
    expect(page.get_by_role("main")).to_contain_text("Tom Vega already wrote to them this week")
    page.get_by_label("Message", exact=True).fill("{firstname} <b>&amp; {lastname}")
    expect(page.get_by_role("main")).to_contain_text("does not know the placeholder {lastname}")
    page.get_by_label("Message", exact=True).fill("{firstname} <b>&amp; owes {missing_work}")
    expect(page.locator(".sl-letter").first).to_have_text(f"Ben <b>&amp; owes {ESSAY}")
    page.get_by_text("Your own starting texts").click()
    page.get_by_label("A name for this text").fill("Mine")
    page.get_by_role("button", name="Save this text").click()
    expect(page.get_by_label("Start from")).to_contain_text("Mine")

    term.hand_in(term.essay, [term.cai])
    moodle.php("core\\session\\manager::destroy_user_sessions($user);", user=term.teacher["id"])
    page.get_by_role("button", name="Send 2 messages").click()
    moodle.fill_login(page, term.teacher)
    expect(page.get_by_label("Message", exact=True)).to_have_value("{firstname} <b>&amp; owes {missing_work}")
    assert not messages(moodle, term.teacher)
    page.get_by_role("button", name="Send 1 message").click()
    assert list(messages(moodle, term.teacher)) == [str(term.ben["id"])]
    assert all(choice in page.url for choice in ("sort=name", "reverse=1", "show=missed"))
    expect(page.get_by_label("Select Ben Vega")).to_be_checked()


def test_hidden_and_anonymous_activities_say_nothing_wrong_or_secret(needy, log_in):
    term = needy()
    for number in range(5):
        term.activity("assign", f"Last year {number}", duedate=term.at(-20), visible=0)
    blind = term.activity("assign", "Exam", duedate=term.at(-3), blindmarking=1)
    term.hand_in(blind, term.students, day=-2)
    term.activity("feedback", "Your views", anonymous=1)
    term.night()
    page = log_in(term.teacher)
    page.goto(term.url("learner", user=term.cai["id"]))
    expect(page.get_by_role("row", name="Last year 0")).to_contain_text("Not open yet")
    expect(page.get_by_role("row", name="Exam").locator("td").first).to_have_text("Handed in")
    assert "Handed in late" in log_in(term.cai).request.get(term.url("own")).text()
    page.goto(term.url("message", user=term.cai["id"]))
    expect(page.locator(".sl-letter")).to_contain_text("Your next deadline is Lab report")
    page.goto(term.url(tab="activities"))
    expect(page.get_by_role("row", name="Your views").locator("td").first).to_have_text("")
