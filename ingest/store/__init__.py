"""The workspace's columnar store of canonical tables."""

from studylens.ingest.store.blobs import DamagedStoreError, write_atomically
from studylens.ingest.store.mirror import Mirror
from studylens.ingest.store.store import Store

__all__ = ["DamagedStoreError", "Mirror", "Store", "write_atomically"]
