"""Commands about the words of a query: suggestions, and loaded vocabularies."""

from pathlib import Path
from typing import Annotated

import typer

from radsift.api.cli.options import DEFAULT_DATA, AsJson, Data, opened
from radsift.api.cli.output import counted, harmless, print_json, print_result, print_table

app = typer.Typer(help="Add RadLex, MeSH or another vocabulary to the built-in lexicon.")


def suggest(
    words: Annotated[list[str], typer.Argument(help="A query whose last word is unfinished.")],
    *,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Complete a query's last word from the captions."""
    with opened(data) as archive:
        found = archive.suggest(" ".join(words))
    if as_json:
        print_json([suggestion.model_dump() for suggestion in found])
    else:
        print_table((suggestion.q, f"{suggestion.count:,}") for suggestion in found)


@app.command()
def load(
    path: Annotated[Path, typer.Argument(help="OBO, OWL, MeSH XML or ASCII, or a table.")],
    *,
    name: Annotated[str | None, typer.Option(help="By default, the file's name.")] = None,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Load a vocabulary, in place of any with its name."""
    with opened(data, create=True) as archive:
        loaded = archive.vocabularies.load(path, name)
    text = f"Searches now use {harmless(loaded.name)}, with {counted(loaded.concepts, 'concept')}."
    print_result(loaded.model_dump(), text, as_json=as_json)


@app.command("list")
def list_loaded(*, data: Data = DEFAULT_DATA, as_json: AsJson = False) -> None:
    """Name the loaded vocabularies."""
    with opened(data) as archive:
        loaded = archive.vocabularies.list()
    if as_json:
        print_json([vocabulary.model_dump() for vocabulary in loaded])
    elif loaded:
        print_table((v.name, counted(v.concepts, "concept")) for v in loaded)
    else:
        print("None is loaded; searches use the built-in lexicon alone.")


@app.command()
def remove(name: str, *, data: Data = DEFAULT_DATA, as_json: AsJson = False) -> None:
    """Stop using a vocabulary."""
    with opened(data) as archive:
        archive.vocabularies.remove(name)
    print_result({"removed": name}, f"Removed {harmless(name)}.", as_json=as_json)
