import json
import shutil

import pytest
from typer.testing import CliRunner

from radsift.api import open_archive
from radsift.api.cli import app
from tests.clients import client_for


@pytest.fixture
def site(hospital, tmp_path):
    data = shutil.copytree(hospital.folder, tmp_path / "copy")
    with open_archive(data, audit_folder=tmp_path / "log") as opened:
        (data / "radsift.toml").write_text(f"audit_folder = '{tmp_path / 'log'}'")
        yield opened


def audit(site, *options):
    done = CliRunner().invoke(app, ["audit", "--json", "--data", str(site.folder), *options])
    return done.exit_code, list(map(json.loads, done.stdout.splitlines()))


def test_the_log_says_who_read_changed_and_was_refused_which_records(site):
    lesion = site.record("p100")
    doctor = client_for(site, "annotator", clinical=True, name="doctor")
    doctor.get("/api/search?q=effusion")
    hits = doctor.get("/api/search?q=cyst+-Plantedname").json()["hits"]
    image = doctor.get(f"/api/records/p100/image?sha256={lesion.image.sha256}")
    doctor.patch("/api/records/p100/correction", json={"terms": {"round": False}})
    client_for(site, "reader", name="student").get("/records/" + lesion.id)
    _, lines = audit(site)
    assert [(e["user"], e["action"], e["read"], e["changed"], e["withheld"]) for e in lines] == [
        ("doctor", "GET /api/search", sorted(hit["id"] for hit in hits), [], []),
        ("doctor", "GET /api/records/{record_id}/image", [lesion.id], [], []),
        ("doctor", "PATCH /api/records/{record_id}/correction", [], [lesion.id], []),
        ("student", "GET /records/{record_id}", [], [], [lesion.id]),
    ]
    assert not [word for word in ("Planted", "p100", lesion.patient) if word in json.dumps(lines)]
    assert image.headers["cache-control"] == "no-store"
    assert audit(site, "--user", "Student") == (0, lines[3:])
    assert audit(site, "--record", "p102") == (0, lines[:1])
    assert audit(site, "--since", "2999-01-01") == (0, [])


def test_a_torn_line_is_reported_and_spoils_no_other(site):
    client = client_for(site, "reader", clinical=True)
    client.get("/api/records/p100")
    [file] = site.settings.audit_folder.iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    client.get("/api/collections/Ward round/export?format=zip")
    status, lines = audit(site)
    assert (status, [line["read"] for line in lines]) == (1, [[site.record("p100").id]])


def test_what_cannot_be_logged_is_not_shown(site):
    site.settings.audit_folder.touch()
    client = client_for(site, "reader", clinical=True)
    reply = client.get("/api/records/p100")
    assert (reply.status_code, "audit log" in reply.json()["detail"]) == (503, True)
    assert client.get("/api/records/a").status_code == 200
