"""The pages that put together a part from each course."""

from collections.abc import Callable
from urllib.parse import urlencode

from studylens.plugin.pages.compile import definition
from studylens.plugin.pages.evaluate import Evaluator
from studylens.plugin.pages.strings import Language
from studylens.plugin.web.report import Report
from studylens.plugin.web.selection import Row, Selection

HEADINGS = {"week": "myweek", "programme": "programme"}
_COURSES_A_PAGE = 50
_COURSES = """SELECT * FROM local_studylens_course
             WHERE state IN ('running', :also) AND (:also <> '' OR COALESCE(switchedoff, '') NOT LIKE '%"risk"%')
            ORDER BY state DESC, name, courseid LIMIT :number OFFSET :skipped"""


def across_courses(
    name: str, selection_of: Callable[[str], Selection], page: int, token: str, language: Language
) -> Row:
    wanted = {"also": "finished" * (name == "programme"), "number": _COURSES_A_PAGE + 1}
    courses = selection_of("").rows(_COURSES, wanted | {"skipped": (page - 1) * _COURSES_A_PAGE})
    links = {"previousurl": page - 1, "nexturl": page + 1 if len(courses) > _COURSES_A_PAGE else 0}
    given: Row = {
        "site": {
            link: (number and f"/{name}?{urlencode({'token': token, 'page': number})}") or None
            for link, number in links.items()
        },
        "courses": [
            Report(f"{name}_course", selection_of(course["courseid"]), course, {}, token, language).context()
            for course in courses[:_COURSES_A_PAGE]
        ],
    }
    if name == "programme":
        return given

    def named(name: str) -> object:
        if name not in given:
            given[name] = evaluate(definition("week")["named"][name], {})
        return given[name]

    evaluate: Evaluator = Evaluator(named, say=language.say_if_known, decimal=language.decimal)
    return dict(evaluate(definition("week")["context"], {}))
