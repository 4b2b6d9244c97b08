"""What training terms and training similarity share: the lesions, one anatomy at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from radsift.api.archive import Archive
from radsift.api.cli.output import ProgressLine
from radsift.classifiers.errors import RadsiftError, UnavailableError
from radsift.classifiers.terms.training import Cohort
from radsift.indexer.training.lesions import Annotations
from radsift.search.failures import Failure


@dataclass(frozen=True)
class Learning:
    manifest: Path | None
    uses_archive: bool  # Whether the archive's own annotations count too.
    sample: str | None = None
    vocabulary: Path | None = None
    pairs: Path | None = None


def read_annotations(archive: Archive, learning: Learning) -> Annotations:
    annotations = Annotations()
    if learning.manifest:
        annotations.read_manifest(
            learning.manifest, learning.sample, needs_terms=not learning.pairs
        )
    if learning.uses_archive:
        annotations.read_archive(archive.store, archive.images)
    return annotations


def for_each_cohort(
    archive: Archive,
    learning: Learning,
    work: Callable[[Cohort], dict[str, Any]],
    annotations: Annotations | None = None,
) -> tuple[list[dict[str, Any]], list[Failure]]:
    """An anatomy with too little to learn from is a failure, and the others go on."""
    annotations = annotations or read_annotations(archive, learning)
    reports, refusals = [], []
    with ProgressLine("lesions") as line:
        for cohort in annotations.cohorts(archive.models.toolkit(), learning.vocabulary, line.show):
            try:
                reports.append(work(cohort))
            except UnavailableError:
                raise
            except RadsiftError as error:
                refusals.append(Failure(place=cohort.name, cause=str(error)))
    if not reports:
        raise RadsiftError(" ".join(refusal.cause for refusal in refusals))
    return reports, [*annotations.failures, *refusals]


def plot_file(plot: Path, cohort: Cohort, drawn: list[Path]) -> Path:
    """`plot` for the first anatomy, and a name beside it for each of the others."""
    drawn.append(plot.with_stem(f"{plot.stem}-{cohort.name.replace(' ', '-')}") if drawn else plot)
    return drawn[-1]
