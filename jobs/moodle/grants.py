"""The SQL that gives a database account the least rights that the engine needs."""

from collections.abc import Collection, Iterator

from sqlalchemy import URL, Table

from studylens.ingest.sources.moodle.database.connect import named_schema
from studylens.ingest.sources.moodle.database.schema import MODULES_WITH_NAMES, NEVER_GRANTED, moodle_tables
from studylens.jobs.moodle.host_database import PERSONAL_INPUTS
from studylens.plugin.results.tables import input_tables, open_columns, result_tables


def plugin_rights(prefix: str) -> dict[Table, list[str]]:
    results, inputs = result_tables(prefix, moodle=True), input_tables(prefix)
    rights = {table: ["SELECT", "INSERT", "DELETE"] for table in results.values()}
    rights[results["course"]].append("UPDATE")
    rights[results["run"]] = ["SELECT", "INSERT", "UPDATE"]
    # Beyond reading, these are for `studylens forget`.
    rights |= {table: ["SELECT", "DELETE"] if name in PERSONAL_INPUTS else ["SELECT"] for name, table in inputs.items()}
    rights[inputs["erasure"]].append("INSERT")
    return rights


def grants(url: URL, prefix: str, user: str, host: str, present: Collection[str] = ()) -> Iterator[str]:
    """One statement a line. A table that a site may lack is granted only if it exists, unless seen to be `present`."""
    sql = (_PostgreSQL if url.get_backend_name() == "postgresql" else _MySQL)(url, user, host)
    core = moodle_tables(prefix)

    def reading(table: Table) -> str:
        return f"SELECT ({', '.join(sql.name(column.name) for column in open_columns(table))})"

    yield "-- Rights for StudyLens. First create its account, with a password of your own:"
    yield f"--   {sql.create_user}"
    yield from sql.opening
    yield "-- Moodle's own tables: read these columns, and no others."
    for name, table in sorted(core.items()):
        if name in NEVER_GRANTED:
            continue
        grant = sql.grant(reading(table), table.name)
        of_a_module = name.partition("_")[0] in MODULES_WITH_NAMES
        yield sql.if_exists(table.name, grant) if of_a_module and table.name not in present else grant
    yield "-- Moodle's settings hold secrets: take away any right to them."
    for table in map(core.__getitem__, NEVER_GRANTED):
        yield sql.revoke(reading(table), table.name)
    yield "-- The plugin's tables."
    for table, rights in plugin_rights(prefix).items():
        is_open = len(open_columns(table)) == len(table.c)
        named = (reading(table) if right == "SELECT" and not is_open else right for right in rights)
        grant = sql.grant(", ".join(named), table.name) + (sql.numbering(table.name) if "INSERT" in rights else "")
        yield grant if table.name in present else sql.if_exists(table.name, grant)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class _MySQL:
    def __init__(self, url: URL, user: str, host: str) -> None:
        self.account = f"{self.name(user)}@{self.name(host)}"
        self.create_user = f"CREATE USER {self.account} IDENTIFIED BY '...';"
        self.opening = [f"USE {self.name(str(url.database))};"]

    def name(self, text: str) -> str:
        return "`" + text.replace("`", "``") + "`"

    def grant(self, rights: str, table: str) -> str:
        return f"GRANT {rights} ON {self.name(table)} TO {self.account};"

    def revoke(self, rights: str, table: str) -> str:
        """It is an error here to revoke a right that was not granted."""
        return f"{self.grant(rights, table)} REVOKE {rights} ON {self.name(table)} FROM {self.account};"

    def numbering(self, table: str) -> str:
        return ""

    def if_exists(self, table: str, grant: str) -> str:
        found = f"FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = {_literal(table)}"
        return (
            f"SELECT IF(COUNT(*), {_literal(grant.rstrip(';'))}, 'DO 0') INTO @g {found}; PREPARE g FROM @g; EXECUTE g;"
        )


class _PostgreSQL:
    def __init__(self, url: URL, user: str, host: str) -> None:
        self.account = self.name(user)
        self.create_user = f"CREATE USER {self.account} PASSWORD '...';"
        self.opening = [
            "-- Run the rest while connected to Moodle's database.",
            f"GRANT CONNECT ON DATABASE {self.name(str(url.database))} TO {self.account};",
            f"GRANT USAGE ON SCHEMA {self.name(named_schema(url))} TO {self.account};",
            f"SET search_path = {self.name(named_schema(url))};",
        ]

    def name(self, text: str) -> str:
        return '"' + text.replace('"', '""') + '"'

    def grant(self, rights: str, table: str) -> str:
        return f"GRANT {rights} ON {self.name(table)} TO {self.account};"

    def revoke(self, rights: str, table: str) -> str:
        return f"REVOKE {rights} ON {self.name(table)} FROM {self.account};"

    def numbering(self, table: str) -> str:
        return f" GRANT USAGE ON SEQUENCE {self.name(f'{table}_id_seq')} TO {self.account};"

    def if_exists(self, table: str, grant: str) -> str:
        return f"DO $$ BEGIN IF to_regclass({_literal(table)}) IS NOT NULL THEN {grant} END IF; END $$;"
