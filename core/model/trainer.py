"""Variational EM: a round reads a window of documents once, and then moves every parameter."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from sentopic.core.model.adam import Adam
from sentopic.core.model.corpus import Batch, Sample
from sentopic.core.model.gaussians import Moments
from sentopic.core.model.sentence_model import SentenceModel

_STAY_LIMITS = (0.001, 0.7)  # any higher, and short passages on another subject vanish into their articles
_SPREAD_LIMITS = (0.2, 1.0)
_NETWORK_STEPS = 5
_FIRST_WORD_STEPS, _WORD_STEPS = 20, 2
_LEAST_RIDGE, _RIDGE_SENTENCES = 0.05, 700  # the penalty on W, which few sentences would overfit
_CURVATURE = 0.12  # about q(1 − q), for Newton's step on W
_DISCOUNT = 1  # off each word count in training, so that a rare word cannot vouch for its own sentence
_TINY = 1e-8


class Step(NamedTuple):
    loss: float  # per document
    kl_divergence: float  # per document
    evidence: float  # the expected ℓ per sentence
    stay_probability: float


class Trainer:
    def __init__(self, model: SentenceModel, sample: Sample, generator: torch.Generator) -> None:
        self._model, self._sample, self._generator = model, sample, generator
        self.rows = torch.empty(0, dtype=torch.int64)  # the most probable for each sentence of the last round
        self._spread = _SPREAD_LIMITS[1]  # σ
        self._network_optimiser = Adam(model.network.parameters(), rate=0.005)
        self._word_optimiser = Adam([model.topic_vectors], rate=0.1)
        self._ridge = max(
            _LEAST_RIDGE, _RIDGE_SENTENCES / len(sample.x)
        ) * sample.covariance.diagonal().mean().clamp_min(_TINY)
        identity = torch.eye(model.shape.dimensions, device=sample.x.device)
        self._inverse_hessian = torch.linalg.inv(_CURVATURE * sample.covariance + self._ridge * identity)

    def begin(self, rows: Tensor) -> None:
        """Start from a topic for each sentence of the sample.

        The network and λ start from what each sentence then says alone. `rows` gives most articles one
        topic, and would teach them that context decides everything.
        """
        model, batches = self._model, self._sample.batches
        certain = functional.one_hot(rows, model.shape.n_topics).float().split([len(batch.x) for batch in batches])
        for _ in range(2):  # the subspaces converge step by step
            model.gaussians.update(_total(map(model.gaussians.moments, (batch.x for batch in batches), certain)))
        model.correction.zero_()
        model.topic_vectors.zero_()
        counts = torch.stack(list(map(Batch.sum_over_sentences, batches, certain))).sum(dim=0).T
        self._fit_words(counts, _FIRST_WORD_STEPS)

        log_words = model.log_words(_DISCOUNT)
        alone = [model.evidence(batch, log_words).softmax(dim=1) for batch in batches]
        if model.preset.learns_passages:
            self._set_stay(_neighbour_correlation(batches, alone), batches)
        sizes = torch.cat([batch.sum_by_document(topics) for batch, topics in zip(batches, alone, strict=True)])
        self._fit_network(batches, sizes * (1 - model.stay), 2 * _NETWORK_STEPS)

    def round(self, batches: Sequence[Batch]) -> Step:
        model = self._model
        log_words, log_shares = model.log_words(_DISCOUNT), model.gaussians.mass.log()
        moments, draws, rows = [], [], []
        word_counts, gradient = torch.zeros_like(model.word_counts), torch.zeros_like(model.correction)
        total_evidence = 0.0
        for batch in batches:
            evidence = model.evidence(batch, log_words)
            posterior = model.posterior(batch, evidence)
            rows.append(posterior.topics.max(dim=1).indices)
            draws.append(posterior.fresh_draws)
            moments.append(model.gaussians.moments(batch.x, posterior.topics))
            word_counts += batch.sum_over_sentences(posterior.topics).T
            # What context adds to a sentence's own evidence is what W should learn to see in the sentence.
            gradient.addmm_((posterior.topics - (evidence + log_shares).softmax(dim=1)).T, batch.x)
            total_evidence += float((posterior.topics * evidence).sum())

        self.rows, fresh_draws = torch.cat(rows), torch.cat(draws)
        n_documents, n_sentences = len(fresh_draws), sum(len(batch.x) for batch in batches)
        model.gaussians.update(_total(moments))
        word_loss = self._fit_words(word_counts, _WORD_STEPS)
        network_loss, divergence = self._fit_network(batches, fresh_draws, _NETWORK_STEPS)
        if model.preset.learns_from_context:
            model.correction += (gradient / n_sentences - self._ridge * model.correction) @ self._inverse_hessian
        if model.preset.learns_passages:
            n_changes = float(fresh_draws.sum()) - n_documents
            self._set_stay(1 - n_changes / max(n_sentences - n_documents, 1), batches)
        return Step(
            loss=(network_loss + word_loss) / n_documents,
            kl_divergence=divergence / n_documents,
            evidence=total_evidence / n_sentences,
            stay_probability=float(model.stay),
        )

    def _fit_words(self, counts: Tensor, steps: int) -> float:
        self._model.word_counts = counts
        for _ in range(steps):
            with torch.enable_grad():
                loss = -(counts * self._model.log_word_prior()).sum()
                self._word_optimiser.descend(loss)
        return loss.item()

    def _fit_network(self, batches: Sequence[Batch], draws: Tensor, steps: int) -> tuple[float, float]:
        """Returns the loss, and the KL divergence in it."""
        means = torch.cat([batch.document_means for batch in batches])
        for _ in range(steps):
            with torch.enable_grad():
                mean, log_variance = self._model.proportion_logits(means)
                noise = torch.randn(mean.shape, generator=self._generator).to(mean)
                log_proportions = (mean + (0.5 * log_variance).exp() * noise).log_softmax(dim=1)
                log_ratio = log_variance - 2 * torch.tensor(self._spread).log()
                divergence = 0.5 * ((mean / self._spread).square() + log_ratio.exp() - 1 - log_ratio).sum()
                # By Fisher's identity this has the gradient of the marginal likelihood, with none through the chain.
                loss = divergence - (draws * log_proportions).sum()
                self._network_optimiser.descend(loss)
        if self._model.preset.learns_from_context:
            self._spread = _clamped(_spread(draws), _SPREAD_LIMITS)
        return loss.item(), divergence.item()

    def _set_stay(self, stay: float, batches: Sequence[Batch]) -> None:
        has_passages = any(batch.lengths.max() > 1 for batch in batches)
        self._model.stay.fill_(_clamped(stay, _STAY_LIMITS) if has_passages else 0)


def _neighbour_correlation(batches: Sequence[Batch], posteriors: Sequence[Tensor]) -> float:
    """Of the topics of consecutive sentences in a document: a first λ that owes nothing to an earlier one."""
    shares = sum(topics.sum(dim=0) for topics in posteriors) / sum(map(len, posteriors))
    covariance = variance = 0.0
    for batch, topics in zip(batches, posteriors, strict=True):
        deviations = topics - shares
        leads = deviations[:-1].index_fill(0, torch.from_numpy(batch.lengths.cumsum()[:-1] - 1).to(topics.device), 0)
        covariance += float((leads * deviations[1:]).sum())
        variance += float(leads.square().sum())
    return covariance / max(variance, _TINY)


def _spread(draws: Tensor) -> float:
    """σ by the method of moments, from how much more the documents' draws differ than chance would make them."""
    sizes = draws.sum(dim=1)
    shares = draws.sum(dim=0) / sizes.sum()
    chance = 1 - shares.square().sum()
    excess = (draws - sizes[:, None] * shares).square().sum() - chance * sizes.sum()
    correlation = float(excess / (chance * (sizes * (sizes - 1)).clamp_min(0).sum()).clamp_min(_TINY))
    correlation = _clamped(correlation, (0, 0.999))
    return float((draws.shape[1] * correlation / (1 - correlation)) ** 0.5)


def _total(moments: Iterable[Moments]) -> Moments:
    return Moments(*(torch.stack(parts).sum(dim=0) for parts in zip(*moments, strict=True)))


def _clamped(value: float, limits: tuple[float, float]) -> float:
    return min(max(value, limits[0]), limits[1])
