"""The plugin's own db/upgrade.php, applied to a database that has no Moodle around it."""

import json
import subprocess
from pathlib import Path

from sqlalchemy import BigInteger, Column, Double, Index, Integer, MetaData, String, Table, Text, inspect, text
from sqlalchemy.schema import CreateColumn

from studylens.ingest.sources.moodle.database.connect import engine_for
from studylens.plugin.package import SOURCE
from support.servers import need

RELEASED_VERSION = 2026123100


def upgrade_plugin(url, version=RELEASED_VERSION, prefix="mdl_"):
    """As Moodle's upgrade would, from `version`. Gives the changes that were made."""
    engine = engine_for(url)
    with engine.begin() as connection:
        found = inspect(connection)
        tables = {
            name.removeprefix(prefix): [column["name"] for column in found.get_columns(name)]
            for name in found.get_table_names()
            if "local_studylens_" in name
        }
        command = [need("php"), Path(__file__).with_suffix(".php"), SOURCE, str(version)]
        php = subprocess.run(command, input=json.dumps(tables), capture_output=True, text=True)
        assert php.returncode == 0, php.stdout + php.stderr
        changes = json.loads(php.stdout)
        for change in changes:
            _apply(connection, prefix, change)
    engine.dispose()
    return changes


def _apply(connection, prefix, change):
    match change:
        case "add_field", table, field:
            column = CreateColumn(_column(field)).compile(connection)
            connection.exec_driver_sql(f"ALTER TABLE {prefix}{table} ADD {column}")
        case "create_table", table:
            assert table["primary"] == ["id"]
            made = Table(prefix + table["name"], MetaData(), *map(_column, table["fields"]))
            for index in table["indexes"]:
                Index(f"{made.name}_{index['name']}", *made.c[tuple(index["fields"])], unique=index["unique"])
            made.create(connection)
        case "savepoint", version:
            ours = "plugin = 'local_studylens' AND name = 'version'"
            connection.execute(text(f"UPDATE {prefix}config_plugins SET value = :v WHERE {ours}"), {"v": str(version)})


def _column(field):
    if field["sequence"]:
        return Column(field["name"], BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    kinds = {("int", "10"): BigInteger, ("int", "9"): Integer, ("float", None): Double, ("text", None): Text}
    kind = String(int(field["length"])) if field["type"] == "char" else kinds[field["type"], field["length"]]
    return Column(field["name"], kind, nullable=not field["notnull"], server_default=field["default"])
