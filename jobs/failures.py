"""One clear line for whatever stopped a command."""

import re

_FULL = re.compile("No space left|disk is full|quota exceeded", re.IGNORECASE)
_READ_ONLY = re.compile("Read-only file system|readonly database", re.IGNORECASE)


def explain(error: BaseException) -> str:
    """Libraries are recognised by name, so that saying what went wrong imports none of them."""
    cause = getattr(error, "orig", None) or error
    text = " ".join(str(cause.args[-1] if cause is not error and cause.args else cause).split())
    library = type(cause).__module__.partition(".")[0]
    if isinstance(error, KeyboardInterrupt | SystemExit):
        return "the run was stopped before it finished"
    if library in ("pymysql", "psycopg"):
        return f"Moodle's database: {text}"
    file = getattr(cause, "filename", None)
    where = f"{file}: " if file else ""
    if _FULL.search(text):
        return f"{where}the disk is full; make room on it, and try again"
    if library == "studylens":
        return text
    if _READ_ONLY.search(text):
        return f"{file or 'a file that must change'} is read-only; check its owner, and how its disk is mounted"
    if isinstance(cause, PermissionError):
        return f"{where}this user has no permission; run the command as the file's owner"
    if isinstance(cause, OSError):
        return f"{where}{cause.strerror}" if cause.strerror else text
    return f"{type(cause).__name__}: {text}"
