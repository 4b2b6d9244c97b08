"""Commands that use Kafka."""

from typing import Annotated

import typer

from radsift.api.cli.ingesting import Anatomy, Source, finish, shown_on, summary
from radsift.api.cli.operating import Patients
from radsift.api.cli.options import DEFAULT_DATA, AsJson, Data, opened
from radsift.api.cli.output import ProgressLine, counted, print_result, warn
from radsift.classifiers.errors import RadsiftError


def submit(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH...", help="As for ingest.")
    ] = None,
    *,
    source: Source = None,
    anatomy: Anatomy = None,
    delete: Annotated[
        bool, typer.Option("--delete", help="Send deletes. The arguments are as for delete.")
    ] = False,
    patient: Patients = None,
    data: Data = DEFAULT_DATA,
    as_json: AsJson = False,
) -> None:
    """Send files, folders, archives and manifests to the workers."""
    if not (paths or patient) or (patient and not delete):
        raise RadsiftError("Name something to send; --patient goes with --delete.")
    with opened(data, create=True) as archive, ProgressLine("records") as line:
        if delete:
            sent = archive.submit_deletes(*paths or (), source=source, patients=patient or ())
            print_result({"submitted": sent}, f"Sent {counted(sent, 'delete')}.", as_json=as_json)
            return
        tally = archive.submit(
            *paths or (),
            source=source,
            anatomy=anatomy,
            progress=shown_on(line, archive),
            on_wait=lambda error: warn(f"{error} Trying again."),
        )
    finish(tally, as_json=as_json)


def worker(
    *,
    until_idle: Annotated[
        bool, typer.Option("--until-idle", help="Stop once no message is waiting.")
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Serve /healthz, /readyz and /metrics on this port."),
    ] = None,
    host: Annotated[str, typer.Option(help="The address for --port.")] = "127.0.0.1",
    data: Data = DEFAULT_DATA,
) -> None:
    """Index what is submitted. Run one for each core."""
    import logging
    import signal

    from radsift.api.web.probes import serve_probes

    logging.basicConfig(format="%(asctime)s %(message)s")
    # They log a traceback for every attempt. The worker reports an outage itself, with its cause.
    for client in ("elastic_transport", "kafka", "urllib3"):
        logging.getLogger(client).setLevel(logging.CRITICAL)
    with opened(data, create=True) as archive:
        consumer = archive.worker()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: consumer.stopping.set())
        if port is not None:
            warn(f"Probes are at {serve_probes(host, port, lambda: consumer.is_ready)}/ ")
        warn(f"Reading {archive.broker().ingest_topic}.")
        consumer.run(until_idle=until_idle)
    warn(summary(consumer.tally))


def replay(*, data: Data = DEFAULT_DATA, as_json: AsJson = False) -> None:
    """Send the dead letters to the workers again."""
    with opened(data, create=True) as archive:
        count = archive.replay()
    print_result({"replayed": count}, f"Replayed {counted(count, 'message')}.", as_json=as_json)
