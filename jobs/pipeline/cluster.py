"""Runs the per-course function on the user's own Dask cluster."""

from collections.abc import Sequence
from itertools import islice

from studylens.ingest.errors import InputError
from studylens.ingest.store import Store
from studylens.jobs.pipeline.extract import describe
from studylens.jobs.pipeline.workers import Outcomes

_CONNECT_SECONDS = 20


def describe_on_cluster(address: str, store: Store, courses: Sequence[str], as_of: int, visit_gap: int) -> Outcomes:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("setting dask: Dask is not installed; install StudyLens with its [dask] extra") from None

    with Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        waiting, running, course_of = iter(courses), as_completed(loop=client.loop), {}

        def submit(count: int) -> None:
            for course in islice(waiting, count):
                # The data travels inside the task, so workers need no shared disk and a lost task can be run again.
                future = client.submit(describe, store.bundle(course), as_of, visit_gap, pure=False)
                course_of[future.key] = course
                running.add(future)

        submit(2 * sum(client.nthreads().values()))
        for future in running:
            submit(1)
            try:
                yield course_of[future.key], future.result()
            except Exception as error:
                yield course_of[future.key], error
