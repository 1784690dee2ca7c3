"""The web application behind `studylens serve`."""

import csv
import io
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from http import HTTPStatus
from pathlib import Path

from flask import Flask, Response, abort, request, send_file, stream_with_context, url_for
from werkzeug.exceptions import HTTPException, NotFound

from studylens.plugin.package import SOURCE
from studylens.plugin.pages.strings import strings
from studylens.plugin.results.database import Results
from studylens.plugin.web.across_courses import HEADINGS, across_courses
from studylens.plugin.web.courses import course_list
from studylens.plugin.web.language import choices, html_tag, readers_language, remember_choice
from studylens.plugin.web.render import render
from studylens.plugin.web.report import PATHS, Report, course_name, offers
from studylens.plugin.web.selection import Row, Selection

_STARTS_A_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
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
        language = readers_language()
        shell = {"heading": heading, "home": home, "tag": html_tag(language), "languages": choices()}
        return render("panel/shell", shell | {"body": render(template, context, language)}, language)

    def say(key: str) -> str:
        return readers_language().say(key)

    @lru_cache(maxsize=1)
    def cache_since(last_written: int) -> dict[object, object]:
        return {}

    @contextmanager
    def selected() -> Iterator[Selection]:
        last_written = Path(str(results.engine.url.database)).stat().st_mtime_ns
        with results.engine.connect() as connection:
            yield Selection(connection, cache_since(last_written), request.args.get("id", ""))

    def asked_report(name: str, selection: Selection) -> Report:
        found = selection.rows("SELECT * FROM local_studylens_course WHERE courseid = :course", {})
        if not found:
            abort(HTTPStatus.NOT_FOUND, say("serve_nocourse"))
        if not offers(found[0], name):
            abort(HTTPStatus.NOT_FOUND)
        report = Report(name, selection, found[0], request.args.to_dict(), token, readers_language())
        if name == "learner" and not report.named("students"):
            abort(HTTPStatus.NOT_FOUND, say("serve_nostudent"))
        return report

    @app.before_request
    def require_token() -> None:
        if request.endpoint not in ("static", "stylesheet") and not admitted():
            abort(HTTPStatus.FORBIDDEN, say("serve_notoken"))

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    app.after_request(remember_choice)

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> tuple[str, int]:
        heading = say(key) if (key := f"serve_error{error.code}") in strings() else error.name
        description = say("serve_nopage") if error.description == NotFound.description else error.description
        return page(heading, "panel/error", {"description": description}), error.code or 500

    @app.get("/styles.css")
    def stylesheet() -> Response:
        return send_file(SOURCE / "styles.css")

    @app.get("/")
    def courses() -> str:
        with selected() as selection:
            return page(say("serve_courses"), "panel/courses", course_list(selection, token, readers_language()))

    @app.get("/<any(week, programme):name>")
    def across(name: str) -> str:
        number = min(max(request.args.get("page", 1, int), 1), 10**6)
        with selected() as selection:
            return page(
                say(HEADINGS[name]),
                f"local_studylens/{name}",
                across_courses(name, selection.of, number, token, readers_language()),
            )

    def show(name: str) -> str | Response:
        with selected() as selection:
            report = asked_report(name, selection)
            if not (request.args.get("download") and report.has_listing):
                return page(course_name(report.course), f"local_studylens/{name}", report.context())
        attachment = {"Content-Disposition": "attachment; filename=studylens-students.csv"}
        return Response(stream_with_context(download(name)), mimetype="text/csv", headers=attachment)

    def download(name: str) -> Iterator[str]:
        yield "\N{BYTE ORDER MARK}"  # it tells Excel the encoding
        with selected() as selection:
            yield from map(_csv_line, asked_report(name, selection).download())

    for name, path in PATHS.items():
        app.add_url_rule(path, name, show, defaults={"name": name})
    return app


def _csv_line(cells: list[object]) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(
        f"'{cell}" if isinstance(cell, str) and _STARTS_A_FORMULA.match(cell) else cell for cell in cells
    )
    return line.getvalue()
