"""Timing that the benchmarks share."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import psutil

from tests.processes import started


def timed_command(*arguments: object) -> tuple[float, float]:
    """Seconds from start to exit, and the peak of all its processes' resident megabytes."""
    start, peak = time.perf_counter(), 0
    with started(*arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        parent = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                peak = max(peak, sum(p.memory_info().rss for p in (parent, *parent.children())))
                process.wait(0.25)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e6


def latencies(name: str, action: Callable[[object], object], inputs: list) -> float:
    """The first input only warms up, so no timed one is a repeat. Returns the median, in ms."""
    return side_by_side({name: action}, inputs[:1], inputs[1:])[0]


def side_by_side(actions: dict[str, Callable], warming: list, timed: list) -> list[float]:
    """The actions take turns at each input, so a slow spell of the machine falls on all alike."""
    times = {name: [] for name in actions}
    for value in (*warming, *timed):
        for name, action in actions.items():
            start = time.perf_counter()
            action(value)
            times[name].append(1000 * (time.perf_counter() - start))
    medians = []
    for name, its in times.items():
        medians.append(statistics.median(its := its[len(warming) :]))
        slow = statistics.quantiles(its, n=20, method="inclusive")[-1]
        print(f"{name}: median {medians[-1]:.1f} ms, p95 {slow:.1f} ms", flush=True)
    return medians


@contextmanager
def client_of(address: str) -> Iterator[Callable[..., bytes]]:
    """One kept-alive connection. httpx would add a millisecond to what is measured."""
    connection = HTTPConnection(urlsplit(address).netloc)

    def ask(path: str, body: bytes | None = None, **parameters: object) -> bytes:
        target, headers = (
            f"{path}?{urlencode(parameters, doseq=True)}",
            {"content-type": "application/json"},
        )
        connection.request("POST" if body else "GET", target.rstrip("?"), body, headers)
        response = connection.getresponse()
        answer = response.read()
        assert response.status == 200, answer[:300]
        return answer

    try:
        yield ask
    finally:
        connection.close()
