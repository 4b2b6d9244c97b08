"""A stream that meets every fault in turn, for a test and for the benchmark."""

import subprocess
from contextlib import ExitStack

from radsift.api import RadsiftError
from radsift.indexer.items import default_source
from radsift.search.generations import live
from radsift.search.store import Criteria
from tests.clusters import services
from tests.processes import eventually, started

_SECONDS = 600


def stream_through_faults(archive, manifests, server="elasticsearch"):
    """Submit four manifests. A fault strikes as soon as records of each begin to arrive."""
    data, quiet = (
        ("--data", archive.folder),
        {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL},
    )

    def has_begun(manifest):
        """By its own records: a producer refuses to start while the broker is away."""
        own = Criteria(filters={"source": [default_source(str(manifest.resolve()))]})
        try:
            return live(archive.store).match(own, 0, 0).total > 0
        except RadsiftError:
            return False

    def is_drained():
        try:
            return archive.status().lag == 0
        except RadsiftError:
            return False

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
            producer = start("submit", manifest)
            eventually(lambda m=manifest, p=producer: p.poll() or has_begun(m), _SECONDS)
            fault()
            assert producer.wait(_SECONDS) == 0
        eventually(is_drained, _SECONDS)
    archive.store.generation(archive.status().generation).refresh()
