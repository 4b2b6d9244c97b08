"""A stream that meets every fault in turn, for a test and for the benchmark."""

import subprocess
from contextlib import ExitStack

from radsift.api import RadsiftError
from tests.clusters import services
from tests.processes import eventually, started

_SECONDS = 600


def stream_through_faults(archive, manifests, server="elasticsearch"):
    """Submit four manifests. A fault strikes as soon as records of each begin to arrive."""
    data, quiet = (
        ("--data", archive.folder),
        {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL},
    )

    def stored():
        try:
            return archive.search(limit=0).total
        except RadsiftError:
            return 0

    with ExitStack() as stack:

        def start(*arguments):
            return stack.enter_context(started(*arguments, *data, **quiet))

        workers = [start("worker"), start("worker")]

        def kill_one_and_add_one():
            workers.pop(0).kill()
            workers.append(start("worker"))

        def kill_all_and_add_two():
            kill_one_and_add_one()
            kill_one_and_add_one()

        faults = [
            kill_one_and_add_one,
            lambda: services("restart", "kafka"),
            lambda: services("restart", server),
            kill_all_and_add_two,
        ]
        for manifest, fault in zip(manifests, faults, strict=True):
            before, producer = stored(), start("submit", manifest)
            eventually(lambda before=before: stored() > before, _SECONDS)
            fault()
            assert producer.wait(_SECONDS) == 0
        eventually(lambda: archive.status().lag == 0, _SECONDS)
    archive.store.generation(archive.status().generation).refresh()
