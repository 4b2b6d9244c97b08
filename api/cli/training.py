"""Commands that train and measure models."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from radsift.api.cli.options import DEFAULT_DATA, AsJson, Data, opened
from radsift.api.cli.output import exit_for, warn
from radsift.classifiers.errors import RadsiftError

DEFAULT_EPOCHS = 56


class What(StrEnum):
    MODALITY = "modality"


Manifest = Annotated[Path, typer.Argument(help="A manifest with reference_* columns.")]


def train(
    what: What,
    manifest: Manifest,
    *,
    rebuild: Annotated[
        bool,
        typer.Option("--rebuild", help="Train everything anew, the network too. Needs PyTorch."),
    ] = False,
    captions: Annotated[
        Path | None, typer.Option(help="With --rebuild: unlabelled captions to learn words from.")
    ] = None,
    unseen_source: Annotated[
        list[str] | None,
        typer.Option(help="With --rebuild: a reference_source to test on as a whole."),
    ] = None,
    epochs: Annotated[int, typer.Option(min=1, help="With --rebuild.")] = DEFAULT_EPOCHS,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Learn from a labelled manifest. The data folder then uses the new model."""
    if not rebuild and (captions or unseen_source or epochs != DEFAULT_EPOCHS):
        raise RadsiftError("--captions, --unseen-source and --epochs go with --rebuild.")
    with opened(data, create=True) as archive:
        warn(f"Reading {manifest}...")
        from radsift.api.cli.reports import modality

        if rebuild:
            failures = modality.rebuild(
                archive, manifest, captions, unseen_source or (), epochs=epochs, as_json=as_json
            )
        else:
            failures = modality.train(archive, manifest, as_json=as_json)
    exit_for(failures)


def evaluate(
    what: What,
    manifest: Manifest,
    *,
    sample: Annotated[
        str | None, typer.Option(help="Only the rows with this reference_sample.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(help="Where to draw the results. By default, in the data folder."),
    ] = None,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Measure a model or a method on a labelled manifest."""
    with opened(data, create=True) as archive:
        warn(f"Reading {manifest}...")
        plot = plot or archive.folder / f"{what}.png"
        from radsift.api.cli.reports import modality

        failures = modality.evaluate(archive, manifest, plot, sample, as_json=as_json)
    exit_for(failures)
