"""Commands that train and measure models."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from radsift.api.cli.options import DEFAULT_DATA, AsJson, Data, opened
from radsift.api.cli.output import exit_for
from radsift.classifiers.errors import RadsiftError
from radsift.classifiers.pathology import DEFAULT_METHOD, Method

DEFAULT_EPOCHS = 56
DEFAULT_FOLDS = 5


class What(StrEnum):
    MODALITY = "modality"
    TERMS = "terms"
    SIMILARITY = "similarity"
    PATHOLOGY = "pathology"


Manifest = Annotated[
    Path | None,
    typer.Argument(help="With reference_* columns. Without one, the archive's own annotations."),
]
Pairs = Annotated[Path | None, typer.Option(help="For similarity: rows of a, b and grade (1-3).")]
VocabularyFile = Annotated[
    Path | None, typer.Option("--vocabulary", help="For terms: your own vocabulary's TOML file.")
]


def train(
    what: What,
    manifest: Manifest = None,
    *,
    pairs: Pairs = None,
    vocabulary: VocabularyFile = None,
    rebuild: Annotated[
        bool,
        typer.Option("--rebuild", help="For modality: train the network too. Needs PyTorch."),
    ] = False,
    captions: Annotated[
        Path | None, typer.Option(help="With --rebuild: unlabelled captions to learn words from.")
    ] = None,
    unseen_source: Annotated[
        list[str] | None,
        typer.Option(help="With --rebuild: a reference_source to test on as a whole."),
    ] = None,
    epochs: Annotated[int, typer.Option(min=1, help="With --rebuild.")] = DEFAULT_EPOCHS,
    method: Annotated[Method, typer.Option(help="For pathology.")] = DEFAULT_METHOD,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Learn from a manifest and from the archive's annotations, and use the new model."""
    if not rebuild and (captions or unseen_source or epochs != DEFAULT_EPOCHS):
        raise RadsiftError("--captions, --unseen-source and --epochs go with --rebuild.")
    is_chosen = method != DEFAULT_METHOD
    _require_fitting(what, rebuild=rebuild, pairs=pairs, vocabulary=vocabulary, method=is_chosen)
    with opened(data, create=manifest is not None) as archive:
        if what is What.MODALITY:
            from radsift.api.cli.reports import modality

            if rebuild:
                failures = modality.rebuild(
                    archive,
                    _named(manifest),
                    captions,
                    unseen_source or (),
                    epochs=epochs,
                    as_json=as_json,
                )
            else:
                failures = modality.train(archive, manifest, as_json=as_json)
        elif what is What.PATHOLOGY:
            from radsift.api.cli.reports import pathology

            failures = pathology.train(archive, _named(manifest), method, as_json=as_json)
        else:
            from radsift.api.cli.reports import cohorts, similarity, terms

            learning = cohorts.Learning(
                manifest, uses_archive=True, vocabulary=vocabulary, pairs=pairs
            )
            learn = terms.train if what is What.TERMS else similarity.train
            failures = learn(archive, learning, as_json=as_json)
    exit_for(failures)


def evaluate(
    what: What,
    manifest: Manifest = None,
    *,
    pairs: Pairs = None,
    vocabulary: VocabularyFile = None,
    folds: Annotated[
        int, typer.Option(min=2, help="For all but modality: folds of patients.")
    ] = DEFAULT_FOLDS,
    leave_one_out: Annotated[
        bool, typer.Option("--leave-one-out", help="One fold for each patient, as in the papers.")
    ] = False,
    sample: Annotated[
        str | None, typer.Option(help="Only the rows with this reference_sample.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Where to draw the results. By default, in the data folder.")
    ] = None,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Measure the modality model in use, or compare the methods for the others."""
    is_folded = folds != DEFAULT_FOLDS
    _require_fitting(
        what, pairs=pairs, vocabulary=vocabulary, folds=is_folded, leave_one_out=leave_one_out
    )
    if plot and not (
        plot.parent.is_dir() and plot.suffix.lower() in (".png", ".svg", ".pdf", ".jpg")
    ):
        raise RadsiftError("--plot needs a .png, .svg, .pdf or .jpg file in a folder that exists.")
    with opened(data, create=manifest is not None) as archive:
        plot = plot or archive.folder / f"{what}.png"
        count = None if leave_one_out else folds
        if what is What.MODALITY:
            from radsift.api.cli.reports import modality

            failures = modality.evaluate(archive, _named(manifest), plot, sample, as_json=as_json)
        elif what is What.PATHOLOGY:
            from radsift.api.cli.reports import pathology

            failures = pathology.evaluate(_named(manifest), count, plot, sample, as_json=as_json)
        else:
            from radsift.api.cli.reports import cohorts, similarity, terms

            learning = cohorts.Learning(manifest, not manifest, sample, vocabulary, pairs)
            measure = terms.evaluate if what is What.TERMS else similarity.evaluate
            failures = measure(archive, learning, count, plot, as_json=as_json)
    exit_for(failures)


_MEANT_FOR = {
    "rebuild": [What.MODALITY],
    "pairs": [What.SIMILARITY],
    "vocabulary": [What.TERMS],
    "method": [What.PATHOLOGY],
    "folds": [What.TERMS, What.SIMILARITY, What.PATHOLOGY],
    "leave_one_out": [What.TERMS, What.SIMILARITY, What.PATHOLOGY],
}


def _require_fitting(what: What, **options: object) -> None:
    for name, value in options.items():
        if value and what not in _MEANT_FOR[name]:
            raise RadsiftError(
                f"--{name.replace('_', '-')} is for {' and '.join(_MEANT_FOR[name])}."
            )


def _named(manifest: Path | None) -> Path:
    if not manifest:
        raise RadsiftError("Name a manifest.")
    return manifest
