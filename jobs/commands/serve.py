"""`studylens serve`."""

import logging
import secrets
import socket
from typing import Annotated

from typer import Option

from studylens.ingest.errors import InputError
from studylens.jobs.commands.options import WorkspaceOption

LOOPBACK, USUAL_PORT = "127.0.0.1", 8765


def command(
    workspace: WorkspaceOption = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, help=f"Default: {USUAL_PORT}, or any free port if that is taken")
    ] = None,
) -> None:
    """Show the teachers' pages in a browser on this machine."""
    from waitress import create_server

    from studylens.jobs.settings import load_settings
    from studylens.jobs.workspace.folder import Workspace
    from studylens.plugin.results.database import Results
    from studylens.plugin.web.app import create_app

    results = Results.workspace(Workspace.open(load_settings(workspace=workspace).workspace).results_path)
    token, listener = secrets.token_urlsafe(24), _listen(port)
    # Waitress warns whenever a request waits for a thread, which is no news to one person browsing.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(create_app(results, token), sockets=[listener])
    print(f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}", flush=True)
    logging.getLogger(__name__).info("Open that address in a browser. Press Ctrl+C to stop.")
    server.run()


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError:
        if port is None:
            return _listen(0)
        raise InputError(f"port {port}: in use or not allowed; choose another with --port") from None
