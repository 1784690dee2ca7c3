"""The suggestions and the materials map, in a real Moodle and through real nights."""

import json

from playwright.sync_api import expect

from support.page_checks import assert_accessible


def offered(term, page, script="own", **query):
    page.goto(term.url(script, **query))
    return dict(entry.split("\n") for entry in page.locator(".sl-next li").all_inner_texts())


def test_a_look_finishes_what_asks_for_no_more(moodle, new_term, log_in):
    term = new_term()
    reading, link = term.activity("page", "Reading"), term.activity("url", "Link")
    essay = term.activity("assign", "Essay", duedate=term.at(3), completion=2, completionview=1)
    term.activity("page", "Unread")
    film = term.activity("resource", "Film")
    kinds = {link: ["selfass"], film: ["video"]}
    moodle.insert(
        "material", [{"courseid": term.id, "cmid": c, "kinds": k, "timemodified": 1} for c, k in kinds.items()]
    )
    term.night()
    page, teacher = log_in(term.students[0]), log_in(term.teacher)
    assert set(offered(term, page)) == {"Essay", "Reading", "Link", "Unread", "Film"}
    for module, cmid in (("page", reading), ("url", link), ("assign", essay)):
        page.request.get(f"/mod/{module}/view.php?id={cmid}&forceview=1")
    for _ in ("at once", "after the night"):
        assert set(offered(term, page)) == {"Essay", "Unread", "Film"}
        assert offered(term, teacher, "learner", user=term.students[0]["id"]) == offered(term, page)
        term.night()
    teacher.goto(term.url("materials"))
    expect(teacher.get_by_role("row", name="Film").locator(".sl-fit").first).to_contain_text("Visual")
    expect(teacher.get_by_role("row", name="Film")).not_to_contain_text("Verbal")


def test_all_overdue_work_is_offered_for_as_long_as_it_is_accepted_and_owed(new_term, log_in):
    term = new_term()
    names = ["Cut off", "Locked", "Extended", "Handed in", "Marked", "Excused", "Overridden", "Waiting", "Reopened"]
    work = {
        name: term.activity("assign", name, duedate=term.at(day - 30), attemptreopenmethod="manual", maxattempts=3)
        for day, name in enumerate(names)
    }
    for cmid in work.values():
        term.hand_in(cmid, term.students[1:], -31)
    ana = term.students[0]["id"]
    term.hand_in(work["Reopened"], term.students[:1], -31)
    reopen = "(new ReflectionMethod($assign, 'add_attempt'))->invoke($assign, $ana);"
    term.assign(work["Reopened"], reopen, ana=ana)
    soon = term.activity("assign", "Soon", duedate=term.at(1))
    term.night()
    page, teacher = log_in(term.students[0]), log_in(term.teacher)
    before = offered(term, page)
    assert list(before) == [*names, "Soon"] and before["Soon"].startswith("Required; deadline")
    assert all(before[name].startswith("Overdue since") for name in names)
    assert_accessible(page)

    instance = "$DB->set_field('assign', '%s', time() - 5, ['id' => $cm->instance]); rebuild_course_cache($course->id);"
    override = "$DB->insert_record('assign_overrides', ['assignid' => $cm->instance, 'userid' => $ana] + %s);"
    grade = "$item = $assign->get_grade_item(); sleep(1); $item->update_final_grade($ana, %s);"
    changes = {
        "Cut off": instance % "cutoffdate",
        "Locked": "$assign->lock_submission($ana);",
        "Extended": instance % "cutoffdate" + "$assign->save_user_extension($ana, time() + 2 * DAYSECS);",
        "Marked": grade % 60,
        "Excused": grade % "null" + "$item->get_grade($ana)->set_excluded(true);",
        "Overridden": override % "['allowsubmissionsfromdate' => time() + DAYSECS]",
    }
    for name, code in changes.items():
        term.assign(work[name], code, ana=ana)
    term.assign(soon, instance % "duedate")
    term.hand_in(work["Handed in"], term.students[:1])
    now = offered(term, page)
    assert {name: reason.split()[0] for name, reason in now.items()} == {
        "Extended": "Required;",
        "Waiting": "Overdue",
        "Reopened": "Overdue",
        "Soon": "Overdue",
    }
    assert offered(term, teacher, "learner", user=ana) == now


def test_whatever_has_closed_since_the_night_is_not_offered(new_term, log_in):
    term = new_term()
    closing = {"quiz": "timeclose", "lesson": "deadline", "choice": "timeclose", "workshop": "submissionend"}
    closing["forum"] = "cutoffdate"
    cmids = {module: term.activity(module, module, **{column: term.at(1)}) for module, column in closing.items()}
    term.php("$DB->set_field('workshop', 'phase', 20, ['course' => $course]);")
    term.activity("quiz", "Later", timeopen=term.at(1))
    term.activity("page", "Reading")
    term.night()
    page = log_in(term.students[0])
    suggested = {int(row["cmid"]) for row in term.moodle.rows("suggestion", userid=term.students[0]["id"])}
    assert suggested > set(cmids.values()) and {"quiz", "workshop"} < set(offered(term, page)) <= {*cmids, "Reading"}
    term.php(
        """foreach ($closing as $module => $column) $DB->set_field($module, $column, time() - 5, ['course' => $course]);
        rebuild_course_cache($course);""",
        closing=closing,
    )
    assert list(offered(term, page)) == ["Reading"]


def test_the_map_counts_what_a_student_has(moodle, new_term, log_in):
    term = new_term(groupmode=1)
    groups = [moodle.group(term.id, f"Lab {i}", [*term.students[i::3], *[term.tutor][i:]]) for i in range(3)]

    def only_for(group):
        return json.dumps({"op": "&", "c": [{"type": "group", "id": group}], "showc": [False]})

    notes = [term.activity("page", f"Notes {i}", availability=only_for(group)) for i, group in enumerate(groups)]
    film = term.activity("page", "Film", availability=only_for(groups[1]))
    suits = {cmid: ["verbal"] for cmid in notes} | {film: ["visual"]}
    moodle.insert(
        "material", [{"courseid": term.id, "cmid": c, "poles": p, "timemodified": 1} for c, p in suits.items()]
    )
    term.night()
    teacher, tutor = log_in(term.teacher), log_in(term.tutor)

    def visual_and_verbal(page, **query):
        page.goto(term.url("materials", **query))
        return page.locator(".sl-map tbody tr").last.locator("td").all_inner_texts()[4:6]

    assert visual_and_verbal(teacher, group=groups[1]) == ["1", "1"]
    assert visual_and_verbal(tutor) == visual_and_verbal(teacher) == ["0", "1"]
    expect(teacher.get_by_role("row", name="Film")).to_contain_text("meant for 2 of these 6 students")
    assert set(offered(term, log_in(term.students[1]))) == {"Notes 1", "Film"}
