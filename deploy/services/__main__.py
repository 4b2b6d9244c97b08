"""Installs and runs real servers on loopback, for development and tests. Not for production.

    python3 deploy/services start|stop|restart [kafka|elasticsearch|opensearch|s3]...

They are kept in RADSIFT_TEST_SERVICES: by default ~/.cache/radsift-services, or for root
/var/lib/radsift-services, where they run as `nobody` because the search servers refuse root.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from servers import HOME, SERVERS, Server, account, hand_over

_START_SECONDS = 300
_STOP_SECONDS = 40


def process_of(name: str) -> int | None:
    """Process ids are reused, so the process must also be one of ours."""
    with suppress(FileNotFoundError):
        pid = (HOME / name / "pid").read_text()
        shown = subprocess.run(["ps", "-wwo", "args=", "-p", pid], capture_output=True, text=True)
        if str(HOME) in shown.stdout:
            return int(pid)
    return None


def launch(name: str, server: Server) -> None:
    folder = HOME / name
    if server.is_up():
        sys.exit(f"Something else is listening on port {server.port}, which {name} needs.")
    folder.mkdir(parents=True, exist_ok=True)
    command, environment = server.prepare(folder)
    hand_over(folder)
    with (folder / "log").open("a") as log:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={"PATH": os.defpath, "HOME": str(folder), **environment},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            **account(),
        )
    (folder / "pid").write_text(str(process.pid))


def start(names: list[str]) -> None:
    for name in names:
        if not process_of(name):
            launch(name, SERVERS[name])
    deadline = time.monotonic() + _START_SECONDS
    for name in names:
        while not SERVERS[name].is_up():
            if time.monotonic() > deadline or not process_of(name):
                sys.exit(f"{name} did not start; see {HOME / name / 'log'}")
            time.sleep(0.3)
        print(f"{name} is on 127.0.0.1:{SERVERS[name].port}")


def stop(names: list[str]) -> None:
    for name in names:
        deadline, sent = time.monotonic() + _STOP_SECONDS, None
        while pid := process_of(name):
            wanted = signal.SIGTERM if time.monotonic() < deadline else signal.SIGKILL
            if wanted != sent:
                with suppress(ProcessLookupError):
                    os.killpg(pid, sent := wanted)
            time.sleep(0.2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["start", "stop", "restart"])
    parser.add_argument("names", nargs="*", metavar="SERVER")
    arguments = parser.parse_args()
    names = arguments.names or list(SERVERS)
    if unknown := set(names) - set(SERVERS):
        parser.error(f"{unknown.pop()} is not one of {', '.join(SERVERS)}")
    if arguments.action != "start":
        stop(names)
    if arguments.action != "stop":
        start(names)


main()
