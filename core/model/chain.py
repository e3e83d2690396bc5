"""Exact posteriors for a chain in which a sentence keeps the last one's topic or draws a fresh one."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

_LEAST_PROPORTION = 1e-12  # keeps every division below finite


class Posterior(NamedTuple):
    topics: Tensor  # γ, (sentences, topics)
    fresh_draws: Tensor  # g, (documents, topics)


def forward_backward(evidence: Tensor, proportions: Tensor, lengths: NDArray[np.int64], stay: float) -> Posterior:
    """From ℓ (sentences, topics), θ (documents, topics) and λ.

    All documents advance together. They are sorted longest first, so those that reach a position
    are a prefix of those that reached the one before, and nothing is padded.
    """
    longest_first = np.argsort(-lengths, kind="stable")
    rank = np.argsort(longest_first)
    position = np.arange(len(evidence)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    by_position = torch.from_numpy(np.lexsort((np.repeat(rank, lengths), position))).to(evidence.device)
    sizes = np.bincount(position).tolist()

    theta = proportions[longest_first].clamp_min(_LEAST_PROPORTION)
    fresh = (1 - stay) * theta
    packed = evidence.softmax(dim=1)[by_position]
    steps = packed.split(sizes)  # views, turned in place from likelihoods into q, and then into γ

    priors = [theta]
    for step, next_size in zip(steps, [*sizes[1:], 0], strict=True):
        step.mul_(priors[-1]).div_(step.sum(dim=1, keepdim=True))
        priors.append(torch.add(fresh[:next_size], step[:next_size], alpha=stay))

    draws = torch.zeros_like(theta)
    for m in range(len(steps) - 1, 0, -1):
        ratio = steps[m] / priors[m]
        drawn = fresh[: sizes[m]] * ratio
        draws[: sizes[m]].add_(drawn)
        steps[m - 1][: sizes[m]].mul_(torch.add(drawn.sum(dim=1, keepdim=True), ratio, alpha=stay))

    topics = torch.empty_like(packed).index_copy_(0, by_position, packed)
    return Posterior(topics, (draws + steps[0])[rank])
