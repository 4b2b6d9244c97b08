"""Trains the final network, and one for each fold that has never seen that fold."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file, save_file

from radsift.classifiers.modality import MODALITIES
from radsift.classifiers.modality.charts import draw_chart
from radsift.classifiers.modality.distillation.augment import Lesson
from radsift.classifiers.modality.distillation.student import BATCH, Student, export, taught
from radsift.classifiers.modality.distillation.teachers import Targets, teacher_targets

_PICTURES_PER_CHART = 16


def train_networks(
    pixels: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    work: Path,
    *,
    epochs: int,
    on_progress: Callable[[int, int], None],
) -> tuple[Path, list[Path]]:
    """The ONNX files of the final network and of each fold's.

    Rows whose fold is -1 are never tested on, so one first pass over them serves as the start
    of every network. Each finished stage is kept under `work`, and a rerun resumes after it.
    """
    inputs = hashlib.sha256(pixels.tobytes() + labels.tobytes() + folds.tobytes())
    work = work / inputs.hexdigest()[:16]
    work.mkdir(parents=True, exist_ok=True)
    pixels, labels, folds = _with_charts(pixels, labels, folds)
    always = np.flatnonzero(folds < 0)
    targets = _kept(work / "teachers", lambda: vars(teacher_targets(pixels, always)))
    lesson = Lesson(torch.from_numpy(pixels), torch.from_numpy(labels), Targets(**targets))
    stages = {"first": (always, epochs), "final": (np.arange(len(folds)), epochs)}
    for fold in range(folds.max() + 1):
        stages[f"fold{fold}"] = (np.flatnonzero(folds != fold), epochs // 2)
    steps = {name: max(20, round(len(rows) * n / BATCH)) for name, (rows, n) in stages.items()}
    done = 0

    def count_step() -> None:
        nonlocal done
        done += 1
        on_progress(done, sum(steps.values()))

    def stage(name: str, start: Student) -> Student:
        def train() -> dict[str, torch.Tensor]:
            return taught(start, lesson, stages[name][0], steps[name], count_step).state_dict()

        torch.manual_seed(0)
        student = Student(lesson.targets.whole.shape[1]).eval()
        student.load_state_dict(_kept(work / f"{name}-{epochs}", train))
        return student

    torch.manual_seed(0)
    first = stage("first", Student(lesson.targets.whole.shape[1]))
    paths = {name: work / f"{name}-{epochs}.onnx" for name in list(stages)[1:]}
    for name, path in reversed(paths.items()):
        export(stage(name, first), path)
    return paths.pop("final"), list(paths.values())


def _with_charts(
    pixels: np.ndarray, labels: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Labelled sets of radiology figures hold few statistical charts; journals hold many."""
    count = max(1, len(pixels) // _PICTURES_PER_CHART)
    charts = [
        np.asarray(Image.fromarray(draw_chart(seed)[1]).resize(pixels.shape[1:3]))
        for seed in range(count)
    ]
    return (
        np.concatenate([pixels, charts]),
        np.append(labels, [MODALITIES.index("graphic")] * count),
        np.append(folds, [-1] * count),
    )


def _kept(path: Path, compute: Callable[[], dict[str, torch.Tensor]]) -> dict[str, torch.Tensor]:
    if not path.exists():
        partial = path.with_suffix(".partial")
        save_file({name: tensor.contiguous() for name, tensor in compute().items()}, partial)
        partial.replace(path)
    return load_file(path)
