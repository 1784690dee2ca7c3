"""The URL that reaches a database in the way that Moodle's own drivers do."""

import os
import re
from pathlib import Path

from sqlalchemy import URL

from studylens.ingest.errors import InputError
from studylens.jobs.moodle.setup.site import Site

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_POSTGRES_SOCKETS = ("/var/run/postgresql", "/tmp")
_MYSQL_TLS = {"require": "required", "verify-full": "verify_identity"}


def moodle_url(site: Site) -> URL:
    """With Moodle's own account."""
    kind, config = site.config.get("dbtype"), site.config
    if kind not in ("mariadb", "mysqli", "auroramysql", "pgsql"):
        raise InputError(f"{site.folder}: its database type is {kind}, but only MariaDB, MySQL and PostgreSQL work")
    options = {name: str(value) for name, value in (config.get("dboptions") or {}).items() if value and value != "0"}
    url = (_postgres if kind == "pgsql" else _mysql)(site, config.get("dbhost") or "", options)
    return url.set(username=config.get("dbuser"), password=config.get("dbpass") or None, database=config.get("dbname"))


def postgres_sockets(port: int) -> str | None:
    """The folder in which the server on this port has its socket."""
    folders = [os.environ.get("PGHOST", ""), *_POSTGRES_SOCKETS]
    return next((each for each in folders if each.startswith("/") and os.access(f"{each}/.s.PGSQL.{port}", 0)), None)


def _mysql(site: Site, host: str, options: dict[str, str]) -> URL:
    host, port = host.removeprefix("p:") or "localhost", options.get("dbport") or site.ini["port"]
    if host == "localhost":  # to PHP this means the socket, whatever the port
        named = options.get("dbsocket", "")
        socket = named if "/" in named else site.ini["socket"] or "/tmp/mysql.sock"
        return URL.create("mysql", host=host, query={"unix_socket": socket})
    if with_port := re.fullmatch(r"([^:]+|\[.+\]):(\d+)", host):
        host, port = with_port.groups()
    query = {"ssl_mode": _MYSQL_TLS.get(options["ssl"], options["ssl"])} if "ssl" in options else {}
    if options.get("ssl") == "verify-full" and site.ini["cafile"]:
        query["ssl_ca"] = site.ini["cafile"]
    return URL.create("mysql", host=host.strip("[]"), port=int(port or 3306), query=query)


def _postgres(site: Site, host: str, options: dict[str, str]) -> URL:
    port = int(options.get("dbport", 5432))
    query = {"dbschema": options["dbschema"]} if "dbschema" in options else {}
    if "dbsocket" in options and host in ("localhost", "127.0.0.1"):
        host = options["dbsocket"] if "/" in options["dbsocket"] else ""
    if not host or host.startswith("/"):
        query |= {"host": host or postgres_sockets(port) or _POSTGRES_SOCKETS[0], "port": str(port)}
        return URL.create("postgresql", query=query)
    if "ssl" in options:
        query["sslmode"] = options["ssl"]
    if options.get("ssl") == "verify-full":
        own = Path(site.web_user.pw_dir, ".postgresql/root.crt")
        query["sslrootcert"] = os.environ.get("PGSSLROOTCERT") or (str(own) if os.access(own, os.R_OK) else "system")
    return URL.create("postgresql", host=host, port=port, query=query)
