"""Training and measuring the modality ensemble."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from radsift.api.archive import Archive
from radsift.api.cli.output import ProgressLine, counted, print_json, print_table, warn
from radsift.classifiers.modality.evaluation import draw_confusion
from radsift.classifiers.modality.model import ModalityModel, save_model
from radsift.classifiers.modality.training import adapt
from radsift.indexer.models import MODALITY, SHIPPED_NAME
from radsift.indexer.training import modality as labelled
from radsift.search.failures import Failure


def train(archive: Archive, manifest: Path | None, *, as_json: bool) -> list[Failure]:
    base = archive.models.modality(SHIPPED_NAME)
    figures = labelled.read_labelled(manifest, base) if manifest else labelled.LabelledFigures()
    labelled.add_corrected(figures, archive.store, archive.images, base)
    warn(f"Training on {counted(len(figures.examples), 'figure')}...")
    return _install(
        archive, adapt(base, figures.examples, figures.pictures), figures, as_json=as_json
    )


def rebuild(
    archive: Archive,
    manifest: Path,
    captions: Path | None,
    unseen_sources: Sequence[str],
    *,
    epochs: int,
    as_json: bool,
) -> list[Failure]:
    figures = labelled.read_labelled(manifest, None)
    warn(f"Training on {counted(len(figures.examples), 'figure')}...")
    with ProgressLine("steps") as line:
        work = archive.folder / "training"
        model = labelled.rebuild(
            figures, captions, unseen_sources, work, epochs=epochs, on_progress=line.show
        )
    return _install(archive, model, figures, as_json=as_json)


def evaluate(
    archive: Archive, manifest: Path, plot: Path, sample: str | None, *, as_json: bool
) -> list[Failure]:
    model = archive.models.modality()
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
    return figures.failures


def _install(
    archive: Archive, model: ModalityModel, figures: labelled.LabelledFigures, *, as_json: bool
) -> list[Failure]:
    name = archive.models.install(MODALITY, partial(save_model, model))
    if as_json:
        trained = {"model": name, "figures": len(figures.examples)}
        print_json(trained | {"out_of_fold": model.report})
    else:
        _print_out_of_fold(model.report)
        print(f"New figures will use {name}. `radsift reindex` updates the stored ones.")
    return figures.failures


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
