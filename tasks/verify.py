"""A store's files against what its manifest says of them."""

from sentopic.infra.manifest import StoredFile
from sentopic.infra.store import DamagedFile, Store
from sentopic.tasks.base import stage_task

_BYTES_PER_TASK = 256 * 2**20


def by_size(files: list[StoredFile]) -> list[list[StoredFile]]:
    batches: list[list[StoredFile]] = []
    room = -1
    for file in files:
        if file.size > room:
            batches.append([])
            room = _BYTES_PER_TASK
        batches[-1].append(file)
        room -= file.size
    return batches


@stage_task
def check_files(store: Store, files: list[StoredFile]) -> dict[str, str]:
    """Path -> `missing` or `damaged`, for those that are."""
    faults = {}
    for file in files:
        try:
            # Files from before format version 4 have no checksum, and show damage only when they are decoded.
            store.read(file) if file.path.endswith(".parquet") else store.read_whole(file)
        except FileNotFoundError:
            faults[file.path] = "missing"
        except DamagedFile:
            faults[file.path] = "damaged"
    return faults
