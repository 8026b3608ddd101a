"""Gradient descent on tiles: views with room to spare around them, from which moved and worn windows are drawn."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from imparse.stages.objects.proposer import Window, view

_SPARE = 5 / 3  # a tile's side over its window's
_PRINTED = 0.25  # the share of the views that look like old prints
_MOVE_WEIGHTS = torch.tensor([4.0, 4.0, 3.0, 1.5])


class Course(NamedTuple):
    """How one network is taught."""

    window: Window
    batch: int
    face_share: float
    rate: float
    spread: tuple[float, float, float, float]
    """The standard deviation of each part of a move."""


def tiles(rgb: np.ndarray, poses: Iterable[np.ndarray], window: Window) -> list[np.ndarray]:
    return [view(rgb, pose, Window(round(window.side * _SPARE), window.face)) for pose in poses]


def _chance(count: int, share: float) -> Tensor:
    return (torch.rand(count, 1, 1, 1) < share).float()


def _normal(count: int, spread: float, channels: int = 1) -> Tensor:
    return spread * torch.randn(count, channels, 1, 1)


def _placed(tile: Tensor, moves: Tensor, window: Window) -> Tensor:
    """Windows from which each move leads back to the tile's centre. Half of them are mirrored, and all a little skewed."""
    count = len(tile)
    cos, sin = moves[:, 3].cos(), moves[:, 3].sin()
    turn = torch.stack([cos, sin, -sin, cos], 1).view(-1, 2, 2) * (-moves[:, 2, None, None]).exp()
    turn = (torch.eye(2) + 0.06 * torch.randn(count, 2, 2)) @ turn
    turn[:, 0] *= 1 - 2 * _chance(count, 0.5).view(-1, 1)
    matrix = torch.cat([turn * window.side, -2 * window.face * turn @ moves[:, :2, None]], 2) / tile.shape[-1]
    grid = F.affine_grid(matrix, [count, 3, window.side, window.side], align_corners=False)
    return F.grid_sample(tile, grid, padding_mode="reflection", align_corners=False)


def _worn(views: Tensor, window: Window) -> Tensor:
    """Views in 0..1 under other light and colour, partly hidden, at a lower resolution, and noisy."""
    count = len(views)
    across = torch.linspace(-1, 1, window.side)
    down = across[:, None]
    hidden = ((across - _normal(count, 0.6)).abs() < 0.3) & ((down - _normal(count, 0.6)).abs() < 0.25)
    views = torch.where(hidden & (_chance(count, 0.2) > 0), views.roll(1, 0).flip(2), views)
    for part in torch.randperm(count).chunk(10)[:3]:
        low = max(round(window.side * np.exp(torch.rand(1).item() * np.log(11 / window.face))), 2)
        views[part] = F.interpolate(F.interpolate(views[part], low, mode="bilinear"), window.side, mode="bilinear")
    grey = views.mean(1, keepdim=True)
    views = (views - grey) * (_normal(count, 0.3) + _normal(count, 0.06, 3)).exp() + grey
    views = views.clamp(1e-3, 1) ** _normal(count, 0.22).exp()
    views = views * (_normal(count, 0.18) + _normal(count, 0.05, 3) + _normal(count, 0.15) * across).exp()
    mean = views.mean((1, 2, 3), keepdim=True)
    views = mean + (views - mean) * _normal(count, 0.25).exp() + _normal(count, 0.04)
    views = views + _normal(count, 0.015) * torch.randn(count, 1, window.side, window.side)
    return torch.lerp(views, views.mean(1, keepdim=True), _chance(count, 0.35)).clamp(0, 1)


def _printed(views: Tensor) -> Tensor:
    """Grey views as old prints and scans show them: hard in tone, posterised, halftoned or drawn, then soft or faded."""
    count = len(views)
    grey = views.mean(1, keepdim=True)
    grey = (grey - grey.mean((2, 3), keepdim=True)) / (grey.std((2, 3), keepdim=True) + 0.02)
    tone = torch.sigmoid(grey * (0.3 + _normal(count, 0.5)).exp() + 0.3 + _normal(count, 0.6))
    levels = torch.randint(2, 7, (count, 1, 1, 1))
    tone = torch.lerp(tone, (tone * levels).round() / levels, _chance(count, 0.15))
    across = torch.arange(views.shape[-1])
    pitch = 1.4 + 1.6 * torch.rand(count, 1, 1, 1)
    screen = (pitch * across).cos() * (pitch * across[:, None]).cos() + 0.4 * torch.randn_like(tone)
    tone = tone + 0.22 * torch.rand(count, 1, 1, 1) * screen * _chance(count, 0.35)
    lines = 1 - ((F.avg_pool2d(grey, 5, 1, 2, count_include_pad=False) - grey) * 3 - 0.2).clamp(0, 1)
    tone = torch.lerp(tone, lines, _chance(count, 0.15))
    tone = torch.lerp(tone, F.avg_pool2d(tone, 3, 1, 1, count_include_pad=False), torch.rand(count, 1, 1, 1) ** 2)
    faded = torch.lerp(tone, torch.rand(count, 1, 1, 1), 0.65 * torch.rand(count, 1, 1, 1) ** 2)
    return faded.clamp(0, 1).expand_as(views)


def shown(chosen: Sequence[np.ndarray], moves: Tensor, window: Window) -> Tensor:
    """A window of each tile, moved, and then worn or printed."""
    views = _placed(torch.from_numpy(np.stack(chosen)).permute(0, 3, 1, 2) / 255, moves, window)
    printed = torch.randperm(len(views))[: round(_PRINTED * len(views))]
    worn = _worn(views, window)
    if len(printed):
        worn[printed] = _printed(views[printed])
    return (255 * worn).contiguous(memory_format=torch.channels_last)


def _drawn(pool: Sequence[np.ndarray], count: int) -> list[np.ndarray]:
    return [pool[index] for index in torch.randint(len(pool), (count,)).tolist()]


def batch(course: Course, faces: Sequence[np.ndarray], others: Sequence[Sequence[np.ndarray]]) -> tuple[Tensor, Tensor]:
    """Windows with the faces first, and the faces' moves. Each pool of `others` gives an equal share."""
    count = round(course.batch * course.face_share)
    chosen = _drawn(faces, count) + [tile for pool in others for tile in _drawn(pool, (course.batch - count) // len(others))]
    moves = torch.randn(len(chosen), 4).clamp(-2.2, 2.2) * torch.tensor(course.spread)
    moves[count:] *= 0.6  # what fooled the scout should still be in view
    return shown(chosen, moves, course.window), moves[:count]


def fit(network: nn.Module, course: Course, steps: int, faces: list[np.ndarray], *others: list[np.ndarray]) -> None:
    network.train().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW([each for each in network.parameters() if each.requires_grad], weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, course.rate, steps, pct_start=0.1, final_div_factor=4)
    losses = []
    for step in range(1, steps + 1):
        views, moves = batch(course, faces, others)
        answers = network(views)[..., 0, 0]
        telling = F.binary_cross_entropy_with_logits(answers[:, 0], (torch.arange(len(views)) < len(moves)).float())
        placing = (F.smooth_l1_loss(answers[: len(moves), 1:], moves, reduction="none", beta=0.1) * _MOVE_WEIGHTS).mean()
        optimiser.zero_grad()
        (telling + placing).backward()
        optimiser.step()
        schedule.step()
        losses.append([telling.item(), placing.item()])
        if step % max(steps // 5, 1) == 0:
            print(f"step {step} of {steps}: losses {np.mean(losses[-50:], 0).round(3)}", flush=True)
