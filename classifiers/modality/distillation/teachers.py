"""What two large models see in each picture: the targets that the small network learns."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoModel, SiglipVisionModel

from radsift.classifiers.modality.network import EMBEDDING_DIMENSIONS

DINO = "facebook/dinov2-small"
SIGLIP = "google/siglip-base-patch16-224"
GRID = 12
PATCH_DIMENSIONS = 128

_TEACHER_SIDE_PX = 224
_BATCH = 8


@dataclass(frozen=True)
class Targets:
    whole: torch.Tensor  # (picture, both teachers' dimensions)
    embedding: torch.Tensor  # (picture, EMBEDDING_DIMENSIONS): the main components of `whole`
    patches: torch.Tensor  # (picture, PATCH_DIMENSIONS, GRID, GRID)


def imagenet_normalised(images: torch.Tensor) -> torch.Tensor:
    """Scale (picture, RGB, row, column) values in 0..1 as ImageNet models expect."""
    mean = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
    deviation = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)
    return (images - mean) / deviation


@torch.no_grad()
def teacher_targets(pixels: np.ndarray, basis_rows: np.ndarray) -> Targets:
    """Targets for uint8 square pictures. Means and components come from `basis_rows` alone."""
    dino = AutoModel.from_pretrained(DINO, dtype=torch.bfloat16).eval()
    siglip = SiglipVisionModel.from_pretrained(SIGLIP, dtype=torch.bfloat16).eval()
    batches = []
    for batch in torch.from_numpy(pixels).split(_BATCH):
        images = functional.interpolate(
            batch.permute(0, 3, 1, 2) / 255, _TEACHER_SIDE_PX, mode="bilinear", antialias=True
        )
        by_dino = dino(pixel_values=imagenet_normalised(images).bfloat16())
        by_siglip = siglip(pixel_values=(images * 2 - 1).bfloat16())
        dino_grid = _grid(by_dino.last_hidden_state[:, 1:])
        siglip_grid = _grid(by_siglip.last_hidden_state)
        batches.append((by_dino.pooler_output, by_siglip.pooler_output, dino_grid, siglip_grid))
    basis = torch.from_numpy(basis_rows)
    outputs = [_centred(torch.cat(parts), basis) for parts in zip(*batches, strict=True)]
    whole = torch.cat(outputs[:2], dim=-1)
    patches = torch.cat(outputs[2:], dim=-1)
    embedding = whole @ _components(whole[basis], EMBEDDING_DIMENSIONS)
    patches = patches @ _components(patches[basis, ::3, ::3].flatten(0, 2), PATCH_DIMENSIONS)
    return Targets(whole, embedding, patches.permute(0, 3, 1, 2).contiguous())


def _grid(tokens: torch.Tensor) -> torch.Tensor:
    side = round(tokens.shape[1] ** 0.5)
    square = tokens.float().unflatten(1, (side, side)).permute(0, 3, 1, 2)
    return functional.adaptive_avg_pool2d(square, GRID).permute(0, 2, 3, 1).bfloat16()


def _centred(vectors: torch.Tensor, basis: torch.Tensor) -> torch.Tensor:
    """Centred and of unit length, so that both teachers count the same."""
    vectors = vectors.float()
    return functional.normalize(vectors - vectors[basis].flatten(0, -2).mean(0), dim=-1)


def _components(vectors: torch.Tensor, count: int) -> torch.Tensor:
    return torch.linalg.eigh(vectors.T @ vectors).eigenvectors.flip(1)[:, :count]
