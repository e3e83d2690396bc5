"""The manifest: everything that a store holds after one run. docs/architecture.md describes the format."""

from collections.abc import Callable, Mapping
from datetime import date
from pathlib import PurePosixPath
from typing import Any, Literal

from pydantic import BaseModel, model_validator

from sentopic.core.encoding.coverage import Coverage
from sentopic.core.encoding.identity import EncoderId, Encoding
from sentopic.core.recency import Latest, Window
from sentopic.core.shards import ARTICLES, FORGOTTEN, FORGOTTEN_COPY
from sentopic.core.tables import REJECTS, RUNS, TOPIC_EVENTS
from sentopic.core.topics.registry import Registry
from sentopic.infra.settings import Settings

FORMAT_VERSION = 6  # raise it for any change that an older release could not read, a new setting included
NEVER_UNDONE = RUNS.name, TOPIC_EVENTS.name, FORGOTTEN.name, FORGOTTEN_COPY  # the tables that a rollback keeps

Curation = Literal["rename", "merge", "hide", "show", "track"]
Action = Literal["run", "refit", "relabel", "backfill", "reencode", "rollback", "forget", "repair"] | Curation


class StoredFile(BaseModel, frozen=True):
    path: str  # relative to the store, so that a store can be moved
    size: int
    checksum: str | None = None  # a file from before version 4 has none

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def kind(self) -> str:
        return PurePosixPath(self.path).parent.name


class Shard(BaseModel, frozen=True):
    """Whole articles, and the files made from them so far."""

    files: dict[str, StoredFile]  # by table name
    n_documents: int
    n_sentences: int = 0
    copies_of: list[str] = []  # for a shard of exact copies, the names of the shards with their sentences
    near_copies: bool = False
    latest: Latest = Latest()  # empty before version 4, until a run upgrades the store

    @property
    def name(self) -> str:
        return PurePosixPath(self.files[ARTICLES.name].path).stem

    @property
    def is_trained_on(self) -> bool:
        return not (self.copies_of or self.near_copies)

    @property
    def paths(self) -> set[str]:
        return {file.path for file in self.files.values()}

    def with_files(self, files: dict[str, StoredFile], n_sentences: int | None = None) -> "Shard":
        return self.model_copy(update={"files": self.files | files, "n_sentences": n_sentences or self.n_sentences})

    def without(self, kind: str) -> "Shard":
        return self.model_copy(update={"files": {own: file for own, file in self.files.items() if own != kind}})


class StoredModel(BaseModel, frozen=True):
    version: int
    files: dict[str, StoredFile]  # by their names in a saved model
    registry: Registry


class StoredMemory(BaseModel, frozen=True):
    file: StoredFile
    n_sentences_reviewed: int
    first_nights: dict[int, int]


class Slice(BaseModel, frozen=True):
    """Articles that a backfill has read, and is yet to publish."""

    files: list[StoredFile]
    n_articles: int
    until: date


class Manifest(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    number: int
    run_id: str
    action: Action | None = None  # None before version 4
    settings: Settings
    encoder: EncoderId
    edition: int = 0  # this and the next are those of `Encoding`
    probe: list[float] | None = None
    coverage: Coverage | None = None  # versions 1 and 2 have none until a run upgrades them
    model: StoredModel
    highest_model_version: int = 0  # of the models that a rollback has left behind
    memory: StoredMemory | None = None  # a store from before version 4 has none until it next trains
    shards: list[Shard]
    tables: dict[str, list[StoredFile]]  # the tables that belong to no shard
    listed_on: dict[str, date] = {}  # by dated source, the last day on which all its new files were read
    backlog: list[Slice] = []  # newest first
    tracked: dict[str, list[str]] = {}  # name -> its words

    @model_validator(mode="before")
    @classmethod
    def _identify_languages(cls, fields: Any) -> Any:
        """Up to version 2, English stood in the settings for want of a choice."""
        if fields.get("format_version", FORMAT_VERSION) < 3 and fields["settings"]["language"] == "en":
            return fields | {"settings": fields["settings"] | {"language": "auto"}}
        return fields

    def files_of(self, table: str) -> list[StoredFile]:
        return self.tables.get(table) or [shard.files[table] for shard in self.shards if table in shard.files]

    @property
    def encoding(self) -> Encoding:
        return Encoding(encoder=self.encoder, edition=self.edition, probe=self.probe)

    @property
    def n_documents(self) -> int:
        return sum(shard.n_documents for shard in self.shards)

    @property
    def next_model_version(self) -> int:
        return max(self.model.version, self.highest_model_version) + 1

    @property
    def files(self) -> list[StoredFile]:
        """Every live one."""
        groups = [
            *self.tables.values(),
            self.model.files.values(),
            [self.memory.file] if self.memory else [],
            *(shard.files.values() for shard in self.shards),
            self.waiting_files,
        ]
        return [file for files in groups for file in files]

    @property
    def paths(self) -> set[str]:
        return {file.path for file in self.files}

    @property
    def waiting_files(self) -> list[StoredFile]:
        return [file for waiting in self.backlog for file in waiting.files]

    @property
    def loose_files(self) -> list[StoredFile]:
        """Those outside the shards that hold text which no run could draw again."""
        return self.files_of(REJECTS.name) + self.waiting_files

    def with_registry(self, registry: Registry) -> "Manifest":
        return self.model_copy(update={"model": self.model.model_copy(update={"registry": registry})})

    def with_shards(self, successors: list[Shard]) -> "Manifest":
        """One for each of its own, in their order."""
        by_name = {old.name: new for old, new in zip(self.shards, successors, strict=True)}
        return self.model_copy(update={"shards": replaced(self.shards, by_name)})

    def with_loose_files(self, successor: Callable[[StoredFile], StoredFile]) -> "Manifest":
        backlog = [own.model_copy(update={"files": list(map(successor, own.files))}) for own in self.backlog]
        tables = self.tables | {REJECTS.name: list(map(successor, self.files_of(REJECTS.name)))}
        return self.model_copy(update={"backlog": backlog, "tables": tables})


def last_days(shards: list[Shard]) -> Window:
    return Window.before(Latest.among([shard.latest for shard in shards]))


def replaced(shards: list[Shard], successors: Mapping[str, Shard | None]) -> list[Shard]:
    """With the named shards replaced, merged or dropped, and the links of copies following them."""
    names = {name: shard.name if shard else None for name, shard in successors.items()}
    live = {new.name: new for shard in shards if (new := successors.get(shard.name, shard))}

    def links(shard: Shard) -> list[str]:
        # Copies that have lost all their originals are still copies, until they are placed afresh.
        return list(dict.fromkeys(new for old in shard.copies_of if (new := names.get(old, old)))) or shard.copies_of

    return [shard.model_copy(update={"copies_of": links(shard)}) for shard in live.values()]
