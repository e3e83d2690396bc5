"""`STORE/tables/<table>/*.parquet`: the live tables, for engines that know nothing of manifests."""

from sentopic.core.digest import is_digest
from sentopic.core.tables import PUBLISHED
from sentopic.infra.locations import create, filesystem, is_s3
from sentopic.infra.manifest import Manifest, StoredFile
from sentopic.infra.store import TABLES, Store, mirrored

_MARKER_NAME = "_SUCCESS"
_MARKER = f"{TABLES}/{_MARKER_NAME}"


def is_mirror_whole(store: Store) -> bool:
    return _MARKER_NAME in store.sizes(TABLES)


def mirror_faults(store: Store, head: Manifest) -> dict[str, str]:
    """Path -> fault, for those that reading the files of `head` would not show."""
    faults = dict.fromkeys(sorted(_present(store).keys() - mirrored(head).keys()), "stale")
    return faults if is_mirror_whole(store) else {_MARKER: "missing, as it also is while a run publishes"} | faults


def withdraw_mirror(store: Store) -> None:
    """Tell readers that the mirror may be out of date, until its next repair."""
    store.remove(_MARKER)


def repair_mirror(store: Store) -> None:
    """Make the mirror match the last published run. Its marker is absent while it does not.

    Another run may commit or repair at any moment. So the marker is withdrawn before every change, and the
    comparison is repeated after every round and once the marker is set: whoever ends last leaves it right.
    """
    is_marked = False
    while True:
        present = _present(store)  # before the manifest is read, so that the files of a newer run never look stale
        if (manifest := store.head()) is None:
            return
        wanted = mirrored(manifest)
        stale = [path for path, size in present.items() if path not in wanted or wanted[path].size != size]
        missing = {path: file for path, file in wanted.items() if present.get(path) != file.size}
        for path in stale:
            withdraw_mirror(store)
            store.remove(path)
        for path, file in missing.items():
            withdraw_mirror(store)
            _copy(store, file, path)
        if stale or missing:
            is_marked = False
        elif is_marked:
            return
        else:
            create(store.address(_MARKER), b"")
            is_marked = True


def _present(store: Store) -> dict[str, int]:
    """Path -> size. Other people's files are left out, and so left alone."""
    return {
        f"{TABLES}/{table.name}/{name}": size
        for table in PUBLISHED
        for name, size in store.sizes(f"{TABLES}/{table.name}").items()
        if name.endswith(".parquet") and is_digest(name.removesuffix(".parquet"))
    }


def _copy(store: Store, file: StoredFile, path: str) -> None:
    store.require_whole(file)
    if is_s3(store.location):
        filesystem(store.location).cp_file(store.address(file.path), store.address(path))
    else:
        create(store.address(path), store.read_bytes(file.path))
