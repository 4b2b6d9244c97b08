"""Trains the cutting network on composed figures. Needs the `train` extra."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from radsift.classifiers.modality.distillation.student import save_onnx
from radsift.classifiers.panels.profiles import BINS, CHANNELS, Region, profiles

_WIDTH = 24
_DILATIONS = (1, 2, 4, 8, 16, 32)
_BATCH = 64
_REGIONS_PER_FIGURE = 4
_CENTRES = (np.arange(BINS) + 0.5) / BINS

# Profiles; for each bin, whether a cut may go there; and whether it is outside every panel.
Lesson = tuple[np.ndarray, np.ndarray, np.ndarray]


class Cutter(nn.Module):
    """For each bin, the log odds of a cut there against none at all, and of its being margin."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(CHANNELS, _WIDTH, (1, 3), padding=(0, 1))
        self.place = nn.Parameter(torch.randn(1, _WIDTH, 1, BINS) * 0.02)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(_WIDTH, _WIDTH, (1, 3), padding=(0, d), dilation=(1, d), bias=False),
                nn.BatchNorm2d(_WIDTH),
                nn.ReLU(),
            )
            for d in _DILATIONS
        )
        self.context = nn.Linear(2 * _WIDTH, 2 * _WIDTH)
        self.last = nn.Sequential(nn.Conv2d(_WIDTH, _WIDTH, 1), nn.ReLU(), nn.Conv2d(_WIDTH, 2, 1))

    def forward(self, lines: torch.Tensor) -> torch.Tensor:
        """(region, CHANNELS, direction, BINS) in; (region, cut and margin, direction, BINS) out."""
        hidden = functional.relu(self.first(lines) + self.place)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        # Each direction hears what both saw on the whole.
        overall = self.context(hidden.mean(dim=3).flatten(1))
        return self.last(hidden + overall.view(-1, _WIDTH, 2, 1))


def lessons(grey: np.ndarray, panels: Sequence[Region], rng: np.random.Generator) -> list[Lesson]:
    """The whole figure, and a few of the regions that cutting it rightly would leave."""
    whole, *parts = _regions((0, 0, grey.shape[1], grey.shape[0]), np.array(panels), rng)
    chosen = [whole, *(parts[n] for n in rng.permutation(len(parts))[:_REGIONS_PER_FIGURE])]
    return [
        (profiles(grey, region).astype(np.float16), *_answers(region, inside))
        for region, inside in chosen
    ]


def train(taught: Iterable[Lesson], steps: int, path: Path) -> None:
    torch.manual_seed(0)
    lines, cuts, margins = (torch.from_numpy(np.array(part)) for part in zip(*taught, strict=True))
    cutter = Cutter().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(cutter.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, steps, pct_start=0.1)
    for step in range(steps):
        rows = torch.randint(len(lines), (_BATCH,))
        # Mirrored and turned figures are figures too.
        flips = [[], [-1], [-2], [-2, -1]][step % 4]
        scores = cutter(lines[rows].flip(flips).float())
        optimiser.zero_grad()
        _loss(scores, cuts[rows].flip(flips), margins[rows].flip(flips)).backward()
        optimiser.step()
        schedule.step()
    example = torch.zeros(1, CHANNELS, 2, BINS)
    save_onnx(cutter.eval(), example, ["profiles"], ["scores"], path)


def _loss(scores: torch.Tensor, cuts: torch.Tensor, margins: torch.Tensor) -> torch.Tensor:
    """Any one right cut will do, since the others are found in what it leaves."""
    choices, cuts = functional.pad(scores[:, 0].flatten(1), (0, 1)), cuts.flatten(1)
    right = torch.cat([cuts, ~cuts.any(dim=1, keepdim=True)], dim=1)
    cutting = choices.logsumexp(1) - choices.masked_fill(~right, -1e4).logsumexp(1)
    return cutting.mean() + functional.binary_cross_entropy_with_logits(
        scores[:, 1], margins.float()
    )


def _regions(
    region: Region, panels: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[Region, np.ndarray]]:
    yield region, panels
    if gaps := _gaps(panels):
        axis, start, end = gaps[rng.integers(len(gaps))]
        at = round(rng.uniform(start - 1, end + 1))
        is_before = panels[:, axis] < start - 1
        first, second = list(region), list(region)
        first[axis + 2] = second[axis] = at
        for (left, top, right, bottom), inside in ((first, is_before), (second, ~is_before)):
            yield from _regions((left, top, right, bottom), panels[inside], rng)


def _gaps(panels: np.ndarray) -> list[tuple[int, int, int]]:
    """The axis, start and end of each stretch that has panels on both sides and none across it."""
    gaps = []
    for axis in (0, 1):
        ordered = panels[panels[:, axis].argsort()]
        reached = np.maximum.accumulate(ordered[:-1, axis + 2])
        starts = ordered[1:, axis]
        gaps += [(axis, a, max(a, b)) for a, b in zip(reached, starts, strict=True) if b >= a - 1]
    return gaps


def _answers(region: Region, panels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts, sizes = np.array(region[:2])[:, None], np.subtract(region[2:], region[:2])[:, None]
    at = starts + _CENTRES * sizes
    cuts = np.zeros((2, BINS), bool)
    for axis, start, end in _gaps(panels):
        slack = 1 + sizes[axis] / BINS
        cuts[axis] |= (at[axis] > start - slack) & (at[axis] < end + slack)
    return cuts, ~((panels[:, :2, None] <= at) & (at < panels[:, 2:, None])).any(axis=0)
