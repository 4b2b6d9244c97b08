"""Running the real `radsift` command."""

import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from typer.testing import CliRunner

from radsift.api.cli import app

RADSIFT = str(Path(sys.executable).with_name("radsift"))


def radsift(*arguments, program=RADSIFT, **options):
    command = [program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def radsift_json(*arguments):
    done = radsift(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def radsift_here(*arguments):
    """In this process, since a new one would take longer to start than to do the work."""
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, (arguments, done.output)
    return json.loads(done.stdout) if "--json" in arguments else done.stdout


@contextmanager
def started(*arguments, program=RADSIFT, **options):
    with subprocess.Popen([program, *map(str, arguments)], text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()


@contextmanager
def serving(*arguments, **options):
    """The address of a server on a free port."""
    with started(*arguments, "--port", 0, stderr=subprocess.PIPE, **options) as process:
        yield address_of(process)


def address_of(process):
    said = ""
    for line in process.stderr:
        said += line
        if address := re.search(r"http://\S+(?=/ )", line):
            return address[0]
    raise AssertionError(f"It did not start: {said}")


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result
