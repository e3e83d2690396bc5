"""Removing the files that no reader or run can still need."""

from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath

from sentopic.core.digest import is_digest
from sentopic.infra.locations import filesystem, modified_at
from sentopic.infra.store import FILES, MANIFESTS, STAGING, Store, manifest_path

# A reader has this long to finish with a manifest. A run has the time beyond `store.RENEWED_AFTER` to commit.
GRACE = timedelta(days=14)


def remove_unreferenced(store: Store) -> int:
    """Remove what is older than the grace period and was in no manifest during it. Returns the number of files."""
    cutoff = datetime.now(UTC) - GRACE
    # Listed before the manifests are read, so that those of a newer run are seen to protect its files.
    old = {
        path
        for folder in (FILES, STAGING)
        for path, time in store.times(folder).items()
        if time < cutoff and is_digest(PurePosixPath(path).stem)
    }
    published, head = store.times(MANIFESTS), store.published()
    old -= head.paths
    for number in range(head.number - 1, 0, -1):
        # A manifest was the latest until its successor came.
        if not old or published.get(manifest_path(number + 1), cutoff) < cutoff:
            break
        old -= store.manifest(number).paths
    return sum(_remove_unless_renewed(store, path, cutoff) for path in sorted(old))


def _remove_unless_renewed(store: Store, path: str, cutoff: datetime) -> bool:
    try:
        if modified_at(filesystem(store.location).info(store.address(path))) >= cutoff:
            return False
    except FileNotFoundError:
        return False
    store.remove(path)
    return True
