"""The `radsift` command. Commands import what they need when run, which keeps `--help` quick."""

import gc
import io
import sys

import typer

from radsift.api.cli import (
    access,
    collecting,
    ingesting,
    lesions,
    operating,
    searching,
    serving,
    streaming,
    training,
    wording,
)
from radsift.api.cli.output import warn
from radsift.classifiers.errors import RadsiftError

app = typer.Typer(
    help="Search radiology images by words, by facets and by example.\n\n"
    "Exit status: 0 done; 1 some items failed and the rest are stored; 2 nothing could be done.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    serving.demo,
    ingesting.ingest,
    serving.serve,
    searching.search,
    wording.suggest,
    lesions.describe,
    searching.export,
    lesions.annotations,
    operating.status,
    ingesting.failures,
    access.audit,
    operating.correct,
    operating.delete,
    operating.reindex,
    operating.backup,
    operating.restore,
    operating.check,
    streaming.submit,
    streaming.worker,
    streaming.replay,
    operating.migrate,
    training.train,
    training.evaluate,
):
    app.command()(command)
app.add_typer(collecting.app, name="collection", no_args_is_help=True)
app.add_typer(access.app, name="token", no_args_is_help=True)
app.add_typer(wording.app, name="vocabulary", no_args_is_help=True)


def main() -> None:
    # Batches are many small objects with no cycles, which the collector would keep scanning.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except RadsiftError as error:
        warn(f"radsift: {error}")
        sys.exit(2)
    except OSError as error:
        warn(f"radsift: {error.filename or 'The system says'}: {error.strerror or error}.")
        sys.exit(2)
