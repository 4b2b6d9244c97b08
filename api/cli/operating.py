"""Commands that look after an archive."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from radsift.api.cli.ingesting import Processes
from radsift.api.cli.options import DEFAULT_DATA, AsJson, Data, opened
from radsift.api.cli.output import ProgressLine, counted, exit_for, print_result, warn
from radsift.classifiers.errors import RadsiftError

Patients = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="A patient's hospital id, or pseudonym.")
]


def status(*, data: Data = DEFAULT_DATA, as_json: AsJson = False) -> None:
    """Show counts, lag, failures and model versions."""
    with opened(data) as archive:
        found = archive.status().model_dump()
    lines = (f"{k.replace('_', ' '):<20} {_plain(v)}" for k, v in found.items() if v is not None)
    print_result(found, "\n".join(lines), as_json=as_json)
    raise typer.Exit(1 if found["queue_problem"] else 0)


def reindex(
    *,
    rollback: Annotated[
        bool,
        typer.Option("--rollback", help="Go back one generation, or abandon an unfinished one."),
    ] = False,
    processes: Processes = None,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Update every record to the model in use, with no downtime."""
    from radsift.api.archive import REINDEX_NICENESS

    # This process writes every record, which must not hold up an ingest's workers.
    os.nice(REINDEX_NICENESS)
    with opened(data) as archive, ProgressLine("records") as line:
        done = archive.reindex(
            rollback=rollback, processes=processes, progress=lambda d: line.show(d.seen, d.total)
        )
    if not done:
        print_result({"abandoned": True}, "The unfinished reindex is abandoned.", as_json=as_json)
        return
    counts = {"records": done.seen, "recomputed": done.recomputed, "failed": len(done.failures)}
    text = f"{counted(done.seen, 'record')}, {done.recomputed:,} recomputed"
    text = f"Generation {done.generation} is live: {text}."
    print_result({"generation": done.generation, **counts}, text, as_json=as_json)
    exit_for(list(done.failures.values()))


def migrate(*, data: Data = DEFAULT_DATA, as_json: AsJson = False) -> None:
    """Copy the embedded archive into the cluster that the settings name."""
    with opened(data) as archive, ProgressLine("records") as line:
        count, lost = archive.migrate(line.show)
    text = f"The cluster has all {counted(count, 'record')}. The embedded copy is unchanged."
    _report(text, count, lost, as_json=as_json)


def delete(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Record ids, DOIs or PMCIDs.")
    ] = None,
    *,
    patient: Patients = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="The names are row ids of this source.")
    ] = None,
    later: Annotated[
        bool, typer.Option("--later", help="Remove from searches now, and erase with the next.")
    ] = False,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Erase records, articles or patients. With no name, finish the erasures that wait."""
    with opened(data) as archive:
        count = archive.delete(*names or (), source=source, patients=patient or (), later=later)
        if archive.settings.search_url and (old := archive.folder / "generations").exists():
            warn(f"The embedded copy from before the migration is not erased: {old}")
    if not count and (names or patient):
        raise RadsiftError("No stored record matched.")
    text = "Removed {}; `radsift delete` will erase." if later else "Erased {}."
    print_result({"removed": count}, text.format(counted(count, "record")), as_json=as_json)


def backup(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A new folder.")],
    *,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Copy the archive into a folder, while it stays in use."""
    with opened(data) as archive, ProgressLine("images") as line:
        done = archive.backup(path, line.show)
    _report(
        f"Backed up {counted(done.records, 'record')}.",
        done.records,
        done.failures,
        as_json=as_json,
    )


def restore(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A backup's folder.")],
    *,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Make a new archive from a backup."""
    from radsift.indexer.backups.layout import checked_backup

    # Checked first, so that a bad backup leaves no empty archive behind.
    checked = checked_backup(path)
    with opened(data, create=True) as archive, ProgressLine("records") as line:
        done = archive.restore(checked, line.show)
    _report(
        f"Restored {counted(done.records, 'record')}.", done.records, done.failures, as_json=as_json
    )


def check(*, data: Data = DEFAULT_DATA, as_json: AsJson = False) -> None:
    """Read every record, image and model against its checksum."""
    with opened(data) as archive, ProgressLine("records") as line:
        count, lost = archive.check(line.show)
    _report(f"Checked {counted(count, 'record')}.", count, lost, as_json=as_json)


def correct(
    record_id: Annotated[str, typer.Argument(metavar="ID")],
    *,
    modality: Annotated[str | None, typer.Option(help="A figure's right one.")] = None,
    term: Annotated[list[str] | None, typer.Option(help="One that is present.")] = None,
    no_term: Annotated[list[str] | None, typer.Option(help="One that is absent.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Withdraw every correction of it.")] = False,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Overrule a record's modality or terms. The correction survives every reindex."""
    terms = dict.fromkeys(term or (), True) | dict.fromkeys(no_term or (), False)
    if undo == bool(modality or terms):
        raise RadsiftError("Give --modality, --term or --no-term; or else --undo.")
    with opened(data) as archive:
        record = archive.correct(record_id, modality=modality, terms=terms)
    labels = {record.modality: record.modality_origin} | record.term_origins
    text = f"{record.id} is {', '.join(f'{name} ({origin})' for name, origin in labels.items())}."
    print_result(record.model_dump(mode="json"), text, as_json=as_json)


def _report(text: str, records: int, lost: Sequence[object], *, as_json: bool) -> None:
    print_result({"records": records, "failed": len(lost)}, text, as_json=as_json)
    exit_for(lost)


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_plain(part)}" for name, part in value.items()) or "-"
    return f"{value:,}" if isinstance(value, int) else str(value)
