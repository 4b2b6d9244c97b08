"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from radsift.api.archive import Archive

DEFAULT_DATA = Path("radsift-data")

Data = Annotated[
    Path, typer.Option("--data", envvar="RADSIFT_DATA", metavar="DIR", help="The data folder.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def opened(data: Path, *, create: bool = False) -> "Archive":
    from radsift.api.archive import open_archive

    return open_archive(data, create=create)
