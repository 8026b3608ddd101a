"""Model-labelled masks for photos whose things have no labels: the detector's sure boxes, cut out by Segment Anything 2.1."""

from __future__ import annotations

from functools import cache
from typing import Any

import cv2
import numpy as np
import torch

from imparse.stages.things.boxes import areas, box_of, overlaps

MODEL = "facebook/sam2.1-hiera-tiny"
_SIDE = 512  # half of what it was trained at: a seventh of the time, and still better than our head
_SURE_BOX, _SURE_MASK, _SMALLEST = 0.85, 0.8, 0.004
_FILLS_BOX, _SAME_BOX = 0.7, 0.8  # IoU of a mask's box with the one asked about, and of two boxes of one thing
_MEAN, _SPREAD = np.array([123.675, 116.28, 103.53]), np.array([58.395, 57.12, 57.375])


@cache
def _model() -> Any:
    from transformers import Sam2Config, Sam2Model

    config = Sam2Config.from_pretrained(MODEL)
    config.prompt_encoder_config.image_size = _SIDE
    config.vision_config.backbone_config.image_size = [_SIDE, _SIDE]
    config.vision_config.backbone_feature_sizes = [[_SIDE // stride] * 2 for stride in (4, 8, 16)]
    return Sam2Model.from_pretrained(MODEL, config=config).eval()


def _cut_out(rgb: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each box's mask as log odds, and the IoU that the teacher expects of it."""
    planes = torch.tensor((cv2.resize(rgb, (_SIDE, _SIDE)) - _MEAN) / _SPREAD).float().permute(2, 0, 1)
    with torch.no_grad():
        found = _model()(pixel_values=planes[None], input_boxes=torch.tensor(boxes * _SIDE).float()[None], multimask_output=False)
    return found.pred_masks[0, :, 0].numpy(), found.iou_scores.ravel().numpy()


def with_taught_things(rgb: np.ndarray, labels: np.ndarray, chances: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """`labels` with more things, small over large, wherever it has none. The queries come likeliest first."""
    known = np.array([box_of(labels == number) for number in np.unique(labels[labels > 0])]).reshape(-1, 4)
    new = (np.tril(overlaps(boxes, boxes), -1).max(1) < _SAME_BOX) & (overlaps(boxes, known).max(1, initial=0) < _SAME_BOX)
    boxes = boxes[new & (chances[:, :-1].max(1) > _SURE_BOX) & (areas(boxes) > _SMALLEST)]
    if not len(boxes):
        return labels
    masks = []
    for box, log_odds, expected in zip(boxes, *_cut_out(rgb, boxes), strict=True):
        whole = cv2.resize(log_odds, labels.shape[::-1]) > 0
        mask = whole & (labels == 0)
        if expected > _SURE_MASK and 2 * mask.sum() > whole.sum() and overlaps(box_of(whole)[None], box[None]) > _FILLS_BOX:
            masks.append(mask)
    taught = labels.copy()
    for number, mask in enumerate(sorted(masks, key=np.count_nonzero, reverse=True), labels.max() + 1):
        taught[mask] = number
    return taught
