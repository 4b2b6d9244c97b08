"""Commands that train and measure models."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from radsift.api.cli.options import DEFAULT_DATA, AsJson, Data, opened
from radsift.api.cli.output import ProgressLine, counted, exit_for, print_json, print_table, warn
from radsift.classifiers.errors import RadsiftError

DEFAULT_EPOCHS = 56


class What(StrEnum):
    MODALITY = "modality"


Manifest = Annotated[Path, typer.Argument(help="Figures with a reference_modality column.")]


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
    """Learn from labelled figures. The data folder then uses the new model."""
    from radsift.classifiers.modality.training import adapt
    from radsift.indexer import labelled
    from radsift.indexer.models import SHIPPED_NAME

    if not rebuild and (captions or unseen_source or epochs != DEFAULT_EPOCHS):
        raise RadsiftError("--captions, --unseen-source and --epochs go with --rebuild.")
    with opened(data, create=True) as archive:
        base = None if rebuild else archive.models.load(SHIPPED_NAME)
        warn(f"Reading {manifest}...")
        figures = labelled.read_labelled(manifest, base)
        warn(f"Training on {counted(len(figures.examples), 'figure')}...")
        if base:
            model = adapt(base, figures.examples, figures.pictures)
        else:
            with ProgressLine("steps") as line:
                work, unseen = archive.folder / "training", unseen_source or ()
                model = labelled.rebuild(
                    figures, captions, unseen, work, epochs=epochs, on_progress=line.show
                )
        name = archive.models.install(model)
    if as_json:
        trained = {"model": name, "figures": len(figures.examples)}
        print_json(trained | {"out_of_fold": model.report})
    else:
        _print_out_of_fold(model.report)
        print(f"New figures will use {name}. `radsift reindex` updates the stored ones.")
    exit_for(figures.failures)


def evaluate(
    what: What,
    manifest: Manifest,
    *,
    sample: Annotated[
        str | None, typer.Option(help="Only the rows with this reference_sample.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(help="Where to draw the confusion matrix. By default, in the data folder."),
    ] = None,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Measure the data folder's model on labelled figures."""
    from radsift.classifiers.modality.evaluation import draw_confusion
    from radsift.indexer import labelled

    with opened(data, create=True) as archive:
        model, plot = archive.models.load(), plot or archive.folder / "modality-confusion.png"
    warn(f"Reading {manifest}...")
    figures = labelled.read_labelled(manifest, model, sample)
    report = labelled.evaluate(model, figures)
    rows = "unseen" if report["held_out"] else "training"
    title = f"{report['default'].capitalize()}, {report['figures']:,} {rows} figures"
    draw_confusion(report["confusion"][report["default"]], title, plot)
    if as_json:
        print_json(report | {"plot": str(plot)})
    else:
        if not report["held_out"]:
            heading = "Fit to the training data, NOT accuracy: the model learned from all these"
        else:
            heading = (
                f"Unseen figures ({report['seen_in_training']:,} it learned from are left out)"
            )
        _print_report(heading, report)
        _print_out_of_fold(report["out_of_fold_at_training"])
        print(f"The confusion matrix is drawn in {plot}")
    exit_for(figures.failures)


def _print_out_of_fold(reports: dict[str, Any]) -> None:
    for name, report in reports.items():
        _print_report(f"Out of fold, by article, when the model was trained: {name}", report)


def _print_report(heading: str, report: dict[str, Any]) -> None:
    print(f"== {heading} ==\n")
    print(f"Table 2. Each classifier on {counted(report['figures'], 'figure')} (95% intervals)\n")
    header = ("Type", "Name", "Correct", "Classified", "Precision", "Recall", "F score", "Macro F")
    print_table([header, *map(_classifier_row, report["classifiers"])], text_columns=2)
    print(f"\nTable 3. The {report['default']} (rows) against the reference standard (columns)\n")
    names, counts = report["modalities"], report["confusion"][report["default"]]
    totals = [*(sum(column) for column in zip(*counts, strict=True)), report["figures"]]
    rows = [(name, *(n or "-" for n in r), sum(r)) for name, r in zip(names, counts, strict=True)]
    print_table([("", *names, "total"), *rows, ("total", *totals)])
    print(
        f"\nUnsure of {report['unsure']:,}, among them {report['wrong_and_unsure']:,} "
        f"of the {report['wrong']:,} wrong.\n"
    )


def _classifier_row(row: dict[str, Any]) -> tuple[object, ...]:
    shares = (
        "{value:.3f} ({low:.3f}-{high:.3f})".format(**row[k]) for k in ("precision", "recall", "f")
    )
    return (
        row["type"],
        row["name"],
        row["correct"],
        row["classified"],
        *shares,
        f"{row['macro_f']:.3f}",
    )
