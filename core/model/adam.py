"""Adam through torch's functional form, because its class takes a second to import the compiler."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam

_USUAL: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0,
    "amsgrad": False,
    "maximize": False,
}


class Adam:
    def __init__(self, parameters: Iterable[Tensor], rate: float) -> None:
        self._parameters, self._rate = list(parameters), rate
        self._means, self._squares = ([torch.zeros_like(tensor) for tensor in self._parameters] for _ in range(2))
        self._steps = [torch.zeros(()) for _ in self._parameters]

    @property
    def state(self) -> list[Tensor]:
        return [*self._means, *self._squares, *self._steps]

    @torch.no_grad()
    def descend(self, loss: Tensor) -> None:
        gradients = list(torch.autograd.grad(loss, self._parameters))
        adam(self._parameters, gradients, self._means, self._squares, [], self._steps, lr=self._rate, **_USUAL)
