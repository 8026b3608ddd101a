"""Gradient descent for the small heads."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

_DECAY, _MUON_DECAY, _MOMENTUM = 0.05, 0.15, 0.95
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_LEAST_RANK = 8


def _orthogonal(matrix: Tensor) -> Tensor:
    """Roughly the same singular vectors, with all singular values 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix, (first, second, third) = matrix / (matrix.norm() + 1e-9), _NEWTON_SCHULZ
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = first * matrix + (second * gram + third * gram @ gram) @ matrix
    return matrix


class _Muon(torch.optim.Optimizer):
    """Jordan and others' orthogonal steps. PyTorch's own takes no convolutions, and works in 16 bits, which most CPUs lack."""

    def __init__(self, weights: Iterable[Tensor], rate: float) -> None:
        super().__init__(weights, {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weight in (weight for weight in group["params"] if weight.grad is not None):
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight)).lerp_(weight.grad, 1 - _MOMENTUM)
            change = _orthogonal(weight.grad.lerp(momentum, _MOMENTUM).reshape(len(weight), -1))
            weight.mul_(1 - group["lr"] * _MUON_DECAY)
            weight.sub_(change.reshape(weight.shape), alpha=0.2 * group["lr"] * max(change.shape) ** 0.5)


def _is_matrix(weight: Tensor) -> bool:
    return weight.ndim > 1 and min(weight.shape[:2]) >= _LEAST_RANK


class Descent:
    """AdamW, or Muon for the matrices, with a rate that rises briefly and then falls to nothing."""

    def __init__(self, network: torch.nn.Module, steps: int, rate: float = 2.5e-3, muon: bool = False) -> None:
        self.network, warm = network, max(steps // 30, 1)
        plain = [weight for weight in network.parameters() if not (muon and _is_matrix(weight))]
        self.optimisers = [torch.optim.AdamW(plain, rate, weight_decay=0 if muon else _DECAY, fused=True)]
        self.optimisers += [_Muon(filter(_is_matrix, network.parameters()), rate)] if muon else []
        self.schedules = [
            torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / warm, 1 - step / steps))
            for optimiser in self.optimisers
        ]

    def step(self, loss: Tensor) -> None:
        self.network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 3.0)
        for part in (*self.optimisers, *self.schedules):
            part.step()


def report(watched: dict[str, list[float]]) -> str:
    return ", ".join(f"{name} {np.mean(values):.3f}" for name, values in sorted(watched.items()) if values)
