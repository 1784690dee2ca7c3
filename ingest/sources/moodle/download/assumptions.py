"""What a log download cannot tell, and the run has had to assume."""

from dataclasses import dataclass, field

from studylens.ingest.files.directory import Directory
from studylens.ingest.files.reader import Ingestion


@dataclass
class Assumptions:
    in_utc: list[str] = field(default_factory=list)
    """Logs with local times, for which no zone was given."""
    by_name: list[str] = field(default_factory=list)
    """Logs without people's ids."""


def note_assumptions(ingestion: Ingestion) -> None:
    """Once all files are read, since another may settle who is a student. Each is said once for the whole run."""
    assumed, directory = ingestion.state(Assumptions), ingestion.state(Directory)
    without_roles = [
        f"Course {course}"
        for course in sorted(directory.marked.keys() - directory.backups.keys())
        if not (
            directory.people[course].listed or directory.settings[course].staff or directory.settings[course].students
        )
    ]
    notes = {
        "times were taken as UTC; give the --timezone of whoever downloaded the log": assumed.in_utc,
        "has no ids, so people with the same name count as one; keep the Description column": assumed.by_name,
        "a log gives no roles, so a tutor who only looked counts as a student; add the gradebook, or list staff in"
        " course.toml": without_roles,
    }
    for note, names in notes.items():
        if names:
            ingestion.batch.notes.append(f"{names[0]}{f' (and {len(names) - 1:,} more)' * (len(names) > 1)}: {note}")
