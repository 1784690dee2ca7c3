"""`studylens doctor`."""

from typing import Annotated

from typer import Exit, Option

from studylens.ingest.errors import InputError
from studylens.jobs.commands.options import MoodleOption, PrefixOption, WorkspaceOption


def command(
    moodle: MoodleOption = None,
    workspace: WorkspaceOption = None,
    prefix: PrefixOption = None,
    sql: Annotated[bool, Option("--sql", help="Print only the SQL for the database account")] = False,
    account: Annotated[str | None, Option(metavar="USER[@HOST]", help="The account to print the SQL for")] = None,
) -> None:
    """Check the settings, database rights, plugin and log, and print the SQL for an account with the least rights."""
    from studylens.jobs.moodle.doctor import Doctor
    from studylens.jobs.moodle.grants import grants
    from studylens.jobs.settings import load_settings

    settings = load_settings(moodle=moodle, workspace=workspace, prefix=prefix)
    doctor = Doctor(settings)
    url = doctor.host.engine.url
    has_accounts = url.get_backend_name() != "sqlite"
    if sql and not has_accounts:
        raise InputError(f"{url.database}: SQLite has no accounts")
    findings = list(doctor.examine())
    if has_accounts and (sql or account or any(finding.needs_grants for finding in findings)):
        user, _, host = (account or "").partition("@")
        user = user or (None if doctor.overprivileged else url.username) or "studylens"
        host = host or ((url.host or "localhost") if url.host in (None, "localhost", "127.0.0.1", "::1") else "%")
        print(*grants(doctor.url, settings.prefix, user, host, doctor.readable), sep="\n", end="\n\n")
    if sql:
        return
    for finding in findings:
        print(f"{finding.level:<8} {finding.text}")
    if any(finding.level == "problem" for finding in findings):
        raise Exit(1)
