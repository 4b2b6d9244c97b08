"""Spreads the pipeline's batches over a process for each core, and keeps their order."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Generic, TypeVar

import loky

from radsift.classifiers.errors import RadsiftError
from radsift.indexer.items import Item
from radsift.indexer.models import Toolkit
from radsift.indexer.pipeline import Processed, process
from radsift.search.images import Images
from radsift.search.store import Entry

BATCH_ITEMS = 48

# Starting processes takes longer than a few batches do.
_BATCHES_BEFORE_POOL = 2
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}

Tag = TypeVar("Tag")


@dataclass(frozen=True)
class Job(Generic[Tag]):
    tag: Tag  # The caller's own, which stays in this process.
    toolkit: Toolkit
    items: Sequence[Item]
    known: Mapping[str, Entry]


@dataclass(frozen=True)
class Pool:
    images: Images
    processes: int | None = None  # By default, one for each core that this process may use.
    niceness: int = 0

    def run(self, jobs: Iterable[Job[Tag]]) -> Iterator[tuple[Tag, Processed]]:
        """Reads only a few jobs ahead, so memory does not grow with their number."""
        processes = self.processes or loky.cpu_count()
        ahead = list(islice(jobs := iter(jobs), _BATCHES_BEFORE_POOL + 1))
        if processes == 1 or len(ahead) <= _BATCHES_BEFORE_POOL:
            for job in chain(ahead, jobs):
                yield job.tag, _process(job, self.images)
            return
        # Unlike multiprocessing, loky does not run the user's script again in each process.
        executor = loky.ProcessPoolExecutor(
            processes,
            initializer=_follow_parent,
            initargs=(os.getpid(), self.niceness),
            env=_ONE_THREAD,
        )
        running: deque[tuple[Tag, Future[Processed]]] = deque()
        try:
            for job in chain(ahead, jobs):
                future = executor.submit(
                    _process, Job(None, job.toolkit, job.items, job.known), self.images
                )
                running.append((job.tag, future))
                while running and (len(running) > 4 * processes or running[0][1].done()):
                    yield _finished(running)
            while running:
                yield _finished(running)
        except loky.BrokenProcessPool as error:
            raise RadsiftError(
                "A worker process died, perhaps for lack of memory. Run it again to resume."
            ) from error
        finally:
            executor.shutdown(kill_workers=bool(running))


def _process(job: Job[Any], images: Images) -> Processed:
    return process(job.items, job.known, job.toolkit, images)


def _finished(running: deque[tuple[Tag, Future[Processed]]]) -> tuple[Tag, Processed]:
    result = running[0][1].result()
    return running.popleft()[0], result


def _follow_parent(parent: int, niceness: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even by kill -9."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    os.nice(niceness)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
