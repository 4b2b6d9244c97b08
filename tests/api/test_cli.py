import json
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.processes import radsift, radsift_json, serving
from tests.samples import CAPTIONS, numbered_rows, write_manifest

ROOT = Path(__file__).parents[2]


def test_the_command_line_http_and_python_give_the_same_answer(library):
    by_python = library.search("pleural effusion", modality=["ct", "xray"], year=2020)
    filters = ("--modality", "CT", "--modality", "x-ray", "--year", 2020)
    by_command = radsift_json("search", "pleural", "effusion", *filters, "--data", library.folder)
    with serving("serve", "--data", library.folder) as address:
        assert address.startswith("http://127.0.0.1:")
        url = f"{address}/api/search?q=pleural+effusion&modality=ct&modality=xray&year=2020&term="
        assert httpx.get(url).json() == by_command == by_python.model_dump(mode="json")
    assert [hit["source_id"] for hit in by_command["hits"]] == ["b", "c"]


def test_search_by_an_image_file_finds_that_image_first(library):
    image = library.folder.parent / "2.jpg"
    found = radsift_json("search", "--like", image, "--data", library.folder)
    assert (found["hits"][0]["source_id"], found["total"]) == ("c", 5)


def test_search_prints_hits_and_facets_for_people(library):
    printed = radsift("search", "drained", "--data", library.folder).stdout
    assert re.search(
        r"1 result.*image missing\n  Drained pleural effusion.*ct \(1\)", printed, re.S
    )


def test_export_prints_every_record(library, monkeypatch):
    monkeypatch.setenv("RADSIFT_DATA", str(library.folder))
    records = [json.loads(line) for line in radsift("export").stdout.splitlines()]
    assert sorted(r["caption"] for r in records) == sorted(row["caption"] for row in CAPTIONS)


def test_the_exit_status_tells_done_from_partly_done_from_nothing(tmp_path):
    data = ("--data", tmp_path / "data")
    manifest, bad = write_manifest(tmp_path / "in", numbered_rows(1)), tmp_path / "bad\x1b[2J.png"
    bad.write_text("no")
    (tmp_path / "empty").mkdir()
    runs = [
        [manifest],
        [manifest, bad],
        [manifest, "absent"],
        [bad],
        ["absent"],
        [tmp_path / "empty"],
    ]
    assert [radsift("ingest", *paths, *data).returncode for paths in runs] == [0, 1, 1, 2, 2, 2]
    listed = radsift("failures", *data).stdout
    assert "bad [2J.png: not an image" in listed
    assert len(radsift_json("failures", *data)) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--modality", "sonar"], "modality 'sonar'"),
        (["--age", "60-40"], "lower number first"),
        (["--like", "nothing"], "No record has the id 'nothing'"),
        (["--like", "f"], "image to compare"),
        (["--like", __file__], "not an image"),
        (["--offset", "10000"], "first 10,000 hits"),
        (["--data", "nowhere"], "holds no archive"),
    ],
)
def test_an_error_is_one_sentence(library, arguments, message):
    done = radsift("search", "--data", library.folder, *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_help_and_search_by_words_load_no_numerical_library(library):
    script = (
        "import sys, radsift.api.cli; assert 'pydantic' not in sys.modules\n"
        "radsift.api.open_archive(sys.argv[1]).search('cyst'); print('numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, library.folder]) == b"False\n"
