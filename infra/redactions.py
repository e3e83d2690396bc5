"""For each earlier shard that held a forgotten article, the same shard without it, which a rollback takes instead."""

from pydantic import TypeAdapter

from sentopic.core.digest import digest
from sentopic.infra.manifest import Shard
from sentopic.infra.store import FILES, Store

_FOLDER = f"{FILES}/redactions"
_JSON: TypeAdapter[Shard | None] = TypeAdapter(Shard | None)


class Redactions:
    def __init__(self, store: Store) -> None:
        self._store, self._names = store, set(store.sizes(_FOLDER))

    def add(self, shard: Shard, successor: Shard | None) -> None:
        """None if the shard had no other article."""
        self._store.write(f"{_FOLDER}/{_name(shard)}", _JSON.dump_json(successor))
        self._names.add(_name(shard))

    def lineage(self, shard: Shard) -> tuple[list[Shard], Shard | None]:
        """The forms of `shard` that have been superseded, and its present one."""
        if _name(shard) not in self._names:
            return [], shard
        successor = _JSON.validate_json(self._store.read_bytes(f"{_FOLDER}/{_name(shard)}"))
        if successor is None:
            return [shard], None
        superseded, present = self.lineage(successor.model_copy(update={"copies_of": shard.copies_of}))
        return [shard, *superseded], present


def _name(shard: Shard) -> str:
    return f"{digest(sorted(shard.paths))}.json"
