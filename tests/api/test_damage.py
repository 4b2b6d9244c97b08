import fcntl
import random
import resource
import shutil
import sqlite3
from contextlib import closing, contextmanager, suppress
from functools import partial

import pytest

from radsift.api import RadsiftError, open_archive
from radsift.classifiers.modality.model import save_model
from radsift.indexer.models import MODALITY, SHIPPED_NAME
from tests.keeping import everything, flip
from tests.samples import CAPTIONS, numbered_rows, write_manifest


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A closed archive in its second generation."""
    folder = tmp_path_factory.mktemp("damage")
    with open_archive(folder / "data") as archive:
        archive.ingest(write_manifest(folder, CAPTIONS), source="s")
        archive.correct("a", modality="pet")
        archive.reindex()
    return folder


@pytest.fixture
def data(site, tmp_path):
    return shutil.copytree(site / "data", tmp_path / "copy")


def answers(data):
    with open_archive(data) as archive:
        searches = archive.search("pleural effusion"), archive.search(like="a"), archive.search()
        return list(archive.export()), [results.model_dump() for results in searches]


def test_a_flipped_bit_in_any_file_of_the_text_index_changes_no_answer(site, data):
    right, chance = answers(data), random.Random(0)
    for pattern in ("*.idx", "*.term", "*.fast", "*.fieldnorm", "*.pos", "meta.json", "position"):
        file = next(data.glob(f"generations/2/text-*/{pattern}"))
        flip(file, chance.randrange(file.stat().st_size // 2))
        assert answers(data) == right
        assert pattern in ("meta.json", "position") or not file.exists()


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("generations/2/entries.sqlite", lambda data: data.replace(b"bilateral", b"bilaterak")),
        ("generations/2/entries.sqlite", lambda data: data[: len(data) // 2]),
        ("generations/2/entries.sqlite", lambda _: b""),
        ("generations/2/entries.sqlite", None),
        ("archive.sqlite", lambda data: data.replace(b'"live":2', b'"live":1')),
        ("archive.sqlite", lambda data: data.replace(b"generations", b"generationr")),
        ("archive.sqlite", lambda data: data.replace(b"corrections", b"correctionr")),
        ("archive.sqlite", lambda data: data[:100]),
        ("archive.sqlite", lambda _: b""),
        ("archive.sqlite", None),
    ],
)
def test_a_damaged_database_is_named_and_never_taken_for_an_empty_one(data, name, damage):
    file = data / name
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    with pytest.raises(RadsiftError, match=f"{name} is damaged"):
        answers(data)


def test_a_damaged_image_is_never_served_and_an_ingest_mends_it(site, data):
    with open_archive(data) as archive:
        record = archive.record("a")
        right = archive.rendition(record, 50)
        flip(next(data.glob("renditions/*/*/*")))
        assert archive.rendition(record, 50) == right
        flip(next(data.glob(f"images/*/{record.image.sha256}")))
        with pytest.raises(FileNotFoundError):
            archive.images.get(record.image.sha256)
        assert [failure.part for failure in archive.check()[1]] == [record.id]
        archive.ingest(site / "figures.jsonl", source="s")
        assert archive.check() == (6, [])


def test_a_damaged_copy_of_a_model_is_fetched_again(data):
    with open_archive(data) as archive:
        archive.models.install(MODALITY, partial(save_model, archive.models.modality(SHIPPED_NAME)))
        file = archive.models.toolkit().folders[MODALITY] / "weights.npz"
    right = file.read_bytes()
    flip(file)
    with open_archive(data) as archive:
        archive.models.toolkit()
    assert file.read_bytes() == right


def test_only_the_partial_files_of_dead_writers_are_cleared(data, tmp_path):
    dead, living = (data / "images" / "staging" / f"{name}.partial" for name in "ab")
    for file in dead, living:
        file.write_text("half")
    with open_archive(data) as archive, living.open("a") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        archive.ingest(write_manifest(tmp_path, numbered_rows(7)))
    assert list(data.rglob("*.partial")) == [living]


@contextmanager
def files_limited_to(size_bytes):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("size_bytes", [500, 40_000])
def test_a_full_disk_is_an_error_that_loses_nothing(data, tmp_path, size_bytes):
    manifest = write_manifest(tmp_path, numbered_rows(20))
    with open_archive(data) as archive:
        before = everything(archive)
        for action in archive.ingest, lambda _: archive.backup(tmp_path / "backup"):
            with pytest.raises(RadsiftError, match="cannot be used"), files_limited_to(size_bytes):
                action(manifest)
        with suppress(RadsiftError), files_limited_to(size_bytes):
            archive.reindex()
        assert (everything(archive), list(tmp_path.rglob("*.partial"))) == (before, [])
        assert (archive.ingest(manifest).added, archive.search("chest ct case").total) == (20, 20)


@pytest.mark.parametrize("name", ["archive.sqlite", "generations/2/entries.sqlite"])
def test_an_unknown_format_is_refused_with_no_file_made_or_changed(data, name):
    def listing():
        return {path: path.stat().st_mtime_ns for path in (data, *data.rglob("*"))}

    shutil.rmtree(data / "images")
    with closing(sqlite3.connect(data / name)) as database:
        database.execute("PRAGMA user_version = 99")
    before = listing()
    with pytest.raises(RadsiftError, match="format 99"):
        open_archive(data)
    assert listing() == before
