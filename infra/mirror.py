"""`STORE/tables/<table>/*.parquet`: the live tables, for engines that know nothing of manifests."""

from pathlib import Path

from sentopic.core.digest import is_digest
from sentopic.core.tables import PUBLISHED
from sentopic.infra.locations import filesystem, is_s3
from sentopic.infra.manifest import StoredFile
from sentopic.infra.store import TABLES, Store

_MARKER = "_SUCCESS"


def withdraw_mirror(store: Store) -> None:
    """Tell readers that the mirror may be out of date, until its next repair."""
    store.remove(f"{TABLES}/{_MARKER}")


def repair_mirror(store: Store) -> None:
    """Make the mirror match the last published run. Its marker is absent while it does not.

    Each round ends in a fresh comparison, so of two runs at work here the later leaves it right.
    """
    while True:
        # Listed before the manifest is read, so that the files of a newer run never look stale.
        present = {
            f"{TABLES}/{table.name}/{name}": size
            for table in PUBLISHED
            for name, size in store.sizes(f"{TABLES}/{table.name}").items()
            if name.endswith(".parquet") and is_digest(name.removesuffix(".parquet"))
        }
        if (manifest := store.head()) is None:
            return
        wanted = {
            f"{TABLES}/{table.name}/{file.name}": file for table in PUBLISHED for file in manifest.files_of(table.name)
        }
        stale = [path for path, size in present.items() if path not in wanted or wanted[path].size != size]
        missing = {path: file for path, file in wanted.items() if present.get(path) != file.size}
        if not stale and not missing:
            break
        withdraw_mirror(store)
        for path in stale:
            store.remove(path)
        for path, file in missing.items():
            _copy(store, file, path)
    store.write(f"{TABLES}/{_MARKER}", b"")


def _copy(store: Store, file: StoredFile, path: str) -> None:
    store.require_whole(file)
    if not is_s3(store.location):
        Path(store.address(path)).parent.mkdir(parents=True, exist_ok=True)
    filesystem(store.location).cp_file(store.address(file.path), store.address(path))
