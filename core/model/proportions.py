"""The network that infers a document's logistic-normal topic proportions."""

import math

import torch
from torch import Tensor, nn

INPUT_DEVIATION = 0.3
_HIDDEN_UNITS = 128


def proportion_network(n_inputs: int, n_topics: int) -> nn.Sequential:
    """Its output is the mean of q(δ), and then the log-variance."""
    with torch.random.fork_rng(devices=[]):  # these weights are replaced, and must not use up the caller's numbers
        return nn.Sequential(nn.Linear(n_inputs, _HIDDEN_UNITS), nn.ReLU(), nn.Linear(_HIDDEN_UNITS, 2 * n_topics))


@torch.no_grad()
def draw_weights(network: nn.Sequential, generator: torch.Generator) -> None:
    for layer in network:
        if isinstance(layer, nn.Linear):
            for weights in (layer.weight, layer.bias):
                uniform = torch.rand(weights.shape, generator=generator)
                weights.copy_((2 * uniform - 1) / layer.in_features**0.5)


def draw_proportions(
    mean: Tensor, log_variance: Tensor, generator: torch.Generator, spread: float = 1
) -> tuple[Tensor, Tensor]:
    """log θ from one draw of δ, and the KL divergence of q(δ) from N(0, spread² I), summed over the documents."""
    noise = torch.randn(mean.shape, generator=generator).to(mean)
    log_proportions = (mean + (0.5 * log_variance).exp() * noise).log_softmax(dim=1)
    log_ratio = log_variance - 2 * math.log(spread)
    return log_proportions, 0.5 * ((mean / spread).square() + log_ratio.exp() - 1 - log_ratio).sum()
