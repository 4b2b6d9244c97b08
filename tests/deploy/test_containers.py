"""What can be checked of the container files without a Docker engine."""

import re
import tomllib
from pathlib import Path

import yaml

from radsift.search.settings import read_settings
from tests.processes import radsift

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "deploy" / "compose.yaml").read_text())["services"]


def test_compose_gives_radsift_settings_and_commands_that_it_accepts(tmp_path, monkeypatch):
    for name in ("worker", "server"):
        for variable, value in SERVICES[name]["environment"].items():
            monkeypatch.setenv(variable, value or "")
        settings = read_settings(tmp_path, {})
        assert f"images:{settings.images_url}" in SERVICES[name]["volumes"]
        assert SERVICES["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"].endswith(
            settings.kafka
        )
        assert radsift(*SERVICES[name]["command"], "--help").returncode == 0


def test_compose_publishes_the_server_alone_and_only_on_loopback():
    ports = [port for service in SERVICES.values() for port in service.get("ports", ())]
    assert ports == SERVICES["server"]["ports"] == ["127.0.0.1:8000:8000"]


def test_the_image_is_built_from_every_source_folder():
    lines = re.findall(r"^COPY (.*) \S+$", (ROOT / "deploy" / "Dockerfile").read_text(), re.M)
    copied = set(" ".join(lines).split())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert set(project["tool"]["setuptools"]["package-dir"].values()) < copied
    assert all((ROOT / name).exists() for name in copied)
