"""Commands that look after an archive."""

from typing import Annotated

import typer

from radsift.api.cli.ingesting import Processes
from radsift.api.cli.options import DEFAULT_DATA, AsJson, Data, opened
from radsift.api.cli.output import ProgressLine, counted, exit_for, print_result
from radsift.classifiers.errors import RadsiftError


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
    print_result({"records": count, "failed": len(lost)}, text, as_json=as_json)
    exit_for(lost)


def delete(
    names: Annotated[
        list[str], typer.Argument(metavar="NAME...", help="Record ids, DOIs or PMCIDs.")
    ],
    *,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="The names are row ids of this source.")
    ] = None,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Remove records, or whole articles, from searches and exports."""
    with opened(data) as archive:
        count = archive.delete(*names, source=source)
    if not count:
        raise RadsiftError("No stored record matched.")
    print_result({"removed": count}, f"Removed {counted(count, 'record')}.", as_json=as_json)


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


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_plain(part)}" for name, part in value.items()) or "-"
    return f"{value:,}" if isinstance(value, int) else str(value)
