"""The small network, its training, and its export to ONNX."""

import copy
from collections.abc import Callable
from pathlib import Path

import numpy as np
import timm
import torch
from torch import nn
from torch.nn import functional

from radsift.classifiers.modality import MODALITIES
from radsift.classifiers.modality.distillation.augment import Lesson, random_views
from radsift.classifiers.modality.distillation.teachers import (
    PATCH_DIMENSIONS,
    Targets,
    imagenet_normalised,
)
from radsift.classifiers.modality.network import EMBEDDING_DIMENSIONS, FEATURES, SIDE_PX

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
BATCH = 32


class Student(nn.Module):
    def __init__(self, teacher_dimensions: int) -> None:
        super().__init__()
        self.backbone = timm.create_model(
            BACKBONE, pretrained=True, num_classes=0, drop_path_rate=0.05
        )
        self.embed = nn.Linear(FEATURES, EMBEDDING_DIMENSIONS)
        # These three only shape the features during training.
        self.classify = nn.Sequential(nn.Dropout(0.2), nn.Linear(FEATURES, len(MODALITIES)))
        self.whole = nn.Linear(FEATURES, teacher_dimensions)
        self.patches = nn.Conv2d(self.backbone.num_features, PATCH_DIMENSIONS, 1)

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """What `Network.run` gives, from uint8 (picture, row, column, RGB)."""
        features = self.backbone(imagenet_normalised(pixels.permute(0, 3, 1, 2).float() / 255))
        return functional.normalize(features), functional.normalize(self.embed(features))

    def loss(self, images: torch.Tensor, labels: torch.Tensor, targets: Targets) -> torch.Tensor:
        """Eight classes alone would erase anatomy, so the teachers count for more than they do."""
        images = imagenet_normalised(images).contiguous(memory_format=torch.channels_last)
        with torch.autocast("cpu", torch.bfloat16):
            grid = self.backbone.forward_features(images)
            features = self.backbone.forward_head(grid).float()
            patches = self.patches(grid).float()
        patch_targets = functional.adaptive_avg_pool2d(targets.patches, grid.shape[-1])
        return (
            functional.cross_entropy(self.classify(features), labels, label_smoothing=0.05)
            + 2 * _cosine_loss(self.embed(features), targets.embedding)
            + 2 * _cosine_loss(self.whole(features), targets.whole)
            + 4 * _cosine_loss(patches, patch_targets)
        )


def taught(
    start: Student, lesson: Lesson, rows: np.ndarray, steps: int, on_step: Callable[[], None]
) -> Student:
    """A copy of `start` after `steps` batches drawn from `rows`, rare classes more often."""
    student = copy.deepcopy(start).train().to(memory_format=torch.channels_last)
    backbone = student.backbone
    # The first layers find edges, need no retraining, and would take a third of the time.
    for layer in (backbone.conv_stem, backbone.bn1, backbone.blocks[0]):
        layer.requires_grad_(False).eval()
    for layer in backbone.modules():
        if isinstance(layer, nn.Conv2d) and layer.groups > 1:
            layer.__class__ = _SinglePrecisionConv
    allowed = torch.from_numpy(rows)
    labels = lesson.labels[allowed]
    chances = torch.bincount(labels)[labels] ** -0.3
    weights = [weight for weight in student.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1.2e-3, steps, pct_start=0.08)
    for _ in range(steps):
        batch = allowed[torch.multinomial(chances, BATCH, replacement=True)]
        images, targets = random_views(lesson, batch, allowed)
        optimiser.zero_grad()
        student.loss(images, lesson.labels[batch], targets).backward()
        optimiser.step()
        schedule.step()
        on_step()
    return student.eval()


def export(student: Student, path: Path) -> None:
    example = torch.zeros(1, SIDE_PX, SIDE_PX, 3, dtype=torch.uint8)
    save_onnx(student, example, ["pixels"], ["features", "embedding"], path)


def save_onnx(
    network: nn.Module, example: torch.Tensor, inputs: list[str], outputs: list[str], path: Path
) -> None:
    program = torch.onnx.export(
        copy.deepcopy(network).to(memory_format=torch.contiguous_format),
        (example,),
        input_names=inputs,
        output_names=outputs,
        verbose=False,
    )
    # Stack traces would put this machine's paths into the file.
    for node in program.model.graph:
        node.metadata_props.clear()
    program.save(path, external_data=False)


class _SinglePrecisionConv(nn.Conv2d):
    """On a CPU, the gradient of a depthwise convolution is ten times slower in bfloat16."""

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(images.float()).to(images.dtype)


def _cosine_loss(found: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    return 1 - functional.cosine_similarity(found, wanted).mean()
