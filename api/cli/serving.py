"""Commands that run the web server."""

from pathlib import Path
from typing import Annotated

import typer

from radsift.api.cli.ingesting import summary
from radsift.api.cli.options import DEFAULT_DATA, Data, opened
from radsift.api.cli.output import warn

DEFAULT_PORT = 8000

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]


def serve(*, port: Port = DEFAULT_PORT, data: Data = DEFAULT_DATA) -> None:
    """Serve the page and the HTTP API, on loopback."""
    from radsift.api.web.server import serve_archive

    with opened(data, create=True) as archive:
        serve_archive(archive, port, warn)


def demo(
    *,
    port: Port = DEFAULT_PORT,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the sample here. By default it is thrown away."),
    ] = None,
) -> None:
    """Index a small sample, and serve it."""
    import tempfile

    from radsift.api.demo import write_sample

    # Not RADSIFT_DATA: that is a real archive, which must not gain made-up figures.
    with tempfile.TemporaryDirectory(prefix="radsift-demo-") as scratch:
        data = data or Path(scratch, "data")
        with opened(data, create=True) as archive:
            warn("Preparing the sample...")
            tally = archive.ingest(write_sample(Path(scratch, "sample")), source="demo")
        warn(summary(tally))
        serve(port=port, data=data)
