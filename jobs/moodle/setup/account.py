"""The engine's database account. The password of an account that exists is never changed: others may be using it."""

import re
import secrets
from contextlib import suppress
from itertools import count

from pydantic import SecretStr
from pymysql.constants import CR
from sqlalchemy import URL, text
from sqlalchemy.exc import DBAPIError

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.connect import parse_url, shown
from studylens.jobs.failures import explain
from studylens.jobs.moodle.doctor import Doctor
from studylens.jobs.moodle.grants import grants
from studylens.jobs.moodle.place import address
from studylens.jobs.moodle.setup import users
from studylens.jobs.moodle.setup.home import Home
from studylens.jobs.moodle.setup.server import Server, connected, identity
from studylens.jobs.moodle.setup.steps import NeedsRightsError, SetupError, Step, shell
from studylens.jobs.settings import Settings

_SCRIPT = "account.sql"


class Account:
    def __init__(self, server: Server, home: Home, name: str) -> None:
        self.server, self.home, self.prefix = server, home, server.site.prefix
        self.is_new = not home.settings.get("moodle")
        self.text = self._new_url(name) if self.is_new else str(home.settings["moodle"])
        self.url = parse_url(self.text)
        self.name = str(self.url.username)
        if not self.is_new and not self._is_on_this_moodle():
            raise InputError(
                f"{home.file}: these settings are for {shown(self.url)}, with the prefix"
                f" {home.settings.get('prefix', 'mdl_')}, which is not this Moodle's database; correct them or, for a"
                " second Moodle, give it a --name of its own"
            )

    def steps(self) -> list[Step]:
        if self.is_new:
            return [
                Step(f"Make the database account {self.name}, with a random password and the least rights", self.make)
            ]
        return [Step(f"See that the database account {self.name} exists, with the rights it needs", self.make)]

    def _new_url(self, name: str) -> str:
        names = (f"{name}{number if number > 1 else ''}" for number in count(1))
        free = next(each for each in names if not self.server.has_account(each))
        password = secrets.token_urlsafe(24) + "-Aa1"  # servers can insist on every kind of character
        return self.server.url.set(username=free, password=password).render_as_string(hide_password=False)

    def _is_on_this_moodle(self) -> bool:
        ours = parse_url(self.server.url.render_as_string())
        theirs = self.url.drivername, self.url.database, self.home.settings.get("prefix", "mdl_")
        if theirs != (ours.drivername, ours.database, self.prefix):
            return False
        with suppress(DBAPIError), connected(self._login, self.home.user or users.me()) as connection:
            return identity(connection) == self.server.identity
        sockets = [url.query.get("unix_socket") for url in (self.url, ours)]
        return address(self.url) == address(ours) and (not all(sockets) or sockets[0] == sockets[1])

    @property
    def _login(self) -> URL:
        """MySQL lets nobody into a database in which they have no right yet."""
        return self.url if self.server.is_postgres else self.url.set(database="information_schema")

    def make(self) -> None:
        if self._is_missing():
            creation = self.server.creation(self.name, str(self.url.password or ""))
            if refusal := self.server.apply([creation]):
                host = "" if self.server.is_postgres else self.server.client_host()
                raise self._handed_over(f"The database account could not be made: {refusal}", [creation], host)
        host = self._logged_in_host()
        if lack := self._lack():
            refusal = self.server.apply(list(grants(self.url, self.prefix, self.name, host)))
            # PostgreSQL only warns of a right that it could not give.
            if lack == "problem" and (refusal or self._lack() == "problem"):
                why = refusal or "Moodle's own account may not give them all"
                raise self._handed_over(f"The database account could not be given its rights: {why}", [], host)
        self.home.remove(_SCRIPT)

    def _is_missing(self) -> bool:
        if self.server.is_postgres:
            return not self.server.has_account(self.name)
        try:
            with connected(self._login, self.home.owner):
                return False
        except DBAPIError as error:
            # MySQL disguises an unknown name by a choice of refusals, so any answer at all can mean that.
            answered = error.orig is not None and error.orig.args[0] != CR.CR_CONN_HOST_ERROR
            return answered and not self.server.has_account(self.name)

    def _logged_in_host(self) -> str:
        """The host part of the account, on a server that has those."""
        try:
            with connected(self._login, self.home.owner) as connection:
                return str(connection.scalar(text("SELECT CURRENT_USER"))).rpartition("@")[2]
        except DBAPIError as error:
            why = explain(error)
        if "permission denied for database" in why:
            return ""
        if re.search("pg_hba.conf|(Peer|Ident) authentication", why) and "password authentication" not in why:
            client, line = self.server.client(), shell(f"1i {self.server.entry_rule(self.name)}")
            raise NeedsRightsError(
                f"PostgreSQL does not let the account in, so pg_hba.conf on its machine needs a line for it. {why}",
                f"sudo sed -i {line} \"$({client} -Atc 'SHOW hba_file')\"",
                f"{client} -c 'SELECT pg_reload_conf()'",
            )
        raise SetupError(f"the account {self.name} cannot log in; correct `moodle` in {self.home.file}. {why}")

    def _lack(self) -> str | None:
        """The level of the worst finding that granting would mend. An account with every right is left as it is."""
        settings = Settings.model_construct(
            moodle=SecretStr(self.text), prefix=self.prefix, workspace=self.home.workspace
        )
        with users.acting_as(self.home.owner):
            doctor = Doctor(settings)
            levels = {finding.level for finding in doctor.examine() if finding.needs_grants}
            doctor.host.engine.dispose()
        return "problem" if "problem" in levels else "warning" if levels and not doctor.overprivileged else None

    def _handed_over(self, why: str, first: list[str], host: str) -> NeedsRightsError:
        """The SQL goes in a file, since it can hold the password."""
        path = self.home.write(_SCRIPT, "\n".join([*first, *grants(self.url, self.prefix, self.name, host), ""]))
        if first and self.server.has_account(self.name) is None:
            why += f"\nIf the name {self.name} turns out to be taken, change it in {self.home.file}."
        if not self.server.is_postgres and self.server.socket:
            why += "\nIf the server's root has a password, add -p to the command."
        return NeedsRightsError(why, f"{shell('sudo', 'cat', path)} | {self.server.client()}")
