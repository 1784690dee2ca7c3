"""Runs the per-course function on this machine's cores."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, suppress

from threadpoolctl import threadpool_limits

from studylens.ingest.store import Store
from studylens.jobs.pipeline.extract import Description, describe

Outcomes = Iterator[tuple[str, Description | Exception]]
WORK_PER_HELPER = 50
"""With less, a helper process would hardly have started before the work was done. A course counts 1, as does a MB."""


def describe_here(store: Store, courses: Sequence[str], as_of: int, visit_gap: int, helpers: int) -> Outcomes:
    """This process works too, and keeps each helper two courses ahead."""
    work = sum(1 + store.size(course) / 2**20 for course in courses)
    waiting, helpers = deque(courses), min(helpers, int(work / WORK_PER_HELPER))
    sent: dict[Future[Description], str] = {}
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        pool = None
        if helpers:
            pool = ProcessPoolExecutor(helpers, multiprocessing.get_context("spawn"), _start_helper)
            stack.callback(pool.shutdown, cancel_futures=True)
        while waiting or sent:
            for future in [future for future in sent if future.done() or not waiting]:
                course = sent.pop(future)
                if future.exception() is None:
                    yield course, future.result()
                else:  # the helper may have been killed, so the course gets another try here
                    waiting.append(course)
                    pool = None
            if not waiting:
                continue
            course = waiting.popleft()
            try:
                arguments = store.bundle(course), as_of, visit_gap
                if pool and len(sent) < 2 * helpers:
                    with suppress(BrokenExecutor):
                        sent[pool.submit(describe, *arguments)] = course
                        continue
                yield course, describe(*arguments)
            except Exception as error:  # one course's odd data must not cost the others their night
                yield course, error


def _start_helper() -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    atexit.register(gc.freeze)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)
    threading.Thread(target=leave_with_parent, daemon=True).start()
