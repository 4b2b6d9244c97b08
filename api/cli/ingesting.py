"""Commands that bring records in, and show what would not come."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from radsift.api.cli.options import DEFAULT_DATA, AsJson, Data, opened
from radsift.api.cli.output import (
    MOST_FAILURES_SHOWN,
    ProgressLine,
    counted,
    harmless,
    print_result,
    warn,
)

if TYPE_CHECKING:
    from radsift.api.archive import Archive
    from radsift.indexer.commit import Tally
    from radsift.indexer.ingest import Progress
    from radsift.search.failures import Failure


Paths = Annotated[
    list[Path],
    typer.Argument(
        metavar="PATH...",
        help="Manifests, articles, images, DICOM, NIfTI, NRRD, AIM, folders, zip or tar.",
    ),
]
Source = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="A lasting name for a manifest or image folder. Without one it is known by its path.",
    ),
]
Anatomy = Annotated[
    str | None,
    typer.Option(metavar="PART", help="What clinical images show, such as lung. Outranks headers."),
]
Processes = Annotated[int | None, typer.Option(min=1, help="By default, one for each core.")]


def ingest(
    paths: Paths,
    *,
    source: Source = None,
    anatomy: Anatomy = None,
    processes: Processes = None,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Index files, folders, archives and manifests."""
    with opened(data, create=True) as archive, ProgressLine("records") as line:
        tally = archive.ingest(
            *paths,
            source=source,
            anatomy=anatomy,
            processes=processes,
            progress=shown_on(line, archive),
        )
    finish(tally, as_json=as_json)


def finish(tally: "Tally", *, as_json: bool) -> None:
    print_result(vars(tally), summary(tally), as_json=as_json)
    if not tally.handled and (tally.failed or not tally.removed):
        warn("radsift: Nothing was indexed." if tally.failed else "radsift: No image was found.")
        raise typer.Exit(2)
    raise typer.Exit(1 if tally.failed else 0)


def failures(
    *,
    paths: Annotated[
        bool,
        typer.Option("--paths", help="Show where clinical files are. Their paths may hold names."),
    ] = False,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """List what could not be indexed, and why."""
    with opened(data) as archive:
        found = archive.failures()
        found = list(map(_locator(archive), found)) if paths else found
    listed = [failure.model_dump(exclude={"format"}) for failure in found]
    print_result(listed, "\n".join(map(harmless, found)) or "No failures.", as_json=as_json)


def shown_on(line: ProgressLine, archive: "Archive") -> "Progress":
    """A person at a terminal sees a clinical file's path. Anywhere else it would enter a log."""
    located = _locator(archive)

    def show(tally: "Tally", new_failures: "Sequence[Failure]") -> None:
        shown_before = tally.failed - len(new_failures)
        for failure in new_failures[: max(0, MOST_FAILURES_SHOWN - shown_before)]:
            warn(f"failed: {located(failure) if sys.stderr.isatty() else failure}")
        line.show(tally.handled + tally.failed)

    return show


def _locator(archive: "Archive") -> Callable[["Failure"], "Failure"]:
    from radsift.indexer.readers.clinical.places import Places

    places = Places(archive.pseudonyms)
    return lambda failure: failure.model_copy(update={"place": places.located(failure.place)})


def summary(tally: "Tally") -> str:
    counts = {
        "submitted": tally.submitted,
        "added": tally.added,
        "updated": tally.updated,
        "unchanged": tally.unchanged,
        "older than the stored version": tally.outdated,
        "removed": tally.removed,
    }
    parts = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    lines = [f"Records: {parts or 'none'}."]
    if tally.missing_images:
        lines.append(f"Image missing or withheld, searchable by text: {tally.missing_images:,}.")
    if tally.passed_over:
        kinds = ", ".join(
            f"{n:,} {harmless(kind)}" for kind, n in sorted(tally.passed_over.items())
        )
        lines.append(f"Files not read: {kinds}.")
    if tally.failed:
        lines.append(
            f"{counted(tally.failed, 'item')} failed; `radsift failures --paths` lists why."
        )
    return "\n".join(lines)
