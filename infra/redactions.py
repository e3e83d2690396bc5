"""For each earlier shard or loose file with a forgotten article, the same without it, which a rollback takes."""

from pydantic import TypeAdapter

from sentopic.core.digest import digest
from sentopic.infra.manifest import Manifest, Shard, StoredFile, replaced
from sentopic.infra.store import FILES, Store

_FOLDER = f"{FILES}/redactions"
_JSON: TypeAdapter[Shard | StoredFile | None] = TypeAdapter(Shard | StoredFile | None)


class Redactions:
    def __init__(self, store: Store) -> None:
        self._store, self._names = store, set(store.sizes(_FOLDER))

    def add(self, old: Shard | StoredFile, successor: Shard | StoredFile | None) -> None:
        """None if a shard had no other article."""
        self._store.write(f"{_FOLDER}/{_name(old)}", _JSON.dump_json(successor))
        self._names.add(_name(old))

    def applied(self, manifest: Manifest) -> Manifest:
        shards = replaced(manifest.shards, {shard.name: self.lineage(shard)[1] for shard in manifest.shards})
        return manifest.model_copy(update={"shards": shards}).with_loose_files(self._present)

    def lineage(self, shard: Shard) -> tuple[list[Shard], Shard | None]:
        """The forms of `shard` that have been superseded, and its present one."""
        if _name(shard) not in self._names:
            return [], shard
        if not isinstance(successor := self._successor(shard), Shard):
            return [shard], None
        superseded, present = self.lineage(successor.model_copy(update={"copies_of": shard.copies_of}))
        return [shard, *superseded], present

    def _present(self, file: StoredFile) -> StoredFile:
        while _name(file) in self._names and isinstance(successor := self._successor(file), StoredFile):
            file = successor
        return file

    def _successor(self, old: Shard | StoredFile) -> Shard | StoredFile | None:
        return _JSON.validate_json(self._store.read_bytes(f"{_FOLDER}/{_name(old)}"))


def _name(old: Shard | StoredFile) -> str:
    return f"{digest(sorted(old.paths) if isinstance(old, Shard) else old.path)}.json"
