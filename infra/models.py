"""Fitted models into and out of a store."""

from dataclasses import dataclass
from importlib import metadata
from pathlib import PurePosixPath

from sentopic.core.digest import digest
from sentopic.core.topics.saved import TOPICS_FILE
from sentopic.core.topics.topic_model import TopicModel
from sentopic.infra.manifest import StoredModel
from sentopic.infra.store import FILES, Store


@dataclass(frozen=True)
class StoredCheckpoints:
    """No manifest names them, so the clean-up takes them in time."""

    store: Store
    key: str  # a digest of what the fit is made from

    def save(self, name: str, data: bytes) -> None:
        self.store.write(self._path(name), data)

    def load(self, name: str) -> bytes | None:
        try:
            return self.store.read_bytes(self._path(name))
        except FileNotFoundError:
            return None

    def _path(self, name: str) -> str:
        return f"{FILES}/checkpoints/{digest(metadata.version('sentopic'), self.key, name)}.safetensors"


def save_model(store: Store, model: TopicModel, version: int) -> StoredModel:
    """The topics go in the manifest and not in a file, because their sizes change with every run."""
    files = {
        name: store.keep("models", data, PurePosixPath(name).suffix)
        for name, data in model.to_files().items()
        if name != TOPICS_FILE
    }
    return StoredModel(version=version, files=files, registry=model.registry)


def load_model(store: Store, model: StoredModel) -> TopicModel:
    addresses = {name: store.address(file.path) for name, file in model.files.items()}
    return TopicModel.from_files(store.read_model(model), lambda name: addresses.get(name, name))
