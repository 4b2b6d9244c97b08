import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx

from tests.processes import serving

ROOT = Path(__file__).parents[2]


def test_a_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    unbuilt = shutil.ignore_patterns(".*", "build", "*.egg-info", "radsift-data")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=unbuilt)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, source], check=True)
    shutil.rmtree(source)
    home = tmp_path / "venv"
    venv.create(home)
    [wheel] = tmp_path.glob("*.whl")
    subprocess.run([*pip, "--python", home, "install", "--no-deps", wheel], check=True)
    # This shares our dependencies but not our editable install, whose .pth file is not read.
    [packages] = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    with serving("demo", program=home / "bin" / "radsift", cwd=tmp_path) as address:
        found = httpx.get(f"{address}/api/search?limit=100").json()
        assert {"ct", "mri", "ultrasound", "photo", "graphic"} <= set(found["facets"]["modality"])
        for hit in found["hits"]:
            assert hit["caption"].startswith("Generated") == hit["journal"].startswith("Generated")
        for path in ("/", "/static/radsift.css", f"/records/{found['hits'][0]['id']}"):
            assert httpx.get(address + path).status_code == 200
