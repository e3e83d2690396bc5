"""Variational EM: a round reads the sample once, and then moves every parameter."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from sentopic.core.model.adam import Adam
from sentopic.core.model.corpus import Batch, Sample
from sentopic.core.model.gaussians import Moments, SubspaceGaussians
from sentopic.core.model.proportions import draw_proportions
from sentopic.core.model.sentence_model import SentenceModel

_STAY_LIMITS = (0.001, 0.7)  # any higher, and short passages on another subject vanish into their articles
_SPREAD_LIMITS = (0.2, 1.0)
_NETWORK_STEPS, _DIVERTING_STEPS = 5, 20
_FIRST_WORD_STEPS, _WORD_STEPS = 20, 2
_LEAST_RIDGE, _RIDGE_SENTENCES = 0.05, 700  # the penalty on W, which few sentences would overfit
_CURVATURE = 0.12  # about q(1 − q), for Newton's step on W
DISCOUNT = 1  # off each word count in training, so that a rare word cannot vouch for its own sentence
_BAR = 1e4  # in evidence; an infinite one would make the sums NaN
_TINY = 1e-8


class Step(NamedTuple):
    loss: float  # per document
    kl_divergence: float  # per document
    evidence: float  # the expected ℓ per sentence
    stay_probability: float


class Counted(NamedTuple):
    """Statistics of more sentences than the sample has. Training adds to them those that they lack."""

    gaussians: SubspaceGaussians
    word_counts: Tensor
    weights: Tensor  # for each of the sample's sentences. A topic with no mass yet takes them all in full


class Trainer:
    def __init__(
        self,
        model: SentenceModel,
        sample: Sample,
        generator: torch.Generator,
        counted: Counted | None = None,
        barred: Tensor | None = None,
    ) -> None:
        """`barred`, (sentences, topics), marks the topics that a sentence may not take in training."""
        self._model, self._sample, self._generator = model.requires_grad_(), sample, generator
        self._counted = counted
        self._barred = None if barred is None else barred.split([len(batch.x) for batch in sample.batches])
        self.rows = torch.empty(0, dtype=torch.int64)  # each sentence's most probable, in the last round
        self._spread = _SPREAD_LIMITS[1]  # σ
        self._network_optimiser = Adam(model.network.parameters(), rate=0.005)
        self._word_optimiser = Adam([model.topic_vectors], rate=0.1)
        variance = sample.covariance.diagonal().mean().clamp_min(_TINY)
        self._ridge = variance * max(_LEAST_RIDGE, _RIDGE_SENTENCES / len(sample.x))
        identity = torch.eye(model.shape.dimensions, device=sample.x.device)
        self._inverse_hessian = torch.linalg.inv(_CURVATURE * sample.covariance + self._ridge * identity)

    def begin(self, rows: Tensor) -> None:
        """Start from a topic for each sentence of the sample.

        The network and λ start from what each sentence then says alone. `rows` gives most articles one
        topic, and would teach them that context decides everything.
        """
        model, batches = self._model, self._sample.batches
        model.correction.zero_()
        model.topic_vectors.zero_()
        self._fit_topics(functional.one_hot(rows, model.shape.n_topics).float())

        log_words, shares = model.log_words(DISCOUNT), model.gaussians.mass / len(rows)
        sizes, covariances = [], torch.zeros(2, device=rows.device)
        for batch in batches:
            alone = model.evidence(batch, log_words).softmax(dim=1)
            sizes.append(batch.sum_by_document(alone))
            covariances += _neighbour_covariances(alone - shares, batch.lengths)
        self._set_stay(float(covariances[1] / covariances[0].clamp_min(_TINY)))
        self._fit_network(torch.cat(sizes) * (1 - model.stay), 2 * _NETWORK_STEPS)

    def divert(self, posteriors: Tensor) -> None:
        """Go on from other posteriors than the model's own, as when some sentences are given a new topic."""
        self._fit_topics(posteriors)
        batches = self._sample.batches
        parts = posteriors.split([len(batch.x) for batch in batches])
        sizes = torch.cat([batch.sum_by_document(own) for batch, own in zip(batches, parts, strict=True)])
        self._fit_network(sizes * (1 - self._model.stay), _DIVERTING_STEPS)

    def state(self) -> dict[str, Tensor]:
        """All that the next round depends on."""
        spread = torch.tensor(self._spread, dtype=torch.float64)
        return self._tensors() | {"generator": self._generator.get_state(), "spread": spread}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(state[name])
        self._generator.set_state(state["generator"])
        self._spread = float(state["spread"])

    def round(self) -> Step:
        model = self._model
        log_words, log_shares = model.log_words(DISCOUNT), model.gaussians.mass.log()
        statistics, gradient = _Statistics(model, self._counted), torch.zeros_like(model.correction)
        draws, rows, total_evidence = [], [], 0.0
        for number, batch in enumerate(self._sample.batches):
            evidence = model.evidence(batch, log_words)
            if self._barred:
                evidence -= _BAR * self._barred[number]
            topics, fresh_draws = model.posterior(batch, evidence)
            statistics.add(batch, topics)
            draws.append(fresh_draws)
            rows.append(topics.max(dim=1).indices)
            # What context adds to a sentence's own evidence is what W should learn to see in the sentence.
            gradient.addmm_((topics - (evidence + log_shares).softmax(dim=1)).T, batch.x)
            total_evidence += float((topics * evidence).sum())

        self.rows, fresh_draws = torch.cat(rows), torch.cat(draws)
        n_documents, n_sentences = len(fresh_draws), len(self.rows)
        model.gaussians.update(statistics.moments)
        word_loss = self._fit_words(statistics.word_counts, _WORD_STEPS)
        network_loss, divergence = self._fit_network(fresh_draws, _NETWORK_STEPS)
        # Beside Gaussians that hardly answer to the sample, W would draw ever more of it to a few topics.
        if model.preset.learns_from_context and not self._counted:
            model.correction += (gradient / n_sentences - self._ridge * model.correction) @ self._inverse_hessian
        self._set_stay(1 - (float(fresh_draws.sum()) - n_documents) / max(n_sentences - n_documents, 1))
        return Step(
            loss=(network_loss + word_loss) / n_documents,
            kl_divergence=divergence / n_documents,
            evidence=total_evidence / n_sentences,
            stay_probability=float(model.stay),
        )

    def _tensors(self) -> dict[str, Tensor]:
        moments = [*self._network_optimiser.state, *self._word_optimiser.state]
        return self._model.state_dict() | {f"adam.{number}": tensor for number, tensor in enumerate(moments)}

    def _fit_topics(self, posteriors: Tensor) -> None:
        batches = self._sample.batches
        for _ in range(2):  # the subspaces converge step by step
            statistics = _Statistics(self._model, self._counted)
            for batch, own in zip(batches, posteriors.split([len(batch.x) for batch in batches]), strict=True):
                statistics.add(batch, own)
            self._model.gaussians.update(statistics.moments)
        self._fit_words(statistics.word_counts, _FIRST_WORD_STEPS)

    def _fit_words(self, counts: Tensor, steps: int) -> float:
        self._model.word_counts = counts
        for _ in range(steps):
            with torch.enable_grad():
                loss = -(counts * self._model.log_word_prior()).sum()
                self._word_optimiser.descend(loss)
        return loss.item()

    def _fit_network(self, draws: Tensor, steps: int) -> tuple[float, float]:
        """Returns the loss, and the KL divergence in it."""
        for _ in range(steps):
            with torch.enable_grad():
                mean, log_variance = self._model.proportion_logits(self._sample.document_means)
                log_proportions, divergence = draw_proportions(mean, log_variance, self._generator, self._spread)
                # By Fisher's identity this has the gradient of the marginal likelihood, with none through the chain.
                loss = divergence - (draws * log_proportions).sum()
                self._network_optimiser.descend(loss)
        if self._model.preset.learns_from_context:
            self._spread = _clamped(_spread(draws), _SPREAD_LIMITS)
        return loss.item(), divergence.item()

    def _set_stay(self, stay: float) -> None:
        if self._model.preset.learns_passages and self._sample.corpus.lengths.max() > 1:
            self._model.stay.fill_(_clamped(stay, _STAY_LIMITS))


