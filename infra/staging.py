"""A run's scratch files. They lie in the store, because that is all that the workers share."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import pyarrow as pa

from sentopic.core.digest import digest_bytes
from sentopic.core.errors import SentopicError
from sentopic.infra.locations import is_s3
from sentopic.infra.manifest import StoredFile
from sentopic.infra.store import STAGING, Store, to_parquet


@dataclass(frozen=True)
class Staging:
    store: Store
    folder: str

    def put(self, table: pa.Table) -> StoredFile:
        data = to_parquet(table)
        return self.store.write(f"{self.folder}/{digest_bytes(data)}.parquet", data)


@contextmanager
def staging(store: Store, run_id: str) -> Iterator[Staging]:
    folder = f"{STAGING}/{run_id}"
    try:
        yield Staging(store, folder)
    finally:
        # A failure here would hide the run's own outcome, and a later clean-up takes what is left.
        with suppress(OSError, SentopicError):
            _remove(store, folder)


def _remove(store: Store, folder: str) -> None:
    if is_s3(store.location):
        for name in store.sizes(folder):
            store.remove(f"{folder}/{name}")
    else:
        shutil.rmtree(store.address(folder), ignore_errors=True)
