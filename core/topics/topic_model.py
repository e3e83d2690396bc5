"""A fitted model with all that it needs to label sentences, and its form on disk."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import safetensors.torch
import torch
from numpy.typing import NDArray
from pydantic import BaseModel

from sentopic.core.baselines.fitted import FittedBaseline
from sentopic.core.errors import SentopicError, require_known_format
from sentopic.core.hardware import best_device
from sentopic.core.model.base import Model, Shape
from sentopic.core.model.corpus import Corpus
from sentopic.core.model.presets import Preset
from sentopic.core.model.sentence_model import SentenceModel
from sentopic.core.topics.lexicon import Lexicon
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.registry import Registry
from sentopic.core.topics.saved import CARD_FILE, FORMAT_VERSION, TOPICS_FILE, WEIGHTS_FILE

# The values at which the settings that version 1 lacks have no effect.
_PRESET_OF_VERSION_1 = {"word_weight": 1.0, "learns_from_context": False, "confidence": 1.0}


class _Card(BaseModel):
    format_version: int = FORMAT_VERSION
    recipe: Recipe
    shape: Shape
    preset: Preset | None  # None for a baseline
    lexicon: Lexicon


@dataclass(frozen=True)
class TopicModel:
    """Its methods take segments with an `embedding` column, whole documents in order."""

    recipe: Recipe
    lexicon: Lexicon
    model: Model
    registry: Registry

    @property
    def sentence_etm(self) -> SentenceModel:
        """For the work of a night, which no other model does."""
        assert isinstance(self.model, SentenceModel)
        return self.model

    def posteriors(self, sentences: pa.Table) -> NDArray[np.float32]:
        """(sentences, topics), with the columns in order of topic id."""
        corpus, verdicts = self._corpus(sentences)
        parts = [topics.cpu() for topics in self.model.probabilities(corpus.batches(self.model.centre))]
        posteriors = torch.cat([torch.empty(0, self.model.shape.n_topics), *parts]).numpy()
        ids = np.array(self.registry.published_ids)
        return np.asarray(posteriors[verdicts] @ (ids[:, None] == np.unique(ids)))  # merged topics add up

    def rows(self, sentences: pa.Table) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Each sentence's row of the model, and its probability."""
        corpus, verdicts = self._corpus(sentences)
        rows, probabilities = self.model.best_rows(corpus.batches(self.model.centre))
        return rows[verdicts], probabilities[verdicts]

    def assign(self, sentences: pa.Table) -> pa.Table:
        """`sentences` with the columns topic_id, probability and is_boilerplate."""
        rows, probabilities = self.rows(sentences)
        return (
            sentences.append_column("topic_id", pa.array(np.array(self.registry.published_ids, np.int32)[rows]))
            .append_column("probability", pa.array(probabilities))
            .append_column("is_boilerplate", pa.array(self.lexicon.is_boilerplate(sentences)))
        )

    def _corpus(self, sentences: pa.Table) -> tuple[Corpus, NDArray[np.int64]]:
        found, fitted = sentences["embedding"].type.list_size, self.model.shape.dimensions
        if found != fitted:
            raise SentopicError(
                f"The embeddings have {found} dimensions, and the model was fitted on {fitted}. "
                "Use the encoder that it was fitted with."
            )
        return self.lexicon.corpus(sentences)

    def to_files(self) -> dict[str, bytes]:
        preset = self.model.preset if isinstance(self.model, SentenceModel) else None
        card = _Card(recipe=self.recipe, shape=self.model.shape, preset=preset, lexicon=self.lexicon)
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.model.tensors().items()}
        return {
            CARD_FILE: card.model_dump_json(indent=1).encode(),
            WEIGHTS_FILE: safetensors.torch.save(weights),
            TOPICS_FILE: self.registry.model_dump_json(indent=1).encode(),
        }

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], locate: Callable[[str], str] = str) -> Self:
        """The inverse of `to_files`. `locate` says where a file came from, for error messages."""
        with _blaming(locate(CARD_FILE)):
            fields = json.loads(files[CARD_FILE])
            require_known_format(fields["format_version"], FORMAT_VERSION, f"The model {locate(CARD_FILE)}")
            is_version_1 = fields["format_version"] == 1
            if is_version_1:
                fields["preset"] |= _PRESET_OF_VERSION_1
            card = _Card.model_validate(fields)
        with _blaming(locate(WEIGHTS_FILE)):
            weights = safetensors.torch.load(files[WEIGHTS_FILE])
            if is_version_1:
                weights["correction"] = torch.zeros(card.shape.n_topics, card.shape.dimensions)
            model = _model(card, weights)
        with _blaming(locate(TOPICS_FILE)):
            registry = Registry.model_validate_json(files[TOPICS_FILE])
        return cls(card.recipe, card.lexicon, model, registry)


def _model(card: _Card, weights: Mapping[str, torch.Tensor]) -> Model:
    if card.preset is None:
        return FittedBaseline.from_tensors(card.recipe.name, weights, card.shape)
    model = SentenceModel(card.shape, card.preset).requires_grad_(False)
    model.load_state_dict(weights)
    return model.to(best_device())


@contextmanager
def _blaming(file: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        raise SentopicError(f"The model file {file} is damaged. Restore it from a copy.") from error
