"""The von Mises-Fisher law on the unit sphere, in hundreds of dimensions."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import ive
from torch import Tensor

_RESULTANTS = (1e-4, 0.99)  # the sentences of a topic may all be the same, and κ would then be infinite
_NEWTON_STEPS = 3
_TINY = 1e-300


def log_density(x: Tensor, directions: Tensor, concentrations: Tensor) -> Tensor:
    """(points, laws), in double precision, because the normalisers are large and alike."""
    dimensions, kappa = x.shape[1], concentrations.numpy()
    order = dimensions / 2 - 1
    normalisers = order * np.log(kappa) - dimensions / 2 * np.log(2 * np.pi) - log_bessel(order, kappa)
    return (x @ directions.T).double() * concentrations + torch.from_numpy(normalisers)


def concentrations(resultants: Tensor, dimensions: int) -> Tensor:
    """The likeliest κ for points whose mean has each of these lengths."""
    length, order = resultants.double().numpy().clip(*_RESULTANTS), dimensions / 2 - 1
    kappa = length * (dimensions - length**2) / (1 - length**2)  # Banerjee's approximation
    for _ in range(_NEWTON_STEPS):
        expected = np.exp(log_bessel(order + 1, kappa) - log_bessel(order, kappa))
        step = (expected - length) / (1 - expected**2 - (dimensions - 1) * expected / kappa)
        kappa -= step.clip(-kappa / 2, kappa / 2)
    return torch.from_numpy(kappa)


def log_bessel(order: float, kappa: NDArray[np.float64]) -> NDArray[np.float64]:
    """log I. Where even the scaled function underflows, the order is large, and Debye's expansion is close."""
    scaled, h = ive(order, kappa), np.hypot(order, kappa)
    underflows = scaled < _TINY
    correction = np.log1p(underflows * (3 - 5 * (order / h) ** 2) / (24 * h))
    debye = h + order * np.log(kappa / (order + h)) - np.log(2 * np.pi * h) / 2 + correction
    return np.asarray(np.where(underflows, debye, np.log(scaled.clip(min=_TINY)) + kappa))
