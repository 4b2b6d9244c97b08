"""`radsift collection`: saving figures for a lecture, and exporting them."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from radsift.api.cli.options import DEFAULT_DATA, AsJson, Data, opened
from radsift.api.cli.output import (
    counted,
    exit_for,
    harmless,
    print_json,
    print_result,
    print_table,
)

if TYPE_CHECKING:
    from radsift.search.collections import Collection

app = typer.Typer(help="Save records into named collections, and export them for a lecture.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The collection.")]
Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Records' ids or source ids.")]

_CAPTION_CHARACTERS = 70


@app.command("list")
def list_all(*, data: Data = DEFAULT_DATA, as_json: AsJson = False) -> None:
    """List the collections."""
    with opened(data) as archive:
        found = archive.collections.all()
    if as_json:
        print_json([collection.model_dump() for collection in found])
    elif found:
        print_table((c.name, counted(len(c.records), "record")) for c in found)
    else:
        print("There are no collections; make one with `radsift collection add NAME ID...`.")


@app.command()
def show(name: Name, *, data: Data = DEFAULT_DATA, as_json: AsJson = False) -> None:
    """List a collection's records, with their flags."""
    from radsift.api.lectures.credits import flags

    with opened(data) as archive:
        collection = archive.collections.get(name)
        records = archive.collections.records(collection)
    _print(collection, as_json=as_json)
    for number, (id_, record) in enumerate({}.items() if as_json else records.items(), 1):
        caption = record.caption[:_CAPTION_CHARACTERS] if record else "(deleted from the archive)"
        print(f"{number:>3}  {id_}  {harmless(caption)}")
        for flag in flags(record) if record else ():
            print(f"     {flag}")


@app.command()
def add(name: Name, ids: Ids, *, data: Data = DEFAULT_DATA, as_json: AsJson = False) -> None:
    """Save records at the end of a collection, making it if need be."""
    with opened(data) as archive:
        _print(archive.collections.add(name, *ids), as_json=as_json)


@app.command()
def remove(name: Name, ids: Ids, *, data: Data = DEFAULT_DATA, as_json: AsJson = False) -> None:
    """Take records out of a collection."""
    with opened(data) as archive:
        _print(archive.collections.remove(name, *ids), as_json=as_json)


@app.command()
def move(
    name: Name,
    record_id: Annotated[str, typer.Argument(metavar="ID")],
    position: Annotated[int, typer.Argument(help="The first is 1.")],
    *,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Give a record another place in its collection."""
    with opened(data) as archive:
        _print(archive.collections.move(name, record_id, position), as_json=as_json)


@app.command()
def rename(
    name: Name, new_name: str, *, data: Data = DEFAULT_DATA, as_json: AsJson = False
) -> None:
    """Give a collection a name that no other has."""
    with opened(data) as archive:
        _print(archive.collections.rename(name, new_name), as_json=as_json)


@app.command()
def delete(name: Name, *, data: Data = DEFAULT_DATA, as_json: AsJson = False) -> None:
    """Delete a collection. Its records stay in the archive."""
    with opened(data) as archive:
        gone = archive.collections.delete(name)
    print_result(gone.model_dump(), f"Deleted the collection {gone.name}.", as_json=as_json)


@app.command()
def export(
    name: Name,
    path: Annotated[Path, typer.Argument(metavar="FILE", help="Ends in .pptx or .zip.")],
    *,
    unflagged_only: Annotated[
        bool,
        typer.Option(
            "--unflagged-only", help="Leave out what is retracted, not reusable or clinical."
        ),
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE.")] = False,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Write PowerPoint slides or a zip, with captions, citations and licences."""
    with opened(data) as archive:
        done = archive.export_collection(
            name, path, unflagged_only=unflagged_only, overwrite=overwrite
        )
    text = f"Wrote {counted(len(done.written), 'record')} to {path}"
    if done.flagged or done.left_out:
        fate = "flagged" if done.flagged else "left out"
        text += f"; {len(done.flagged or done.left_out)} {fate} (see `radsift collection show`)"
    print_result(asdict(done), f"{text}.", as_json=as_json)
    exit_for([f"{id_}: the record, or its image file, is gone" for id_ in done.lost])


def _print(collection: "Collection", *, as_json: bool) -> None:
    text = f"{collection.name}: {counted(len(collection.records), 'record')}"
    print_result(collection.model_dump(), text, as_json=as_json)
