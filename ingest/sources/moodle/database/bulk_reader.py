"""Large results, as Arrow tables.

connectorx is the quickest reader, but makes connections of its own. It can encrypt them, but cannot be held to one
certificate authority, check PostgreSQL's host name or show MySQL a certificate. So it is used only where it can connect
just as the driver has. Elsewhere the driver reads, and has the server join each row's cells into a line of CSV.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import pyarrow as pa
from pyarrow import csv
from sqlalchemy import Connection, Double, Integer, Select, String, cast, func, literal_column

from studylens.ingest.sources.moodle.database.tls import Mode, MySqlTls

_MYSQL_FOR_THE_DRIVER = {"bind_address", "init_command", "read_default_file", "read_default_group", "server_public_key"}
_POSTGRES_HARMLESS = re.compile(
    r"(user|password|passfile|dbname|host|hostaddr|port|service|servicefile|connect_timeout|client_encoding"
    r"|(fallback_)?application_name|keepalives\w*|tcp_user_timeout|target_session_attrs|load_balance_hosts)=.*"
    r"|sslmode=(disable|allow|prefer|require)|sslcertmode=(allow|disable)|(gssencmode|channel_binding)=disable"
    r"|options=\s*(-c\s*search_path=(\\.|\S)+\s*)?"
)


def bulk_url(connection: Connection) -> str | None:
    """The URL by which connectorx connects as this connection did, if there is one."""
    return {"mysql": _mysql_url, "postgresql": _postgres_url}.get(connection.dialect.name, lambda _: None)(connection)


def _mysql_url(connection: Connection) -> str | None:
    url, driver = connection.engine.url, _driver(connection)
    tls = MySqlTls.of(url)
    if not tls.only_encrypts or _MYSQL_FOR_THE_DRIVER & set(url.query):
        return None
    if driver.unix_socket:
        if tls.mode == Mode.REQUIRED:
            return None
        options = {"socket": driver.unix_socket}
    elif connection.exec_driver_sql("SHOW SESSION STATUS LIKE 'Ssl_cipher'").one()[1]:
        options = {"ssl-mode": "REQUIRED", "prefer_socket": "false"}
    else:
        options = {}
    return _url("mysql", driver.user, driver.password, driver.host, driver.port, str(url.database), options)


def _postgres_url(connection: Connection) -> str | None:
    """libpq also takes settings from variables and files, so it is asked what it has used."""
    driver = _driver(connection)
    info, encrypted = driver.info, driver.pgconn.ssl_in_use
    used = [f"{each.keyword.decode()}={each.val.decode()}" for each in driver.pgconn.info if _is_set(each)]
    own_certificates = encrypted and any(Path("~/.postgresql").expanduser().glob("*.crt"))
    if own_certificates or driver.pgconn.used_gssapi or not all(map(_POSTGRES_HARMLESS.fullmatch, used)):
        return None
    options = {"sslmode": "require" if encrypted else "disable"}
    return _url("postgresql", info.user, info.password, info.hostaddr or info.host, info.port, info.dbname, options)


def _is_set(option: Any) -> bool:
    return bool(option.val) and option.val != option.compiled


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _url(scheme: str, user: str, password: str, host: str, port: int, database: str, options: dict[str, str]) -> str:
    account = quote(user, safe="") + (f":{quote(password, safe='')}" if password else "")
    place = f"[{host}]" if ":" in host and not host.startswith("/") else quote(host, safe="")
    return f"{scheme}://{account}@{place}:{port}/{quote(database, safe='')}?{urlencode(options)}".rstrip("?")


def as_lines(query: Select) -> Select:
    """The same rows, each as a line of CSV. A driver in Python spends its time by the cell."""
    mark, nothing = literal_column("'\"'", String), literal_column("''", String)

    def cell(column: Any) -> Any:
        if isinstance(column.type, Integer | Double):
            return func.coalesce(cast(column, String), nothing)
        return func.coalesce(mark + func.replace(column, mark, mark + mark, type_=String) + mark, nothing)

    line = func.concat_ws(literal_column("','"), *map(cell, query.selected_columns))
    return query.with_only_columns(line, maintain_column_froms=True)


def from_lines(lines: Sequence[str], schema: pa.Schema) -> pa.Table:
    if not lines:
        return schema.empty_table()
    text = ("\n".join(lines) + "\n").encode()
    return csv.read_csv(
        pa.py_buffer(text),
        csv.ReadOptions(column_names=schema.names, use_threads=False, block_size=len(text) + 1),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=schema, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
        ),
    )
