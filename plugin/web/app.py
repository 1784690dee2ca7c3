"""The web application behind `studylens serve`."""

import csv
import io
import secrets
from http import HTTPStatus

from flask import Flask, Response, abort, request, send_file, url_for
from werkzeug.exceptions import HTTPException

from studylens.plugin.package import SOURCE
from studylens.plugin.results.database import Results
from studylens.plugin.web.courses import course_list, course_name
from studylens.plugin.web.render import render
from studylens.plugin.web.view.learner import learner_page
from studylens.plugin.web.view.materials import materials
from studylens.plugin.web.view.overview import overview
from studylens.plugin.web.view.roster import Roster
from studylens.plugin.web.view.scene import Row, Scene
from studylens.plugin.web.workspace import load_learner_rows, load_objects, load_scene

PAGES = {"overview": "/course", "learner": "/learner", "materials": "/materials"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(results: Results, token: str) -> Flask:
    """The token travels in every address. A cookie would also be sent to whatever else listens on this machine."""
    app = Flask(__name__)

    def admitted() -> bool:
        return secrets.compare_digest(request.args.get("token", "").encode(), token.encode())

    def page(heading: str, template: str, context: Row) -> str:
        home = url_for("courses", token=token) if admitted() else ""
        return render("panel/shell", {"heading": heading, "home": home, "body": render(template, context)})

    def asked_scene() -> tuple[Row, Scene]:
        found = results.rows("course", request.args.get("id", ""))
        if not found:
            abort(HTTPStatus.NOT_FOUND, "This workspace has no such course.")
        params = {"id": found[0]["course"], "token": token}
        return found[0], load_scene(results, found[0], pages=PAGES, params=params, query=request.args.to_dict())

    @app.before_request
    def require_token() -> None:
        if request.endpoint not in ("static", "stylesheet") and not admitted():
            abort(HTTPStatus.FORBIDDEN, "Open the whole address that studylens serve printed, with its token.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> tuple[str, int]:
        return page(error.name, "panel/error", {"description": error.description}), error.code or 500

    @app.get("/styles.css")
    def stylesheet() -> Response:
        return send_file(SOURCE / "styles.css")

    @app.get("/")
    def courses() -> str:
        return page("Courses", "panel/courses", course_list(results, PAGES, token))

    @app.get(PAGES["overview"])
    def course() -> str | Response:
        course, scene = asked_scene()
        if request.args.get("download"):
            return _csv(Roster(scene).download())
        context = overview(scene, results.rows("model"), results.rows("track", course["course"]))
        return page(course_name(course), "local_studylens/overview", context)

    @app.get(PAGES["learner"])
    def learner() -> str:
        course, scene = asked_scene()
        learner = next((row for row in scene.learners if row["learner"] == request.args.get("user")), None)
        if not learner:
            abort(HTTPStatus.NOT_FOUND, "This course has no such student.")
        rows = load_learner_rows(results, course["course"], learner["learner"])
        context = learner_page(scene, learner, rows, load_objects(results, course["course"]))
        return page(course_name(course), "local_studylens/learner", context)

    @app.get(PAGES["materials"])
    def course_materials() -> str:
        course, scene = asked_scene()
        objects, suggested = load_objects(results, course["course"]), results.rows("suggestion", course["course"])
        return page(course_name(course), "local_studylens/materials", materials(scene, objects, suggested, None))

    return app


def _csv(table: list[list[str]]) -> Response:
    text = io.StringIO()
    csv.writer(text).writerows(table)
    content = io.BytesIO(text.getvalue().encode("utf-8-sig"))  # the mark tells Excel the encoding
    return send_file(content, "text/csv", as_attachment=True, download_name="studylens-students.csv")
