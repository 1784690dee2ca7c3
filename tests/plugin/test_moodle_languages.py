"""The translations in a real Moodle. A minimal langconfig.php stands in for each of Moodle's own packs."""

import re

import pytest
from playwright.sync_api import expect

from support.needy_term import notifications, run_task
from support.page_checks import assert_fit_for_use

PACKS = {
    code: {"thislanguage": code, "locale": f"{locale}.UTF-8", "decsep": marks[0], "thousandssep": marks[1]}
    for code, locale, marks in [("es", "es_ES", ",."), ("pt_br", "pt_BR", ",."), ("zh_cn", "zh_CN", ".,")]
}
_INSTALL = r"""
    $added = array_filter($packs, fn($code) => !is_dir("$CFG->dataroot/lang/$code"), ARRAY_FILTER_USE_KEY);
    foreach ($added as $code => $config) {
        $php = '<?php $string = ' . var_export($config, true) . ' + $string;';
        file_put_contents(make_upload_directory("lang/$code") . '/langconfig.php', $php);
    }
    get_string_manager()->reset_caches();
    return array_keys($added);"""
_REMOVE = """
    array_map(fn($code) => remove_dir("$CFG->dataroot/lang/$code"), $added);
    get_string_manager()->reset_caches();
    set_config('reminders', 0, 'local_studylens');
    $DB->delete_records('local_studylens_reminding');"""
_WORDS = r"""
    $words = local_studylens\words::class;
    return $words::for_reader((object) ['lang' => $lang], fn() => [
        $words::say('students', 1), $words::say('students', 12345), $words::decimal(1234.5), $words::decimal(100),
        $words::date(1772701620, ['timezone' => 'UTC']),
    ]);"""


@pytest.fixture(scope="module", autouse=True)
def packs(moodle):
    added = moodle.php(_INSTALL, packs=PACKS)
    yield
    moodle.php(_REMOVE, added=added)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("es", ["1 estudiante", "12.345 estudiantes", "1.234,5", "100", "5 mar 2026"]),
        ("pt_br", ["1 estudante", "12.345 estudantes", "1.234,5", "100", "5 de mar. de 2026"]),
        ("zh_cn", ["1名学生", "12,345名学生", "1,234.5", "100", "2026年3月5日"]),
        ("absent", ["1 student", "12,345 students", "1,234.5", "100", "5 Mar 2026"]),
    ],
)
def test_plurals_numbers_and_dates(moodle, code, expected):
    assert moodle.php(_WORDS, lang=code) == expected


def test_everyone_reads_their_own_language(moodle, needy, log_in):
    term = needy()
    term.night()
    teacher, cai = log_in(term.teacher), log_in(term.cai)
    for user, code in ((term.teacher, "es"), (term.ben, "zh_cn"), (term.cai, "pt_br")):
        moodle.php("$DB->set_field('user', 'lang', $lang, ['id' => $user]);", lang=code, user=user["id"])
    moodle.php("set_config('reminders', 1, 'local_studylens');")

    teacher.goto(term.url(lang="es"))
    expect(teacher.get_by_role("heading", name="6 estudiantes")).to_be_visible()
    expect(teacher.get_by_text("No ha entregado 1 trabajo ").first).to_be_visible()
    assert_fit_for_use(teacher, "overview-es")
    teacher.goto(term.url("message", user=term.cai["id"]))
    expect(teacher.locator(".local-studylens")).to_contain_text(re.compile(r"Hola, Cai:.*entrega es Lab report \(\d"))
    teacher.goto(term.url(tab="reminders"))
    teacher.get_by_label("Todos", exact=True).check()
    teacher.get_by_role("button", name="Guardar").click()
    teacher.goto(term.url("invite"))
    teacher.get_by_role("button", name="Invitar a 6 estudiantes").click()
    expect(teacher.get_by_text("Se ha invitado a 6 estudiantes.")).to_be_visible()
    run_task(moodle, "remind")
    run_task(moodle, "digest")
    for user, kind, phrase in (
        (term.teacher, "digest", "Empiezan a necesitar ayuda: 3"),
        (term.ana, "invitation", "You are invited"),
        (term.ben, "invitation", "诚邀您"),
        (term.ben, "reminder", "Ben，您好！"),
        (term.cai, "reminder", "Olá, Cai,"),
    ):
        assert phrase in notifications(moodle, user, kind)[0]["fullmessage"]

    cai.goto(term.url("questionnaire", lang="pt_br"))
    cai.get_by_label("fazê-lo logo, como aquecimento").check()
    expect(cai.get_by_text("Salvo. Respondidas: 1 de 55")).to_be_visible()
    cai.goto(term.url("questionnaire", lang="zh_cn"))
    expect(cai.get_by_label("马上就做，当作热身")).to_be_checked()
    assert_fit_for_use(cai, "questionnaire-zh_cn")
    cai.goto(term.url("own", lang="pt_br"))
    expect(cai.get_by_role("heading", name="Atrasados, mas ainda aceitos")).to_be_visible()
    assert_fit_for_use(cai, "own-pt_br")