class _Statistics:
    """What the Gaussians and the words need to know of the sentences, summed batch by batch."""

    def __init__(self, model: SentenceModel, counted: Counted | None) -> None:
        self._gaussians, self._counted, self._n_added = model.gaussians, counted, 0
        if counted:
            self.moments = counted.gaussians.own_moments(model.gaussians.bases)
            self.word_counts = counted.word_counts.clone()
        else:
            self.moments = Moments(*model.centre.new_zeros(len(Moments._fields)))
            self.word_counts = torch.zeros_like(model.word_counts)

    def add(self, batch: Batch, posteriors: Tensor) -> None:
        """The sample's batches, in order."""
        if self._counted:
            weights = self._counted.weights[self._n_added : self._n_added + len(posteriors), None]
            posteriors = posteriors * torch.where(self._counted.gaussians.mass > 0, weights, 1)
        self._n_added += len(posteriors)
        self.moments = self.moments.plus(self._gaussians.moments(batch.x, posteriors))
        self.word_counts += batch.sum_over_sentences(posteriors).T


def _neighbour_covariances(deviations: Tensor, lengths: NDArray[np.int64]) -> Tensor:
    """Summed products of each sentence with itself, and with the next one in its document."""
    leads = deviations.index_fill(0, torch.from_numpy(lengths.cumsum() - 1).to(deviations.device), 0)
    return torch.stack([leads.square().sum(), (leads[:-1] * deviations[1:]).sum()])


def _spread(draws: Tensor) -> float:
    """σ by the method of moments, from how much more the documents' draws differ than chance would make them."""
    sizes = draws.sum(dim=1)
    shares = draws.sum(dim=0) / sizes.sum()
    chance = 1 - shares.square().sum()
    excess = (draws - sizes[:, None] * shares).square().sum() - chance * sizes.sum()
    correlation = float(excess / (chance * (sizes * (sizes - 1)).clamp_min(0).sum()).clamp_min(_TINY))
    correlation = _clamped(correlation, (0, 0.999))
    return float((draws.shape[1] * correlation / (1 - correlation)) ** 0.5)


def _clamped(value: float, limits: tuple[float, float]) -> float:
    return min(max(value, limits[0]), limits[1])
