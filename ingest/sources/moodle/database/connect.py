"""From the URL that an administrator types to a connection, without ever showing its password."""

import inspect
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.tls import MySqlTls, is_tls_option, strict_postgres_url

_DRIVERS = {
    **dict.fromkeys(["mysql", "mysqli", "mariadb"], "mysql+pymysql"),
    **dict.fromkeys(["postgresql", "postgres", "pgsql"], "postgresql+psycopg"),
    "sqlite": "sqlite",
}
_CONNECT_SECONDS = 15
_SCHEMA_OPTIONS = ("dbschema", "schema", "search_path", "currentschema")


def parse_url(text: str) -> URL:
    # An @ in the password would otherwise turn its tail into the host name, which messages do show.
    scheme, _, rest = text.strip().partition("://")
    account, at, place = rest.rpartition("@")
    if at and not scheme.startswith("sqlite"):
        rest = f"{':'.join(map(_escaped, account.split(':', 1)))}@{place}"
    try:
        url = make_url(f"{scheme}://{rest}")
        driver = _DRIVERS[url.get_backend_name().lower()]
    except (ArgumentError, ValueError, KeyError):
        raise InputError(
            "the Moodle URL must look like mysql://USER:PASSWORD@HOST/DATABASE, postgresql://... or sqlite:///FILE"
        ) from None
    if not url.database:
        raise InputError(f"{shown(url)}: the URL names no database")
    url = url.set(drivername=driver)
    for name, values in url.normalized_query.items():
        if name.lower() in _SCHEMA_OPTIONS and url.get_backend_name() == "postgresql":
            url = with_schema(url.difference_update_query([name]), values[-1])
    return url


def _escaped(word: str) -> str:
    """A name or password may be typed as it is. It is taken as percent-encoded only if all of it can be."""
    is_encoded = not re.search("%(?![0-9a-fA-F]{2})", word) and "\N{REPLACEMENT CHARACTER}" not in unquote(word)
    return quote(word, safe="%" if is_encoded else "")


def with_schema(url: URL, schema: str) -> URL:
    """Moodle hands its `dbschema` to the server in the same way."""
    path = re.sub(r"([\\\s])", r"\\\1", schema)
    options = " ".join([*url.normalized_query.get("options", ()), f"-c search_path={path}"])
    return url.update_query_dict({"options": options})


def named_schema(url: URL) -> str:
    """The PostgreSQL schema that the URL puts first."""
    paths = re.findall(r"search_path=((?:\\.|[^\s,])+)", " ".join(url.normalized_query.get("options", ())))
    name = re.sub(r"\\(.)", r"\1", paths[-1]) if paths else "public"
    return name[1:-1].replace('""', '"') if name.startswith('"') else name.lower()


def found_schema(connection: Connection, prefix: str) -> str | None:
    """The PostgreSQL schema in which this connection finds Moodle's tables, which the account's settings can decide."""
    if connection.dialect.name != "postgresql":
        return None
    query = "SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = to_regclass(%s)"
    return connection.exec_driver_sql(query, (f'"{prefix}course_modules"',)).scalar()


def shown(url: URL) -> str:
    """The URL as messages may show it. The query is left out, since it can carry a password too."""
    return url.set(drivername=url.get_backend_name(), query={}).render_as_string(hide_password=True)


def engine_for(text: str) -> Engine:
    url = parse_url(text)
    if url.drivername == "sqlite":
        if not Path(str(url.database)).is_file():
            raise InputError(f"{url.database}: no such file")
        with Path(str(url.database)).open("rb") as file:
            if file.read(16) not in (b"SQLite format 3\0", b""):
                raise InputError(f"{url.database}: not a SQLite database")
        return create_engine(url, poolclass=NullPool, hide_parameters=True)
    if "connect_timeout" not in url.query:
        url = url.update_query_dict({"connect_timeout": str(_CONNECT_SECONDS)})
    if url.get_backend_name() == "mysql":
        return _mysql_engine(url)
    return create_engine(strict_postgres_url(url), pool_pre_ping=True, hide_parameters=True)


def _mysql_engine(url: URL) -> Engine:
    import pymysql

    taken = inspect.signature(pymysql.Connection).parameters
    if unknown := [name for name in url.query if name not in taken and not is_tls_option(name)]:
        raise InputError(f"{shown(url)}: the URL's option {unknown[0]} is not known")
    tls = MySqlTls.of(url).driver_arguments()
    # Any narrower character set would turn some people's names into question marks.
    url = url.difference_update_query(["collation"]).update_query_dict({"charset": "utf8mb4"})
    engine = create_engine(url, pool_pre_ping=True, hide_parameters=True)

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: Any, _record: Any, _positional: Any, arguments: dict[str, Any]) -> Any:
        ours = {name: value for name, value in arguments.items() if not is_tls_option(name)} | tls
        for name in ours.keys() & {"password", "passwd"}:
            ours[name] = ours[name].encode()  # PyMySQL would send Latin-1, where the server has hashed UTF-8
        return pymysql.connect(**ours)

    return engine
