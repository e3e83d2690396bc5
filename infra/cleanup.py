"""Removing the files that no reader or run can still need."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path, PurePosixPath

from sentopic.core.digest import is_digest
from sentopic.infra.locations import filesystem, is_draft, is_s3, modified_at
from sentopic.infra.store import FILES, FOLDERS, STAGING, Store

# A reader has this long to finish with a manifest. A run has the time beyond `store.RENEWED_AFTER` to commit.
GRACE = timedelta(days=14)


def remove_unreferenced(store: Store) -> int:
    """Remove what is older than the grace period and was in no manifest during it. Returns the number of files."""
    cutoff = datetime.now(UTC) - GRACE
    abandoned = [] if is_s3(store.location) else _abandoned_folders(store, cutoff)  # removing files renews folders
    # Listed before the manifests are read, so that those of a newer run are seen to protect its files.
    old = {
        path
        for folder in FOLDERS
        for path, time in store.times(folder).items()
        if time < cutoff and (is_draft(path) or (folder in (FILES, STAGING) and is_digest(PurePosixPath(path).stem)))
    }
    for manifest in store.manifests_since(cutoff):
        old -= manifest.paths
        if not old:
            break
    n_removed = sum(_remove_unless_renewed(store, path, cutoff) for path in sorted(old))
    for folder in abandoned:
        with suppress(OSError):  # it holds someone else's file, or another run was quicker
            folder.rmdir()
    return n_removed


def _abandoned_folders(store: Store, cutoff: datetime) -> list[Path]:
    """Those in which killed runs staged their files."""
    folders = filesystem(store.location).find(store.address(STAGING), maxdepth=1, withdirs=True, detail=True)
    return [Path(path) for path, entry in folders.items() if modified_at(entry) < cutoff]


def _remove_unless_renewed(store: Store, path: str, cutoff: datetime) -> bool:
    try:
        if modified_at(filesystem(store.location).info(store.address(path))) >= cutoff:
            return False
    except FileNotFoundError:
        return False
    store.remove(path)
    return True
