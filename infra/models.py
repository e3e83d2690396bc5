"""Fitted models into and out of a store."""

from pathlib import PurePosixPath

from sentopic.core.topics.saved import TOPICS_FILE
from sentopic.core.topics.topic_model import TopicModel
from sentopic.infra.manifest import StoredModel
from sentopic.infra.store import Store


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
