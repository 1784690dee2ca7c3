"""Reading files without a workspace, for commands that only measure."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from studylens.ingest.batch import Batch
from studylens.ingest.sources.reading import read_paths
from studylens.ingest.store import Store
from studylens.jobs.settings import Settings


@contextmanager
def ingested(paths: Sequence[Path], settings: Settings) -> Iterator[Store]:
    with TemporaryDirectory(prefix="studylens-") as folder:
        batch = Batch(Path(folder))
        read_paths(paths, batch, settings.read_options())
        store = Store(Path(folder) / "store")
        store.commit(batch)
        yield store
