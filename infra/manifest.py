"""The manifest: everything that a store holds after one run. docs/architecture.md describes the format."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel, model_validator

from sentopic.core.encoding.coverage import Coverage
from sentopic.core.encoding.identity import EncoderId
from sentopic.core.shards import ARTICLES
from sentopic.core.topics.registry import Registry
from sentopic.infra.settings import Settings

FORMAT_VERSION = 3  # raise it for any change that an older release could not read, a new setting included


class StoredFile(BaseModel, frozen=True):
    path: str  # relative to the store, so that a store can be moved
    size: int

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name


class Shard(BaseModel, frozen=True):
    """Whole articles, and the files made from them so far."""

    files: dict[str, StoredFile]  # by table name
    n_documents: int
    n_sentences: int = 0
    copies_of: list[str] = []  # for a shard of exact copies, the names of the shards with their sentences
    near_copies: bool = False

    @property
    def name(self) -> str:
        return PurePosixPath(self.files[ARTICLES.name].path).stem

    @property
    def is_trained_on(self) -> bool:
        return not (self.copies_of or self.near_copies)

    def with_files(self, files: dict[str, StoredFile], n_sentences: int) -> "Shard":
        return self.model_copy(update={"files": self.files | files, "n_sentences": n_sentences})


class StoredModel(BaseModel, frozen=True):
    version: int
    files: dict[str, StoredFile]  # by their names in a saved model
    registry: Registry


class Manifest(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    number: int
    run_id: str
    settings: Settings
    encoder: EncoderId
    coverage: Coverage | None = None  # versions 1 and 2 have none until a run upgrades them
    model: StoredModel
    shards: list[Shard]
    tables: dict[str, list[StoredFile]]  # the tables that belong to no shard

    @model_validator(mode="before")
    @classmethod
    def _identify_languages(cls, fields: Any) -> Any:
        """Up to version 2, English stood in the settings for want of a choice."""
        if fields.get("format_version", FORMAT_VERSION) < 3 and fields["settings"]["language"] == "en":
            return fields | {"settings": fields["settings"] | {"language": "auto"}}
        return fields

    def files_of(self, table: str) -> list[StoredFile]:
        return self.tables.get(table) or [shard.files[table] for shard in self.shards if table in shard.files]


def replaced(shards: list[Shard], successors: Mapping[str, Shard | None]) -> list[Shard]:
    """With the named shards replaced or dropped, and the links of copies following them."""
    names = {name: shard.name if shard else None for name, shard in successors.items()}
    live = filter(None, (successors.get(shard.name, shard) for shard in shards))
    return [
        shard.model_copy(update={"copies_of": [new for old in shard.copies_of if (new := names.get(old, old))]})
        for shard in live
    ]
