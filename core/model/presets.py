"""SentenceETM's settings. docs/model.md gives the equations in which they appear."""

from pydantic import BaseModel

from sentopic.core.model.catalogue import ModelName


class Preset(BaseModel, frozen=True):
    embedding_weight: float  # c
    word_weight: float  # 0 leaves the embedding as the only evidence
    subspace_size: int  # h
    temperature: float  # T
    word_prior: float | None  # τ; None takes the words from the vectors alone
    learns_passages: bool  # whether λ is learned, or 0
    learns_from_context: bool  # whether W and σ are learned, or 0 and 1
    starts_from_documents: bool
    confidence: float  # κ


def preset(name: ModelName, dimensions: int) -> Preset:
    if name == "sentence-etm-paper":
        return Preset(
            embedding_weight=0.1,
            word_weight=1.0,
            subspace_size=min(16, dimensions - 1),
            temperature=1.0,
            word_prior=None,
            learns_passages=False,
            learns_from_context=False,
            starts_from_documents=False,
            confidence=1.0,
        )
    return Preset(
        embedding_weight=max(1.6 / dimensions**0.5, 31 / dimensions),
        word_weight=1.0,
        subspace_size=min(16, dimensions - 1),
        temperature=3.0,
        word_prior=3.0,
        learns_passages=True,
        learns_from_context=True,
        starts_from_documents=True,
        confidence=0.73,
    )
