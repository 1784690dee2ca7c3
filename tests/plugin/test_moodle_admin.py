"""The administrator's pages, in a browser on a real Moodle."""

import time

import pytest
from playwright.sync_api import expect

from studylens.jobs.moodle.host_database import HostDatabase
from studylens.jobs.settings import Settings
from support.moodle_site import unique
from support.page_checks import assert_accessible

SETTINGS, STATUS = "/admin/settings.php?section=local_studylens", "/local/studylens/admin.php"
HOUR = 3600


@pytest.fixture
def page(moodle, log_in):
    moodle.php("foreach (['run', 'model', 'evaluation'] as $name) $DB->delete_records('local_studylens_' . $name);")
    yield log_in(moodle.administrator())
    moodle.php(
        "set_config('scope', 'all', 'local_studylens');"
        + "".join(
            f"set_config('{name}', '', 'local_studylens');"
            for name in ("categories", "courses", "privatemessages", "passpercent", "wording")
        )
    )


def save(page, **fields):
    for name, value in fields.items():
        page.fill(f"#id_s_local_studylens_{name}", value)
    with page.expect_navigation():
        page.get_by_role("button", name="Save changes").click()


def test_the_engine_and_the_pages_agree_on_the_settings(moodle, page):
    parent, child = moodle.php("""$parent = $generator->create_category()->id;
        return [$parent, $generator->create_category(['parent' => $parent])->id];""")
    name = unique("Física ")
    courses = [moodle.course(category=child), moodle.course(shortname=name), moodle.course()]
    page.goto(SETTINGS)
    page.select_option("#id_s_local_studylens_scope", "chosen")
    page.select_option("#id_s_local_studylens_categories", value=str(parent))
    page.check("#id_s_local_studylens_privatemessages")
    save(page, courses="<b>nothing</b>", passpercent="140")
    expect(page.locator("#admin-courses")).to_contain_text('No course has the short name "<b>nothing</b>"')
    expect(page.locator("#admin-passpercent")).to_contain_text("not valid")
    save(page, courses=f"\n {name.replace('F', 'f')} \n", passpercent="49,5")
    expect(page.locator("#id_s_local_studylens_courses")).to_have_value(name)

    choices = HostDatabase(Settings(moodle=moodle.database_url, prefix=moodle.prefix)).choices()
    assert (choices.courses, choices.private_messages, choices.pass_share) == (set(map(str, courses[:2])), True, 0.495)
    shown = "return array_map(fn($id) => local_studylens\\participation::includes(get_course($id)), $courses);"
    assert moodle.php(shown, courses=courses) == [True, True, False]


def test_licensed_wording_must_be_whole(moodle, page):
    items = [f"Is {number} < 50? | Yes | No" for number in range(43)]
    page.goto(SETTINGS)
    for text, complaint in [(items, "There are 43 items"), ([*items, "Why? | Because"], "Item 44 must have three")]:
        save(page, wording="\n".join(text))
        expect(page.locator("#admin-wording")).to_contain_text(complaint)
    save(page, wording="\n".join([*items, "", "This | or that?\tThis\tThat"]))
    loaded = moodle.php("return local_studylens\\admin\\wording::items();")
    assert (len(loaded), loaded[0], loaded[43]) == (
        44,
        ["Is 0 < 50?", "Yes", "No"],
        ["This | or that?", "This", "That"],
    )


def test_from_nothing_to_a_run_on_record(moodle, page, tmp_path):
    page.goto(STATUS)
    expect(page.get_by_role("main")).to_contain_text("studylens doctor")
    course, student = moodle.course(startdate=int(time.time()) - 500 * HOUR), moodle.user()
    moodle.enrol(student, course)
    moodle.run_engine(tmp_path / "workspace", "--quick")
    page.reload()
    expect(page.get_by_role("region", name="Recent runs")).to_contain_text("Succeeded")
    expect(page.get_by_role("region", name="Models")).to_contain_text("Too little data")

    moodle.insert("run", [{"status": "failed", "timestarted": int(time.time()), "message": "<b>x</b> went wrong"}])
    page.goto("/report/status/index.php?detail=local_studylens_last_run")
    expect(page.get_by_role("main")).to_contain_text("<b>x</b> went wrong")
    page.get_by_role("link", name="StudyLens runs and models").click()
    expect(page.locator(".alert-danger")).to_contain_text("The last run failed")
    expect(page.get_by_role("region", name="Recent runs")).to_contain_text("<b>x</b> went wrong")
    assert_accessible(page, within="#region-main")


def test_each_models_quality_is_shown_and_can_be_downloaded(moodle, page):
    scores = {"accuracy": 0.812, "majority": 0.55, "auc": 0.876, "learners": 1200}
    models = [
        ("input", "dbn", "used", scores),
        ("input", "mlp", "member", scores | {"share": 0.22}),
        ("grade", "blend", "noskill", {"mae": 9}),
    ]
    keys = ("target", "model", "status", "details")
    moodle.insert("model", [dict(zip(keys, model, strict=True), timetrained=int(time.time())) for model in models])
    moodle.insert(
        "evaluation", [{"task": "styles", "model": "dbn", "target": "input", "metric": "auc", "value": 0.5, "n": 9}]
    )
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(STATUS)
    expect(page.get_by_role("row", name="deep belief")).to_contain_text(
        "81% right, against 55% by guessing, AUC 0.88, from 1,200 students"
    )
    expect(page.get_by_role("row", name="multi-target")).to_contain_text("22% of the blend")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert_accessible(page, within="#region-main")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download every score").click()
    assert download.value.path().read_text("utf-8-sig").split() == [
        "task,model,target,metric,value,n",
        "styles,dbn,input,auc,0.5,9",
    ]
    page.get_by_role("link", name="Read the students' notice").click()
    expect(page.get_by_role("main")).to_contain_text("It estimates your chance of not passing")


def test_a_teacher_cannot_open_them(moodle, log_in):
    teacher = moodle.user()
    moodle.enrol(teacher, moodle.course(), "editingteacher")
    session = log_in(teacher).request
    for address in (SETTINGS, STATUS, f"{STATUS}?download=1"):
        assert 'data-rel="fatalerror"' in session.get(address).text()
