"""What a model is fitted with."""

from pydantic import BaseModel

from sentopic.core.encoding.identity import EncoderId
from sentopic.core.model.catalogue import ModelName
from sentopic.core.topics.guides import Guides


class Recipe(BaseModel, frozen=True):
    name: ModelName
    n_topics: int | None  # None lets the data choose
    seed: int
    language: str
    encoder: EncoderId | None  # None when the caller brought the embeddings
    guides: Guides = {}
    guide_vectors: dict[str, list[float]] = {}  # their embeddings, once a worker has given them
