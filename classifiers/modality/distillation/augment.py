"""Random views of training pictures, with the teachers' patch grid moved to match."""

from dataclasses import dataclass

import torch
from torch.nn import functional

from radsift.classifiers.modality import MODALITIES
from radsift.classifiers.modality.distillation.teachers import GRID, Targets
from radsift.classifiers.modality.network import SIDE_PX

_MONTAGES = 3
_COLOUR_MATTERS = torch.tensor([MODALITIES.index("pet"), MODALITIES.index("nuclear")])


@dataclass(frozen=True)
class Lesson:
    pixels: torch.Tensor  # uint8 (picture, row, column, RGB)
    labels: torch.Tensor
    targets: Targets


def random_views(
    lesson: Lesson, rows: torch.Tensor, allowed: torch.Tensor
) -> tuple[torch.Tensor, Targets]:
    """One view in 0..1 of each of `rows`. Montages take their other panels from `allowed`."""
    images = _unit_range(lesson.pixels[rows])
    source = lesson.targets
    views = Targets(source.whole[rows], source.embedding[rows], source.patches[rows])
    for slot, row in enumerate(rows[:_MONTAGES]):
        alike = allowed[lesson.labels[allowed] == lesson.labels[row]]
        down, across = ((1, 2), (2, 2), (2, 2), (2, 3))[int(torch.randint(4, ()))]
        panels = alike[torch.randint(len(alike), (down * across,))]
        gutter_px = int(torch.randint(9, ()))
        framed = functional.pad(_unit_range(lesson.pixels[panels]), [gutter_px] * 4, value=1)
        images[slot] = _tile(framed, down, images.shape[-1])
        views.patches[slot] = _tile(source.patches[panels], down, GRID)
        views.whole[slot] = source.whole[panels].mean(0)
        views.embedding[slot] = source.embedding[panels].mean(0)
    crops = _random_crops(len(rows))
    images = _reprint(_warp(images, crops, SIDE_PX), lesson.labels[rows])
    return images, Targets(views.whole, views.embedding, _warp(views.patches, crops, GRID))


def _unit_range(pixels: torch.Tensor) -> torch.Tensor:
    return pixels.float().mul_(1 / 255).permute(0, 3, 1, 2)


def _tile(panels: torch.Tensor, down: int, side: int) -> torch.Tensor:
    sheet = torch.cat([torch.cat(list(strip), dim=2) for strip in panels.chunk(down)], dim=1)
    return functional.interpolate(sheet[None], side, mode="bilinear", antialias=True)[0]


def _uniform(low: float, high: float, *shape: int) -> torch.Tensor:
    return torch.empty(shape).uniform_(low, high)


def _sometimes(chance: float, count: int) -> torch.Tensor:
    return (torch.rand(count, 1, 1, 1) < chance).float()


def _random_crops(count: int) -> torch.Tensor:
    """Affine maps from view to picture: mostly mild, as a search sees the whole figure."""
    zoom = 1.03 - 0.5 * torch.rand(count, 1) ** 1.5
    scale = zoom * _uniform(-0.15, 0.15, count, 2).exp()
    shift = (1 - scale).abs() * _uniform(-1, 1, count, 2)
    scale[:, 0] *= torch.randint(2, (count,)) * 2 - 1
    angle = torch.randn(count) * 0.2 * _sometimes(0.4, count).flatten()
    turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], 1).view(-1, 2, 2)
    return torch.cat([turn * scale[:, None, :], shift[:, :, None]], dim=2)


def _warp(images: torch.Tensor, crops: torch.Tensor, side: int) -> torch.Tensor:
    grid = functional.affine_grid(crops, [len(images), 1, side, side], align_corners=False)
    return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)


def _reprint(images: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """What printing and scanning do: lose colour, tint, shift the tones and add grain."""
    count = len(images)
    keeps_colour = torch.isin(labels, _COLOUR_MATTERS).view(-1, 1, 1, 1)
    images = images.lerp(images.mean(1, keepdim=True), _sometimes(0.3, count) * ~keeps_colour)
    tint = _uniform(-0.2, 0.2, count, 3, 1, 1) * _sometimes(0.15, count)
    images.clamp_(1e-3, 1).log_().mul_((_uniform(-0.4, 0.4, count, 1, 1, 1) + tint).exp()).exp_()
    images.mul_(_uniform(0.75, 1.2, count, 1, 1, 1)).add_(_uniform(-0.08, 0.1, count, 1, 1, 1))
    grain = _uniform(0, 0.03, count, 1, 1, 1) * _sometimes(0.25, count)
    return images.addcmul_(torch.randn(SIDE_PX, SIDE_PX), grain).clamp_(0, 1)
