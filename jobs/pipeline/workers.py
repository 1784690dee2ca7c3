"""Describes courses in parts, on this machine's cores or wherever else tasks can be sent."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait

from studylens.ingest.frames import in_parts
from studylens.ingest.memory import give_memory_back
from studylens.ingest.store import DamagedStoreError, Store
from studylens.jobs.pipeline import extracts
from studylens.jobs.pipeline.extract import Description, describe

Outcomes = Iterator[tuple[Sequence[str], Description | Exception]]

_PART_BYTES, _PART_COURSES = 16 * 2**20, 500


def parts_of(store: Store, courses: Sequence[str]) -> list[list[str]]:
    """Groups of courses that fit in memory together."""
    return list(in_parts({course: _share_of_a_part(store, course) for course in courses}, 1))


def _share_of_a_part(store: Store, course: str) -> float:
    return max(store.enrolments(course) / extracts.PART_ENROLMENTS, store.size(course) / _PART_BYTES, 1 / _PART_COURSES)


def describe_parts(
    pool: Executor, at_once: float, store: Store, courses: Sequence[str], as_of: Mapping[str, int], visit_gap: int
) -> Outcomes:
    """Each part's description, or the error of a course that has none. A very large course counts as several parts."""
    waiting = deque(parts_of(store, courses))
    running: dict[Future[Description], list[str]] = {}

    def has_room_for(part: list[str]) -> bool:
        return sum(max(_share_of_a_part(store, each[0]), 1) for each in (part, *running.values())) <= at_once

    def submit(part: list[str]) -> Future[Description]:
        try:
            # The data travels inside the task, so a cluster's workers need no shared disk.
            bundles = [store.bundle(course) for course in part]
            return pool.submit(describe, bundles, [as_of[course] for course in part], visit_gap)
        except DamagedStoreError as error:
            failed: Future[Description] = Future()
            failed.set_exception(error)
            return failed

    while waiting or running:
        while waiting and (not running or has_room_for(waiting[0])):
            part = waiting.popleft()
            running[submit(part)] = part
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            part = running.pop(future)
            if _share_of_a_part(store, part[0]) > 1:
                give_memory_back()  # or the next, in another thread, would take as much again
            try:
                yield part, future.result()
            except Exception as error:
                if len(part) == 1:
                    yield part, error
                else:  # one course's odd data must not cost the others their night
                    waiting += [part[: len(part) // 2], part[len(part) // 2 :]]
