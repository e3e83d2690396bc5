"""The model's settings. docs/model.md gives the equations in which they appear."""

from typing import Literal

from pydantic import BaseModel

ModelName = Literal["sentence-etm", "sentence-etm-paper"]
DEFAULT_MODEL: ModelName = "sentence-etm"


class Preset(BaseModel, frozen=True):
    embedding_weight: float  # c
    subspace_size: int  # h
    temperature: float  # T
    word_prior: float | None  # τ; None takes the words from the vectors alone
    learns_passages: bool  # whether λ is learned, or 0
    starts_from_documents: bool
    passes: int
    batch_documents: int


def preset(name: ModelName, n_topics: int, dimensions: int) -> Preset:
    subspace_size = min(16, dimensions - 1)
    if name == "sentence-etm-paper":
        return Preset(
            embedding_weight=0.1,
            subspace_size=subspace_size,
            temperature=1.0,
            word_prior=None,
            learns_passages=False,
            starts_from_documents=False,
            passes=8,
            batch_documents=64,
        )
    return Preset(
        embedding_weight=27 / dimensions,
        subspace_size=subspace_size,
        temperature=2.5,
        word_prior=1.0,
        learns_passages=True,
        starts_from_documents=True,
        passes=5,
        batch_documents=max(64, 6 * n_topics),
    )


def automatic_topics(n_sentences: int) -> int:
    """About 4 topics for a thousand sentences, 40 for a hundred thousand, and never over 200."""
    return min(max(round(n_sentences**0.5 / 8), 1), 200)
