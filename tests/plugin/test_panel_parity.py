"""Moodle's PHP and the standalone panel's Python build the same pages from the same rows."""

import json
import subprocess
from dataclasses import asdict, replace
from pathlib import Path

import lxml.html
import pytest

import support.panel_rows
from studylens.plugin.package import SOURCE
from studylens.plugin.web.app import PAGES
from studylens.plugin.web.render import render
from studylens.plugin.web.view.learner import learner_page
from studylens.plugin.web.view.materials import materials
from studylens.plugin.web.view.overview import overview
from studylens.plugin.web.view.roster import FILTERS, Roster
from studylens.plugin.web.workspace import load_learner_rows, load_objects, load_scene
from support.panel_rows import NOW, course_rows, workspace_results
from support.servers import need

QUERIES = [
    {},
    {"group": "Red"},
    {"group": "no such", "sort": "reasons", "page": "x", "show": "?"},
    {"search": " alvarez JOSE "},
    {"search": "nobody"},
    {"page": "2"},
    {"page": "99", "long": "1"},
    *({"show": show, "similar": "2"} for show in FILTERS),
    *({"sort": sort, "reverse": way} for sort in ("name", "risk", "trend", "lastseen", "contacted") for way in "01"),
]
VIEWERS = [
    *({"query": query} for query in QUERIES),
    {"everyone": False, "figures": [], "warning": "warning_stale", "pages": PAGES},
    {"everyone": False},
    {"everyone": False, "learners": []},
    {"learners": [], "course": None},
]


@pytest.mark.parametrize("mode", ["bands", "starter", "none", "finished"])
def test_both_hosts_build_the_same_pages(tmp_path, mode):
    results = workspace_results(tmp_path, course_rows(mode=mode))
    pages = PAGES | {"message": "/message", "material": "/material"}
    scene = load_scene(results, results.rows("course")[0], pages=pages, params={"id": "c1"})
    scene.learners[1]["contacted"] = NOW
    scene.learners[1]["styles"]["input"] |= {"source": "correction", "score": 10}
    rows = [load_learner_rows(results, "c1", learner["learner"]) for learner in scene.learners[:4]]
    rows[1]["contact"] = [{"time": NOW, "sender": "A Teacher"}]
    models, track, suggested = results.rows("model"), results.rows("track"), results.rows("suggestion")
    objects, opened = load_objects(results, "c1"), suggested[:8]

    def in_python(scene):
        return {
            "overview": overview(scene, models, track),
            "download": Roster(scene).download(),
            "materials": materials(scene, objects, suggested, opened),
            "learners": [learner_page(scene, *pair, objects) for pair in zip(scene.learners, rows, strict=False)],
        }

    given = {"scene": {key: value for key, value in asdict(scene).items() if key != "timezone"}, "viewers": VIEWERS}
    given |= {
        "models": models,
        "track": track,
        "objects": objects,
        "suggested": suggested,
        "opened": opened,
        "rows": rows,
    }
    command = [need("php"), Path(support.panel_rows.__file__).with_name("panel_views.php"), SOURCE]
    php = subprocess.run(command, input=json.dumps(given), capture_output=True, text=True)
    assert php.returncode == 0, php.stdout + php.stderr
    built = json.loads(php.stdout)
    for viewer, in_php in zip(VIEWERS, built, strict=True):
        assert in_php == in_python(replace(scene, **viewer)), viewer

    page = lxml.html.fromstring(render("local_studylens/overview", built[0]["overview"]))
    assert len(page.xpath("//input[@name='users[]']")) == 25
