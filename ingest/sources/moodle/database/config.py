"""The few of Moodle's settings that the engine needs.

Moodle's own two tables also hold secrets, such as the password of its mail server, so the engine's account is given
only the plugin's copy. An account that may read them all the same needs no plugin.
"""

import hashlib

from sqlalchemy import Engine, Select, column, literal, select, table
from sqlalchemy.exc import DBAPIError

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.connect import shown

PLUGIN = "local_studylens"
WANTED = {
    "core": ("gradebookroles", "siteguest", "siteidentifier", "timezone"),
    "logstore_standard": ("loglifetime",),
    "tool_log": ("enabled_stores",),
    PLUGIN: (
        *("categories", "courses", "passpercent", "privatemessages", "scope", "version"),
        *("basis", "retention", "userisk", "usestyles", "usesuggestions"),
    ),
}
"""By component. The plugin copies the same ones, with a digest in place of the site's identifier."""


def read_config(engine: Engine, prefix: str) -> dict[str, str]:
    """Those that are not empty, by name."""
    core, plugins, copy = (
        table(prefix + name, column("plugin"), column("name"), column("value")).c
        for name in ("config", "config_plugins", f"{PLUGIN}_config")
    )
    names = [name for theirs in WANTED.values() for name in theirs]
    own = _read(
        engine,
        select(literal("core"), core.name, core.value).where(core.name.in_(names)),
        select(plugins.plugin, plugins.name, plugins.value).where(plugins.plugin.in_(WANTED), plugins.name.in_(names)),
    )
    if own is not None:
        identifier = own.get("siteidentifier")
        return own | ({"siteidentifier": digest(identifier)} if identifier else {})
    if copied := _read(engine, select(copy.plugin, copy.name, copy.value)):
        return copied
    cure = (
        "run Moodle's cron, which fills it"
        if copied is not None
        else "install or upgrade the plugin, then give this account the rights that `studylens doctor --sql` prints"
    )
    raise InputError(f"{shown(engine.url)}: cannot read Moodle's settings from {prefix}{PLUGIN}_config; {cure}")


def digest(identifier: object) -> str:
    return hashlib.sha256(str(identifier).encode()).hexdigest()[:16]


def _read(engine: Engine, *queries: Select) -> dict[str, str] | None:
    """None if a table is not there, or not open to this account."""
    with engine.connect() as connection:
        try:
            rows = [row for query in queries for row in connection.execute(query)]
        except DBAPIError as error:
            if error.connection_invalidated:
                raise
            return None
    return {name: value for plugin, name, value in rows if value and name in WANTED.get(plugin, ())}
