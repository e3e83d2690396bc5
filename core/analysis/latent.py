"""Search by latent semantic analysis: texts are near if their words are used in the same articles."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentopic.core.baselines.lsa import latent_words
from sentopic.core.topics.lexicon import Lexicon

_RANK = 100
_ARTICLES_PER_AXIS = 4  # with as many axes as articles, no two words would be found alike


@dataclass(frozen=True)
class LatentSpace:
    lexicon: Lexicon
    word_vectors: NDArray[np.float32]

    @classmethod
    def learn(cls, sample: pa.Table) -> Self:
        lexicon = Lexicon.learn(sample)
        documents = lexicon.training_corpus(sample).document_words()
        rank = min(_RANK, max(documents.shape[0] // _ARTICLES_PER_AXIS, 2))
        return cls(lexicon, latent_words(documents, rank, seed=0))

    def vectors(self, sentences: pa.Table) -> NDArray[np.float32]:
        """From their lemmas and language. One with no known word has zeros."""
        return np.asarray(self.lexicon.counts(sentences) @ self.word_vectors)

    def query(self, text: str) -> NDArray[np.float32]:
        """A few words do not tell their language, so they are looked up in each."""
        from sentopic.core.text.clean import clean_text
        from sentopic.core.text.segment import segment  # spaCy takes seconds to import

        article = {"doc_id": "", "text": clean_text(text)[0], "sentence_lengths": None}
        sentences = segment(article | {"language": language.code} for language in self.lexicon.languages)
        return np.asarray(self.vectors(sentences).sum(axis=0))
