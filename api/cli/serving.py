"""Commands that run the web server."""

from pathlib import Path
from typing import Annotated, Any

import typer

from radsift.api.cli.ingesting import summary
from radsift.api.cli.options import DEFAULT_DATA, Data, opened
from radsift.api.cli.output import warn

DEFAULT_PORT = 8000

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]
Pem = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, metavar="FILE", help="In PEM, for HTTPS."),
]


def serve(
    *,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token or a provider.")
    ] = "127.0.0.1",
    port: Port = DEFAULT_PORT,
    login: Annotated[bool, typer.Option("--login", help="Ask for one on loopback too.")] = False,
    tls_cert: Pem = None,
    tls_key: Pem = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Serve the page and the HTTP API."""
    from radsift.api.web.server import Listening, serve_archive

    with opened(data, create=True) as archive:
        serve_archive(archive, Listening(port, host, login, tls_cert, tls_key), warn)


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

    from radsift.api.archive import open_archive
    from radsift.api.demo import write_sample
    from radsift.api.web.server import Listening, serve_archive

    # Neither RADSIFT_DATA nor a configured cluster: a real archive must not gain made-up figures.
    embedded: dict[str, Any] = {"search_url": (), "kafka": (), "images_url": None}
    embedded |= {"public_url": None, "oidc_issuer": None, "audit_folder": "audit"}
    with (
        tempfile.TemporaryDirectory(prefix="radsift-demo-") as scratch,
        open_archive(data or Path(scratch, "data"), **embedded) as archive,
    ):
        warn("Preparing the sample...")
        warn(summary(archive.ingest(write_sample(Path(scratch, "sample")), source="demo")))
        serve_archive(archive, Listening(port), warn)
