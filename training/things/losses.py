"""How a mask is scored."""

from __future__ import annotations

from torch import Tensor
from torch.nn import functional


def mask_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy and Dice, for each row."""
    logits, truth = logits.flatten(1), truth.flatten(1)
    chances = logits.sigmoid()
    dice = 1 - (2 * (chances * truth).sum(1) + 1) / (chances.sum(1) + truth.sum(1) + 1)
    return 2 * functional.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean(1) + dice


def overlap(first: Tensor, second: Tensor) -> Tensor:
    """IoU, for each row."""
    return (first & second).flatten(1).sum(1) / (first | second).flatten(1).sum(1).clamp(min=1)
