"""Latent Dirichlet allocation (Blei, Ng and Jordan, 2003), fitted by tomotopy's collapsed Gibbs sampler."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation
from tomotopy import LDAModel
from torch import Tensor

from sentopic.core.baselines.protocol import Baseline
from sentopic.core.model.base import WordMixture
from sentopic.core.model.corpus import Batch, Sample
from sentopic.core.model.k_means import library_seed
from sentopic.core.model.words import frequencies

_STARTS, _TRIAL_SWEEPS, _SWEEPS = 4, 100, 400  # the likeliest start goes on
_FIRST_PRIOR, _WORD_PRIOR = 0.1, 0.1  # α, which is then learned, and η


@dataclass(frozen=True)
class Lda(Baseline):
    prior: Tensor  # α
    counts: Tensor  # (topics, vocabulary), with η added

    @classmethod
    def fit(cls, sample: Sample, n_topics: int, generator: torch.Generator) -> Self:
        documents = sample.corpus.document_words()
        starts = (_swept(_sampler(documents, n_topics, generator), _TRIAL_SWEEPS) for _ in range(_STARTS))
        sampler = _swept(max(starts, key=lambda start: start.ll_per_word), _SWEEPS)
        counts = np.full((n_topics, documents.shape[1]), _WORD_PRIOR, np.float32)
        used = np.array(list(sampler.used_vocabs), int)
        counts[:, used] = [sampler.get_topic_word_dist(topic, normalize=False) for topic in range(n_topics)]
        return cls(torch.tensor(sampler.alpha).mean(), torch.from_numpy(counts))

    def scores(self, batch: Batch) -> Tensor:
        return self.word_mixture(batch).sentence_scores(batch)

    def word_mixture(self, batch: Batch) -> WordMixture:
        """θ comes from scikit-learn's variational updates, since sampling it would differ from run to run."""
        library = LatentDirichletAllocation(len(self.counts))
        expected_logs = self.counts.digamma() - self.counts.sum(dim=1, keepdim=True).digamma()
        library.components_, library.exp_dirichlet_component_ = self.counts.numpy(), expected_logs.exp().numpy()
        library.doc_topic_prior_ = float(self.prior)
        proportions = library.transform(batch.corpus.document_words())
        return WordMixture(torch.from_numpy(proportions), frequencies(self.counts))


def _sampler(documents: sparse.csr_array, n_topics: int, generator: torch.Generator) -> LDAModel:
    sampler = LDAModel(k=n_topics, alpha=_FIRST_PRIOR, eta=_WORD_PRIOR, seed=library_seed(generator))
    tokens = np.repeat(documents.indices, documents.data.astype(int)).astype(str)
    for own in np.split(tokens, np.cumsum(documents.sum(axis=1), dtype=np.int64)[:-1]):
        sampler.add_doc(own.tolist())
    return sampler


def _swept(sampler: LDAModel, n_sweeps: int) -> LDAModel:
    for _ in range(n_sweeps):  # one by one, so that a worker can answer its scheduler in between
        sampler.train(1, workers=1)  # with more workers, a seed would not repeat itself
    return sampler
