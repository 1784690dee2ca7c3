"""Statements from Moodle's logstore_xapi mean what the Moodle event behind them means in Moodle's own log."""

import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.sources.moodle.database.activities import NEVER_OPENED
from studylens.ingest.sources.moodle.events import meaning
from studylens.ingest.tables import Action, Shows

SHOWS = {Shows.STAYS, Shows.OVERVIEW, Shows.POSTING, Shows.THREAD_READS, Shows.THREAD_IDS, Shows.HAND_INS}
SHOWS |= {Shows.QUIZ_ATTEMPTS, Shows.QUIZ_REVIEWS, Shows.RESPONSES, Shows.MARKS}
# A batch of statements loses the order of one second, in which a page follows what was saved.
_SEQUENCE: dict[str | None, int] = {Action.VIEW: 1, Action.THREAD_READ: 2, Action.QUIZ_REVIEW: 2, Action.PAGE_VIEW: 3}


def with_meanings(lines: pa.Table) -> pa.Table:
    """Fill in the `action` and `sequence` of those that have a `native_event`."""
    names = lines["native_event"].combine_chunks().dictionary_encode()
    meanings = list(map(meaning, names.dictionary.to_pylist()))
    actions = pa.array([found.action or found.left_out for found in meanings], pa.string()).take(names.indices)
    sequence = pa.array([_SEQUENCE.get(found.action, 0) for found in meanings], pa.int8()).take(names.indices)
    columns = {"action": pc.coalesce(actions, lines["action"]), "sequence": sequence}
    never_opened = pc.is_in(lines["module"], pa.array(NEVER_OPENED, pa.string()))
    columns["object"] = pc.if_else(never_opened, None, lines["object"])
    return pa.table(dict(zip(lines.column_names, lines.columns, strict=True)) | columns)
