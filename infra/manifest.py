"""The manifest: everything that a store holds after one run. docs/architecture.md describes the format."""

from pathlib import PurePosixPath

from pydantic import BaseModel

from sentopic.core.encoding.identity import EncoderId
from sentopic.core.shards import ARTICLES
from sentopic.core.topics.registry import Registry
from sentopic.infra.settings import Settings

FORMAT_VERSION = 2  # raise it for any change that an older release could not read, a new setting included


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
    copies_of: list[str] = []  # for a shard of copies, the names of the shards with their originals

    @property
    def name(self) -> str:
        return PurePosixPath(self.files[ARTICLES.name].path).stem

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
    model: StoredModel
    shards: list[Shard]
    tables: dict[str, list[StoredFile]]  # the tables that belong to no shard

    def files_of(self, table: str) -> list[StoredFile]:
        return self.tables.get(table) or [shard.files[table] for shard in self.shards if table in shard.files]
