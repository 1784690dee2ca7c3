"""Each page of a course of 20,000 made-up students, as a multiple of its time in a course of 200.

    python benchmarks/pages.py [--moodle DISPOSABLE_MOODLE ...] [--mode starter]

`studylens serve` is always measured. In a Moodle, the tutor's group is a third of the class, and one student in two
hundred has been suspended since the night. Pages are fetched over HTTP, from the two courses in turn.
"""

import argparse
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener, urlopen

from measure import COMMAND, report

from studylens.jobs.workspace.folder import FILES, Workspace

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.moodle_site import PASSWORD, MoodleSite
from support.panel_course import PanelCourse
from support.panel_rows import course_rows, workspace_results

SIZES = (200, 20_000)
REPEATS = 21
LISTS = {
    "overview": {},
    "sorted by name": {"sort": "name"},
    "sorted by last seen": {"sort": "lastseen", "reverse": 1},
    "filtered": {"show": "missed"},
    "searched": {"search": "me"},
    "last page": {"page": 9999},
}
SERVED = {
    **{what: ("course", params) for what, params in LISTS.items()},
    "one group": ("course", {"group": "Red"}),
    "learner": ("learner", {"user": 1}),
    **{tab: (tab, {}) for tab in ("activities", "preferences", "materials", "settings", "week")},
}
Fetch = Callable[[], bytes]


def seconds(fetch: Fetch) -> float:
    started = time.perf_counter()
    fetch()
    return time.perf_counter() - started


def compare(what: str, small: Fetch, large: Fetch, detail: Callable[[], str] = str) -> None:
    """The first visit is given apart, since it may work out totals that later visits find kept."""
    small()
    first = seconds(large)
    times = [(seconds(small), seconds(large)) for _ in range(REPEATS)]
    usual = [1000 * median(each) for each in zip(*times, strict=True)]
    figures = f"{usual[0]:.0f} and {usual[1]:.0f} ms, the first visit {1000 * first:.0f} ms{detail()}"
    report(what, usual[1] / usual[0], "x", figures)


def download(host: str, fetch: Fetch) -> None:
    started = time.perf_counter()
    students = len(fetch().splitlines()) - 1
    print(f"{host}: the download of {students:,} students takes {time.perf_counter() - started:.1f} s")


def middle_page(size: int) -> dict[str, int]:
    return {"page": size // 50}


@contextmanager
def served(sizes: Sequence[int], mode: str) -> Iterator[Callable[[int, str, dict[str, object]], Fetch]]:
    """`studylens serve`, with a course of each size."""
    with TemporaryDirectory() as folder:
        Workspace(Path(folder)).claim(FILES)
        courses = (course_rows(str(size), [str(i) for i in range(1, size + 1)], mode=mode) for size in sizes)
        workspace_results(Path(folder), *courses)
        command = [*COMMAND, "serve", "--workspace", folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            root, token = server.stdout.readline().strip().split("/?")

            def page(size: int, path: str, params: dict[str, object]) -> Fetch:
                return lambda: urlopen(f"{root}/{path}?{token}&{urlencode({'id': size, **params})}").read()

            try:
                yield page
            finally:
                server.terminate()


def standalone(mode: str) -> None:
    with served(SIZES, mode) as page:
        for what, where in SERVED.items():
            compare(f"serve: {what}", *(page(size, *where) for size in SIZES))
        compare("serve: middle page", *(page(size, "course", middle_page(size)) for size in SIZES))
        download("serve", page(SIZES[1], "course", {"download": 1}))


class Visitor:
    def __init__(self, course: PanelCourse, user: dict[str, str]) -> None:
        self.course, self._open = course, build_opener(HTTPCookieProcessor()).open
        login = f"{course.moodle.url}/login/index.php"
        token = re.search(rb'name="logintoken" value="(\w+)"', self._open(login).read())[1]
        self._open(login, urlencode({"username": user["username"], "password": PASSWORD, "logintoken": token}).encode())

    def page(self, script: str, params: dict[str, object]) -> Fetch:
        url = self.course.moodle.url + self.course.url(script, user=self.course.students[0]["id"], **params)
        return lambda: self._open(url).read()


def peak_memory(site: MoodleSite, fetch: Fetch) -> str:
    """As Moodle's own footer gives it, with nothing kept from earlier visits."""
    site.php("set_config('perfdebug', 15); cache_helper::purge_by_definition('local_studylens', 'totals');")
    found = re.search(r"RAM peak: ([\d.]+)", fetch().decode())
    site.php("set_config('perfdebug', 7);")
    return f", {found[1]} MB"


def in_moodle(folder: str, mode: str) -> None:
    site = MoodleSite(folder)
    site.install_plugin()
    courses = [PanelCourse(site, size=3) for _ in SIZES]
    with ExitStack() as crowds:
        for course, size in zip(courses, SIZES, strict=True):
            ids = crowds.enter_context(course.crowded(size, mode))
            site.php("foreach ($ids as $id) $DB->set_field('user', 'suspended', 1, ['id' => $id]);", ids=ids[99::200])
            opening = {"courseid": course.id, "cmid": course.activities[0], "timecreated": 1}
            site.insert("opened", [opening | {"userid": each} for each in ids[::4]])
        site.php("""set_config('debug', 0);
            $analyse = $DB->get_dbfamily() === 'mysql' ? 'ANALYZE TABLE' : 'ANALYZE';
            $filled = '/^(user$|user_enrolments|role_assignments|groups_members|local_studylens_)/';
            foreach (preg_grep($filled, $DB->get_tables()) as $t) {
                $DB->get_records_sql("$analyse {{$t}}");
            }""")
        staff = {what: ("index", params) for what, params in LISTS.items()}
        staff["sorted by contact"] = ("index", {"sort": "contacted"})
        staff |= {script: (script, {}) for script in ("learner", "materials", "message", "week")}
        staff |= {tab: ("index", {"tab": tab}) for tab in ("activities", "preferences", "settings")}
        for role, pages in {"teacher": staff, "tutor": staff, "student": {"own page": ("own", {})}}.items():
            users = [course.students[0] if role == "student" else getattr(course, role) for course in courses]
            visitors, name = list(map(Visitor, courses, users)), f"Moodle {site.release.split()[0]}, {role}"
            for what, where in pages.items():
                small, large = (visitor.page(*where) for visitor in visitors)
                compare(f"{name}: {what}", small, large, lambda large=large: peak_memory(site, large))
            if role == "teacher":
                middles = (each.page("index", middle_page(size)) for each, size in zip(visitors, SIZES, strict=True))
                compare(f"{name}: middle page", *middles)
                download(name, visitors[1].page("index", {"download": 1}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moodle", nargs="*", default=[], help="Folders of installed, running and disposable Moodles")
    parser.add_argument("--mode", choices=["bands", "starter", "finished"], default="bands", help="What the list shows")
    options = parser.parse_args()
    standalone(options.mode)
    for moodle in options.moodle:
        in_moodle(moodle, options.mode)
