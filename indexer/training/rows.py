"""A labelled manifest's rows."""

from collections.abc import Iterator
from pathlib import Path

from radsift.classifiers.errors import InputError, RadsiftError
from radsift.indexer.readers.tables import Row, read_rows


def rows_of(table: Path, required: str = "image") -> Iterator[Row]:
    """A table that cannot be read ends the command, where an ingest would go on to the next."""
    try:
        yield from read_rows(table, required)
    except (InputError, OSError) as error:
        raise RadsiftError(f"{table}: {getattr(error, 'strerror', None) or error}.") from error
