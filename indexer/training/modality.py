"""Training and evaluation of modality from a manifest's `reference_*` columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pydantic import TypeAdapter, ValidationError

from radsift.classifiers.errors import InputError, RadsiftError
from radsift.classifiers.modality import MODALITIES, training
from radsift.classifiers.modality.evaluation import report
from radsift.classifiers.modality.fitting import Example, cast_ballots
from radsift.classifiers.modality.members import PictureFeatures, picture_features
from radsift.classifiers.modality.model import ModalityModel
from radsift.classifiers.modality.network import TRAINING_SIDE_PX
from radsift.indexer.pictures import network_view, open_picture, read_image_file, square_pixels
from radsift.indexer.readers.manifest import describe_row, name_cell, named_file, text_cell
from radsift.indexer.readers.tables import Row
from radsift.indexer.training.rows import rows_of
from radsift.search.failures import Failure
from radsift.search.images import Images, content_hash
from radsift.search.labels import annotated
from radsift.search.record import Modality
from radsift.search.store import Store

_MODALITY: TypeAdapter[str] = TypeAdapter(Modality)


@dataclass
class LabelledFigures:
    examples: list[Example] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    pictures: list[PictureFeatures] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)


def read_labelled(
    manifest: Path, model: ModalityModel | None, sample: str | None = None
) -> LabelledFigures:
    """The rows that have a `reference_modality`, with `model`'s features if one is given."""
    figures = LabelledFigures()
    for row in rows_of(manifest):
        try:
            if row.problem or _is_labelled(row, sample):
                _add(figures, manifest, row, model)
        except InputError as error:
            failure = Failure(place=str(manifest), part=f"line {row.line}", cause=str(error))
            figures.failures.append(failure)
    if not figures.examples:
        wanted = f" in the sample {sample!r}" if sample else ""
        cause = f" ({figures.failures[0].cause})" if figures.failures else ""
        raise RadsiftError(
            f"{manifest} has no usable row with a reference_modality{wanted}{cause}."
        )
    return figures


def add_corrected(
    figures: LabelledFigures, store: Store, images: Images, model: ModalityModel
) -> None:
    """The archive's figures whose modality a user has corrected, which outranks a manifest."""
    rows = {example.picture_hash: row for row, example in enumerate(figures.examples)}
    for record, correction in annotated(store):
        if record.kind != "figure" or not (record.image and correction and correction.modality):
            continue
        label, sha256 = MODALITIES.index(correction.modality), record.image.sha256
        if sha256 in rows:
            figures.examples[rows[sha256]] = replace(figures.examples[rows[sha256]], label=label)
            continue
        try:
            pixels = network_view(open_picture(images.get(sha256)))
        except FileNotFoundError:
            figures.failures.append(
                Failure(place="archive", part=record.id, cause="its image is gone")
            )
            continue
        article = record.article or sha256
        figures.examples.append(Example(record.caption, record.title or "", label, article, sha256))
        figures.pictures += picture_features(model.network, [pixels])


def evaluate(model: ModalityModel, figures: LabelledFigures) -> dict[str, Any]:
    """Leaves out the articles that the model learned from, unless that would leave nothing."""
    seen = training.was_trained_on(model, figures.examples)
    rows = np.flatnonzero(seen if seen.all() else ~seen)
    examples = [figures.examples[row] for row in rows]
    cast = cast_ballots(model.weights, examples, [figures.pictures[row] for row in rows])
    labels = np.array([example.label for example in examples])
    return {
        **report(cast, labels, [model.vote_weights] * len(rows), model.default_vote),
        "held_out": not seen.all(),
        "seen_in_training": int(seen.sum()),
        "out_of_fold_at_training": model.report if seen.all() else {},
    }


def rebuild(
    figures: LabelledFigures,
    captions: Path | None,
    unseen_sources: Sequence[str],
    work: Path,
    *,
    epochs: int,
    on_progress: Callable[[int, int], None],
) -> ModalityModel:
    try:
        from radsift.classifiers.modality.distillation.schedule import train_networks
    except ModuleNotFoundError as error:
        raise RadsiftError(
            f"Rebuilding the network needs {error.name}: install Radsift with its `train` extra."
        ) from error

    def picture(row: int) -> Image.Image:
        return open_picture(read_image_file(figures.files[row]))

    def networks(labels: np.ndarray, folds: np.ndarray) -> tuple[Path, list[Path]]:
        pixels = np.stack([square_pixels(picture(r), TRAINING_SIDE_PX) for r in range(len(labels))])
        return train_networks(pixels, labels, folds, work, epochs=epochs, on_progress=on_progress)

    unlabelled = [
        (name_cell(row, "article") or "", text_cell(row, "caption") or "")
        for row in (rows_of(captions, "caption") if captions else ())
    ]
    return training.rebuild(
        figures.examples,
        lambda row: network_view(picture(row)),
        unlabelled,
        networks,
        unseen_sources,
    )


def _is_labelled(row: Row, sample: str | None) -> bool:
    is_wanted = sample is None or name_cell(row, "reference_sample") == sample
    return is_wanted and name_cell(row, "reference_modality") is not None


def _add(figures: LabelledFigures, manifest: Path, row: Row, model: ModalityModel | None) -> None:
    description, file = describe_row(row), named_file(manifest, row, "image")
    assert file
    written = name_cell(row, "reference_modality")
    try:
        label = MODALITIES.index(_MODALITY.validate_python(written))
        data = read_image_file(file)
        pixels = network_view(open_picture(data))
    except ValidationError:
        raise InputError(f"{written!r} is not one of {', '.join(MODALITIES)}") from None
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    picture_hash = content_hash(data)
    example = Example(
        description.caption,
        description.title or "",
        label,
        description.article or picture_hash,
        picture_hash,
        name_cell(row, "reference_sample") or "",
        name_cell(row, "reference_source") or "",
    )
    figures.examples.append(example)
    figures.files.append(file)
    if model:
        figures.pictures += picture_features(model.network, [pixels])
