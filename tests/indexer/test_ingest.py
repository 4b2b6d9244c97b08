import json
import subprocess
import sys

import httpx

from radsift.api import open_archive
from tests.processes import eventually, radsift_json, serving, started
from tests.samples import by_source_id, numbered_rows, picture, write_manifest


def files_under(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_ingesting_twice_changes_nothing(archive, tmp_path):
    manifest = write_manifest(tmp_path / "in", numbered_rows(3))
    archive.ingest(manifest)
    before = files_under(archive.folder / "images"), list(archive.store.generation(1).scan())
    tally = archive.ingest(manifest)
    assert (tally.added, tally.updated, tally.unchanged) == (0, 0, 3)
    assert (
        files_under(archive.folder / "images"),
        list(archive.store.generation(1).scan()),
    ) == before


def test_a_changed_caption_or_image_updates_and_a_row_left_out_stays(archive, tmp_path):
    rows = numbered_rows(3)
    archive.ingest(write_manifest(tmp_path / "in", rows))
    before = by_source_id(archive)
    manifest = write_manifest(tmp_path / "in", [rows[0] | {"caption": "Renal cyst"}, rows[1]])
    picture(99).save(tmp_path / "in" / "1.jpg")
    assert archive.ingest(manifest).updated == 2
    after = by_source_id(archive)
    assert (archive.search("cyst").total, archive.search("chest").total) == (1, 2)
    assert after["r1"].image != before["r1"].image
    assert after["r2"] == before["r2"]


def test_manifests_with_the_same_name_and_ids_do_not_overwrite_each_other(archive, tmp_path):
    for year in ("2019", "2020"):
        archive.ingest(write_manifest(tmp_path / year / "data", [{"id": 1, "caption": year}]))
    assert sorted(record.caption for record in archive.export()) == ["2019", "2020"]


def test_a_named_source_keeps_its_records_when_it_moves(archive, tmp_path):
    for folder in ("here", "there"):
        tally = archive.ingest(write_manifest(tmp_path / folder, [{"id": 1}]), source="atlas")
    assert tally.unchanged == 1


def test_a_failure_is_listed_until_it_is_mended_and_keeps_the_stored_record(archive, tmp_path):
    manifest = write_manifest(tmp_path / "in", numbered_rows(2))
    archive.ingest(manifest)
    before = by_source_id(archive)
    (tmp_path / "in" / "0.jpg").write_bytes(b"<html>404</html>")
    for _ in range(2):
        assert archive.ingest(manifest).failed == 1
    archive.ingest(write_manifest(tmp_path / "elsewhere", numbered_rows(1)))
    [failure] = archive.failures()
    assert str(failure).startswith(f"{manifest}, line 1: 0.jpg: not an image")
    assert archive.record(before["r0"].id) == before["r0"]
    archive.ingest(write_manifest(tmp_path / "in", numbered_rows(2)))
    assert archive.failures() == []


def test_a_script_without_a_main_guard_can_use_the_pool(archive, tmp_path):
    manifest = write_manifest(tmp_path / "in", numbered_rows(200))
    script = tmp_path / "script.py"
    script.write_text(
        "import sys\nfrom radsift.api import open_archive\n"
        "print(open_archive(sys.argv[1]).ingest(sys.argv[2], processes=2).added)"
    )
    printed = subprocess.check_output([sys.executable, script, archive.folder, manifest], text=True)
    assert printed == "200\n"


def test_ingest_resumes_after_kill_9_while_a_server_answers(archive, tmp_path):
    count = 2500
    manifest = write_manifest(tmp_path / "in", numbered_rows(count))
    data = ("--data", archive.folder)
    with serving("serve", *data) as address:

        def total():
            return httpx.get(f"{address}/api/search?q=chest").raise_for_status().json()["total"]

        with started("ingest", manifest, *data, "--processes", 2) as process:
            eventually(total)
            process.kill()
        stored = total()
        assert 0 < stored < count
        with started("ingest", manifest, *data, "--json", stdout=subprocess.PIPE) as process:
            eventually(lambda: total() == count)
            tally = json.load(process.stdout)
        assert (tally["unchanged"], tally["added"]) == (stored, count - stored)
        assert httpx.get(f"{address}/api/search?like=r0").json()["total"] == count - 1
    radsift_json("ingest", manifest, "--data", tmp_path / "clean")
    with open_archive(tmp_path / "clean") as clean:
        assert list(archive.export()) == list(clean.export())
