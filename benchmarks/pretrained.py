"""Large public models, for peers and for one score. They need torch, timm and transformers."""

from __future__ import annotations

from functools import cache
from multiprocessing import parent_process
from typing import Any

import numpy as np
import torch
import transformers

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
torch.set_grad_enabled(False)
if parent_process():  # one of several workers
    torch.set_num_threads(1)
DETR, SAM, DINO = "facebook/detr-resnet-50", "facebook/sam2.1-hiera-tiny", "facebook/dinov2-small"


@cache
def _load(kind: str, name: str) -> Any:
    return getattr(transformers, kind).from_pretrained(name)


def detect(rgb: np.ndarray) -> tuple[list[list[float]], list[str]]:
    """DETR's boxes as corners, and their names."""
    processor, model = _load("AutoImageProcessor", DETR), _load("DetrForObjectDetection", DETR)
    found = processor.post_process_object_detection(model(**processor(images=rgb, return_tensors="pt")), 0.9, [rgb.shape[:2]])[0]
    return found["boxes"].tolist(), [model.config.id2label[int(label)] for label in found["labels"]]


def segment(rgb: np.ndarray, **prompts: Any) -> np.ndarray:
    """Segment Anything's surest mask for each prompt."""
    processor, model = _load("Sam2Processor", SAM), _load("Sam2Model", SAM)
    inputs = processor(images=rgb, return_tensors="pt", **prompts)
    result = model(**inputs, multimask_output="input_points" in prompts)
    masks = processor.post_process_masks(result.pred_masks, inputs["original_sizes"])[0]
    return masks[range(len(masks)), result.iou_scores[0].argmax(1)].numpy()


def look(greys: list[np.ndarray]) -> np.ndarray:
    """A unit vector for each grey picture: DINOv2's class token."""
    pixels = torch.tensor((np.stack(greys) / 255 - 0.45) / 0.226, dtype=torch.float32)[:, None].expand(-1, 3, -1, -1)
    return torch.nn.functional.normalize(_load("Dinov2Model", DINO)(pixels).pooler_output).numpy()
