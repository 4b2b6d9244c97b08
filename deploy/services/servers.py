"""Where each server comes from, and how it is set up."""

import json
import os
import pwd
import shutil
import socket
import subprocess
import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

KAFKA = "4.1.1"
ELASTICSEARCH = "9.1.5"
CONDA_PACKAGES = ("opensearch=3.5.0", "openjdk=21", "maven=3.9", "seaweedfs=4.18")

_IS_ROOT = os.geteuid() == 0
_DEFAULT_HOME = Path("/var/lib" if _IS_ROOT else Path.home() / ".cache", "radsift-services")
HOME = Path(os.environ.get("RADSIFT_TEST_SERVICES", _DEFAULT_HOME)).resolve()

_PROGRAMS = HOME / "programs"
_JAVA_HOME = _PROGRAMS / "lib" / "jvm"
_JAVA_OPTIONS = "-Xms768m -Xmx768m"
_SEARCH_SETTINGS = {
    "discovery.type": "single-node",
    "network.host": "127.0.0.1",
    "cluster.routing.allocation.disk.threshold_enabled": False,
}

Launch = tuple[list[str], dict[str, str]]  # A command, and its environment.


@dataclass(frozen=True)
class Server:
    port: int
    prepare: Callable[[Path], Launch]
    ready_path: str | None = None

    def is_up(self) -> bool:
        try:
            if not self.ready_path:
                socket.create_connection(("127.0.0.1", self.port), 2).close()
                return True
            connection = HTTPConnection("127.0.0.1", self.port, timeout=5)
            connection.request("GET", self.ready_path)
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False


def account() -> dict[str, Any]:
    if not _IS_ROOT:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def hand_over(folder: Path) -> None:
    if owner := account():
        _run("chown", "-R", f"{owner['user']}:{owner['group']}", folder)


def _run(*command: object, **options: Any) -> None:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")


def _programs() -> Path:
    """Java, Maven, OpenSearch and SeaweedFS, from conda-forge."""
    listed, wanted = _PROGRAMS / "packages", " ".join(CONDA_PACKAGES)
    if not listed.exists() or listed.read_text() != wanted:
        installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if not installer:
            sys.exit("Install micromamba, mamba or conda: the servers come from conda-forge.")
        print(f"Installing {wanted}...", flush=True)
        shutil.rmtree(_PROGRAMS, ignore_errors=True)
        channel = ("--override-channels", "-c", "conda-forge")
        _run(installer, "create", "-y", "-p", _PROGRAMS, *channel, *CONDA_PACKAGES)
        listed.write_text(wanted)
    return _PROGRAMS


def _java(program: str = "java") -> str:
    _programs()
    return str(_JAVA_HOME / "bin" / program)


def _maven(folder: Path, *arguments: str) -> None:
    """Prefers the machine's own Maven, which knows its mirrors and certificates."""
    print(f"Fetching {folder.name}...", flush=True)
    if maven := shutil.which("mvn"):
        _run(maven, "-B", *arguments, cwd=folder)
    else:
        environment = os.environ | {"JAVA_HOME": str(_JAVA_HOME)}
        _run(_programs() / "bin" / "mvn", "-B", *arguments, cwd=folder, env=environment)


def _kafka(folder: Path) -> Launch:
    """Port 9092 is plain. Port 9094 wants TLS, and `radsift` as both user and password."""
    java, settings = [_java(), "-cp", f"{folder}/jars/*"], folder / "server.properties"
    if not (folder / "data" / "meta.properties").exists():
        shutil.copy(Path(__file__).with_name("kafka.pom.xml"), folder / "pom.xml")
        _maven(folder, f"-Dkafka={KAFKA}", "dependency:copy-dependencies", "-DoutputDirectory=jars")
        (folder / "key.p12").unlink(missing_ok=True)
        key = (_java("keytool"), "-keystore", folder / "key.p12", "-storepass", "radsift")
        name = ("-dname", "CN=localhost", "-ext", "san=ip:127.0.0.1", "-ext", "bc=ca:true")
        _run(*key, "-genkeypair", "-keyalg", "RSA", "-validity", 3650, *name)
        _run(*key, "-exportcert", "-rfc", "-file", folder / "certificate.pem")
        shutil.copy(Path(__file__).with_name("kafka.properties"), settings)
        storage = ("kafka.tools.StorageTool", "format", "--standalone", "-t", uuid.uuid4().hex[:22])
        _run(*java, *storage, "-c", settings, cwd=folder)
    return [*java, *_JAVA_OPTIONS.split(), "kafka.Kafka", str(settings)], {}


