"""Where a workspace's Moodle keeps its database.

A staging copy of a site has the site's own identifier and rows, so only its place tells it from the real one.
"""

import json
import os
from pathlib import Path

from sqlalchemy import URL

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.connect import named_schema
from studylens.ingest.store import write_atomically
from studylens.jobs.workspace.folder import Workspace

_THIS_MACHINE = (None, "", "localhost", "127.0.0.1", "::1")
_USUAL_PORTS = {"mysql": 3306, "postgresql": 5432}


def check_place(workspace: Workspace, url: URL, prefix: str) -> None:
    if (path := _file(workspace)).exists():
        held, here = json.loads(path.read_bytes()), _names(workspace, url, prefix)
        if set(held).isdisjoint(here):
            raise InputError(
                f"{workspace.path}: this workspace belongs to the database {held[0]}, and {here[0]} is a copy of that"
                " site; give a copy its own --workspace or, if the site has really moved, run once with --site-moved"
            )


def remember_place(workspace: Workspace, url: URL, prefix: str) -> None:
    write_atomically(_file(workspace), json.dumps(_names(workspace, url, prefix)).encode())


def _file(workspace: Workspace) -> Path:
    return workspace.path / "place.json"


def _names(workspace: Workspace, url: URL, prefix: str) -> list[str]:
    """The account and the way of connecting may change. A file may also move together with its workspace."""
    server = url.get_backend_name()
    if server == "sqlite":
        file = Path(str(url.database)).resolve()
        return [f"{path} ({prefix})" for path in (file, os.path.relpath(file, workspace.path.resolve()))]
    tables = prefix if (schema := named_schema(url)) == "public" else f"{schema}.{prefix}"
    return [f"{address(url)}/{url.database} ({tables})"]


def address(url: URL) -> str:
    """A server's host and port, with one spelling for this machine."""
    host = str(url.host or url.query.get("host", "")).lower()
    host = "localhost" if host in _THIS_MACHINE or host.startswith("/") else host
    return f"{host}:{url.port or url.query.get('port') or _USUAL_PORTS[url.get_backend_name()]}"
