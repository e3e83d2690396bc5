"""Eigenpairs of scatter matrices."""

import torch
from torch import Tensor


def spectrum(scatter: Tensor) -> tuple[Tensor, Tensor]:
    """Variances and their axes, largest first. In float32 this fails on a matrix of mere rounding errors."""
    variances, axes = torch.linalg.eigh(scatter.double())
    return variances.flip(0).clamp_min(0).to(scatter), axes.flip(1).to(scatter)
