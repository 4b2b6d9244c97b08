"""Commands that read records."""

import shutil
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from radsift.api.cli.options import DEFAULT_DATA, AsJson, Data, opened
from radsift.api.cli.output import counted, harmless

if TYPE_CHECKING:
    from radsift.search.query import Hit, Results, Understood

_FACET_VALUES_SHOWN = 8

Values = Annotated[list[str] | None, typer.Option(help="Repeat it for any of several.")]


def search(
    words: Annotated[
        list[str] | None, typer.Argument(help='Words, "exact phrases", and -words to leave out.')
    ] = None,
    *,
    modality: Values = None,
    term: Values = None,
    anatomy: Values = None,
    pathology: Values = None,
    journal: Values = None,
    year: Values = None,
    licence: Values = None,
    sex: Values = None,
    kind: Values = None,
    age: Annotated[str | None, typer.Option(metavar="A-B", help="In years.")] = None,
    image_missing: Annotated[
        bool | None, typer.Option("--image-missing/--has-image", help="By default, both.")
    ] = None,
    reusable: Annotated[
        bool | None, typer.Option("--reusable/--not-reusable", help="By its licence.")
    ] = None,
    retracted: Annotated[
        bool | None, typer.Option("--retracted/--not-retracted", help="By default, both.")
    ] = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="The words as typed, no synonyms.")
    ] = False,
    negated: Annotated[
        str, typer.Option(metavar="exclude|include|only", help='Mentions such as "no effusion".')
    ] = "exclude",
    like: Annotated[
        str | None, typer.Option(metavar="ID_OR_IMAGE", help="Rank by likeness to this.")
    ] = None,
    more: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="With a lesion: more like this one too.")
    ] = None,
    less: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="With a lesion: less like this one.")
    ] = None,
    panel: Annotated[
        str | None, typer.Option(metavar="LABEL", help="With --like ID: only this panel of it.")
    ] = None,
    fold: Annotated[bool, typer.Option(help="Show near-duplicate pictures as one hit.")] = True,
    limit: Annotated[int, typer.Option(help="How many hits to print.")] = 10,
    offset: Annotated[int, typer.Option(help="How many hits to skip.")] = 0,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Search by words, by facets and by example."""
    facets = {
        "modality": modality, "term": term, "journal": journal, "year": year, "licence": licence,
        "sex": sex, "kind": kind, "anatomy": anatomy, "pathology": pathology, "more": more,
        "less": less,
    }  # fmt: skip
    with opened(data) as archive:
        results = archive.search(
            " ".join(words or ()),
            like=like,
            panel=panel,
            fold=fold,
            age=age,
            image_missing=image_missing,
            reusable=reusable,
            retracted=retracted,
            exact=exact,
            negated=negated,
            limit=limit,
            offset=offset,
            **{name: values for name, values in facets.items() if values},
        )
    if as_json:
        _print_utf8(results.model_dump_json())
    else:
        _print_results(results, offset)


def export(*, data: Data = DEFAULT_DATA, as_json: AsJson = True) -> None:
    """Print every record, as JSON Lines."""
    with opened(data) as archive:
        for record in archive.export():
            _print_utf8(record.model_dump_json())


def _print_utf8(line: str) -> None:
    """JSON is UTF-8 whatever the terminal's encoding is."""
    sys.stdout.buffer.write(line.encode() + b"\n")


def _print_results(results: "Results", offset: int) -> None:
    from radsift.search.query import FLAGS

    shown = f", showing {offset + 1}-{offset + len(results.hits)}" if results.hits else ""
    print(f"{counted(results.total, 'result')}{shown}")
    if results.did_you_mean:
        print(f"Did you mean: {harmless(results.did_you_mean)}")
    for part in results.understood:
        print(harmless(_understood(part)))
    for hit in results.hits:
        typer.echo(f"\n{_heading(hit)}\n  {_excerpt(hit)}")
    print()
    for name, counts in results.facets.items():
        if counts and name not in ("kind", *FLAGS):
            values = [f"{harmless(value)} ({count:,})" for value, count in counts.items()]
            more = ", ..." if len(values) > _FACET_VALUES_SHOWN else ""
            print(f"{name}: {', '.join(values[:_FACET_VALUES_SHOWN])}{more}")


def _understood(part: "Understood") -> str:
    from radsift.api.excerpts import widening

    words = (
        "without " if part.excluded else "said to be absent: " if part.negated else ""
    ) + part.words
    rest = f"can mean {', '.join(part.senses)}" if part.senses else widening(part)
    return f"{words} ({rest})" if rest else words


def _heading(hit: "Hit") -> str:
    parts = (
        hit.id,
        hit.modality and "+".join(hit.modalities) + ("?" if hit.modality_unsure else ""),
        hit.journal or hit.article,
        hit.year,
        hit.label,
        ", ".join(
            f"panel {hit.panels[n].label} ({hit.panels[n].modality})" for n in hit.matched_panels
        ),
        hit.copies and f"+{counted(len(hit.copies), 'near-duplicate')}",
        hit.retracted and "RETRACTED",
        hit.image_missing and "image missing",
    )
    return harmless("  ".join(str(part) for part in parts if part))


def _excerpt(hit: "Hit") -> str:
    from radsift.api.excerpts import excerpt

    width = 2 * shutil.get_terminal_size().columns - 10
    return "".join(
        typer.style(harmless(text), bold=True) if is_match else harmless(text)
        for text, is_match in excerpt(hit, width)
    )