def _elasticsearch(folder: Path) -> Launch:
    """Anyone may do anything, but a password or API key that is sent must be right."""
    home = folder / f"elasticsearch-{ELASTICSEARCH}"
    environment = {"ES_JAVA_HOME": str(Path(_java()).parents[1]), "ES_JAVA_OPTS": _JAVA_OPTIONS}
    if not (home / "installed").exists():
        artifact = (
            f"org.elasticsearch.distribution.integ-test-zip:elasticsearch:{ELASTICSEARCH}:zip"
        )
        _maven(folder, "dependency:copy", f"-Dartifact={artifact}", "-DoutputDirectory=.")
        shutil.unpack_archive(folder / f"elasticsearch-{ELASTICSEARCH}.zip", folder)
        for script in (home / "bin").iterdir():
            script.chmod(0o755)
        settings = _SEARCH_SETTINGS | {
            "http.port": 9200,
            "transport.port": 9300,
            "xpack.security.enabled": True,
            "xpack.security.authc.anonymous.roles": "superuser",
        }
        (home / "config" / "elasticsearch.yml").write_text(_yaml(settings))
        user = ("useradd", "radsift", "-p", "radsift", "-r", "superuser")
        (home / "config" / "users").write_text("")
        _run(home / "bin" / "elasticsearch-users", *user, env=os.environ | environment)
        (home / "installed").touch()
    return [str(home / "bin" / "elasticsearch")], environment


def _opensearch(folder: Path) -> Launch:
    home = folder / "home"
    if not (home / "installed").exists():
        packaged = next(_programs().glob("*/opensearch*/config")).parent
        shutil.copytree(
            packaged, home, ignore=shutil.ignore_patterns("plugins"), dirs_exist_ok=True
        )
        for name in ("plugins", "logs"):
            (home / name).mkdir(exist_ok=True)
        settings = _SEARCH_SETTINGS | {"http.port": 9201, "transport.port": 9301}
        (home / "config" / "opensearch.yml").write_text(_yaml(settings))
        (home / "installed").touch()
    environment = {"OPENSEARCH_JAVA_HOME": str(_JAVA_HOME), "OPENSEARCH_JAVA_OPTS": _JAVA_OPTIONS}
    return [str(home / "bin" / "opensearch")], environment


def _s3(folder: Path) -> Launch:
    """SeaweedFS, with `radsift` as both access key and secret."""
    options = (
        "server -s3 -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3.port=8333 -s3.port.iceberg=0 "
        "-master.port=9333 -volume.port=9334 -filer.port=9335 -volume.max=1000 "
        "-master.volumeSizeLimitMB=256 -volume.preStopSeconds=0 -volume.minFreeSpace=0"
    )
    keys = {"AWS_ACCESS_KEY_ID": "radsift", "AWS_SECRET_ACCESS_KEY": "radsift"}
    return [str(_programs() / "bin" / "weed"), *options.split(), f"-dir={folder}"], keys


def _yaml(settings: dict[str, Any]) -> str:
    return "".join(f"{name}: {json.dumps(value)}\n" for name, value in settings.items())


_HEALTH = "/_cluster/health?wait_for_status=yellow&timeout=1s"
SERVERS = {
    "kafka": Server(9092, _kafka),
    "elasticsearch": Server(9200, _elasticsearch, _HEALTH),
    "opensearch": Server(9201, _opensearch, _HEALTH),
    "s3": Server(8333, _s3, "/status"),
}
