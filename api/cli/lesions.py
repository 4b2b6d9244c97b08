"""Commands for lesions."""

from pathlib import Path
from typing import Annotated

import typer

from radsift.api.cli.options import DEFAULT_DATA, AsJson, Data, opened
from radsift.api.cli.output import (
    counted,
    exit_for,
    harmless,
    print_json,
    print_result,
    print_table,
    warn,
)
from radsift.classifiers.errors import InputError, RadsiftError


def describe(
    image: Annotated[Path, typer.Argument(help="A DICOM file or a picture.")],
    mask: Annotated[Path, typer.Argument(help="A picture of the same size: the lesion on black.")],
    *,
    modality: Annotated[str | None, typer.Option(help="If the image does not say.")] = None,
    anatomy: Annotated[str | None, typer.Option(help="If the image does not say.")] = None,
    spacing_mm: Annotated[float | None, typer.Option(help="The size of a pixel.")] = None,
    rescale_intercept: Annotated[
        float | None, typer.Option(help="Add it to a pixel for HU.")
    ] = None,
    limit: Annotated[int, typer.Option(min=0, max=1000, help="How many similar lesions.")] = 10,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Give an outlined lesion's terms, and the stored lesions most like it. It is not stored."""
    from radsift.search.query import Query

    drawing = {
        "image": _contents(image),
        "mask": _contents(mask),
        "modality": modality,
        "anatomy": anatomy,
        "spacing_mm": None if spacing_mm is None else (spacing_mm, spacing_mm),
        "rescale_intercept": rescale_intercept,
    }
    with opened(data) as archive:
        reading = archive.lesions.describe(drawing, Query(limit=limit))
    if reading.outdated:
        warn(f"Left out until `radsift reindex` is run: {counted(reading.outdated, 'lesion')}.")
    if as_json:
        print_json(reading.model_dump(mode="json"))
        return
    lesion, hits = reading.lesion, reading.similar.hits
    if lesion.unpredicted:
        print(f"Nothing is predicted. {harmless(lesion.unpredicted)}")
    shares = dict.fromkeys(lesion.terms, "") | {
        t: f"{p:.2f}" for t, p in lesion.term_scores.items()
    }
    if rows := [(t, lesion.term_origins.get(t, "absent"), share) for t, share in shares.items()]:
        print_table([("Term", "", "Probability"), *rows], text_columns=2)
    print(f"\nThe most alike of {counted(reading.similar.total, 'lesion')}:")
    print_table([(h.id, ", ".join(h.terms), h.diagnosis or "", f"{h.score:.2f}") for h in hits], 3)


def annotations(
    folder: Annotated[Path, typer.Argument(help="Where to write the files.")],
    *,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Export each lesion whose terms were given or confirmed, as AIM with a DICOM image."""
    from radsift.search.images import write_whole

    count, failures = 0, []
    with opened(data) as archive:
        for record in archive.lesions.annotated():
            try:
                files = archive.lesions.aim(record.id)
            except RadsiftError as error:
                failures.append(f"{record.id}: {error}")
                continue
            write_whole({folder / name: contents for name, contents in files.items()})
            count += 1
    if not (count or failures):
        raise RadsiftError("No lesion has terms that were given or confirmed.")
    print_result(
        {"lesions": count}, f"Wrote {counted(count, 'lesion')} to {folder}.", as_json=as_json
    )
    exit_for(failures)


def _contents(file: Path) -> bytes:
    from radsift.indexer.pictures import read_image_file

    try:
        return read_image_file(file)
    except InputError as error:
        raise RadsiftError(f"{file}: {error}.") from None
