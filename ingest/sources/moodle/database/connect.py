"""From the URL that an administrator types to a connection, without ever showing its password."""

from pathlib import Path
from urllib.parse import quote

from sqlalchemy import URL, Engine, NullPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError

from studylens.ingest.errors import InputError

_DRIVERS = {
    **dict.fromkeys(["mysql", "mysqli", "mariadb"], "mysql+pymysql"),
    **dict.fromkeys(["postgresql", "postgres", "pgsql"], "postgresql+psycopg"),
    "sqlite": "sqlite",
}
_CONNECT_SECONDS = 15


def parse_url(text: str) -> URL:
    # An @ in the password would otherwise turn its tail into the host name, which messages do show.
    scheme, _, rest = text.strip().partition("://")
    account, at, place = rest.rpartition("@")
    if at and not scheme.startswith("sqlite"):
        rest = f"{account.replace('@', quote('@'))}@{place}"
    try:
        url = make_url(f"{scheme}://{rest}")
        driver = _DRIVERS[url.get_backend_name().lower()]
    except (ArgumentError, ValueError, KeyError):
        raise InputError(
            "the Moodle URL must look like mysql://USER:PASSWORD@HOST/DATABASE, postgresql://... or sqlite:///FILE"
        ) from None
    if not url.database:
        raise InputError(f"{shown(url)}: the URL names no database")
    return url.set(drivername=driver)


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
    if url.get_backend_name() == "mysql" and "charset" not in url.query:
        url = url.update_query_dict({"charset": "utf8mb4"})
    return create_engine(
        url, pool_pre_ping=True, hide_parameters=True, connect_args={"connect_timeout": _CONNECT_SECONDS}
    )
