import shutil

import pytest

from radsift.api import open_archive
from radsift.search.generations import live
from radsift.search.query import Query
from tests.entries import entry, like, unit_vector
from tests.samples import source_ids


def truncate_segments(index):
    for file in [*index.glob("*.term"), *index.glob("*.idx")]:
        file.write_bytes(b"junk")


@pytest.mark.parametrize(
    "damage",
    [
        shutil.rmtree,
        truncate_segments,
        lambda index: (index / "meta.json").write_text("{"),
        lambda index: (index / "position").write_text(""),
        lambda index: (index / "position").write_text("999"),
        lambda index: (index / "position").write_text("0"),
    ],
)
def test_a_lost_or_damaged_text_index_is_rebuilt(tmp_path, damage):
    with open_archive(tmp_path) as archive:
        live(archive.store).write([entry(n, caption="cyst") for n in range(3)])
        assert archive.search("cyst").total == 3
    damage(next(tmp_path.glob("generations/1/text-*")))
    with open_archive(tmp_path) as archive:
        assert archive.search("cyst").total == 3


def test_a_reader_sees_another_processes_write_even_if_it_died_before_indexing(archive):
    assert archive.search("cyst").total == 0
    with open_archive(archive.folder) as other:
        live(other.store).write([entry("a", caption="cyst")])
    assert archive.search("cyst").total == 1


def test_vectors_stay_right_after_replaced_rows_are_compacted(archive):
    for version in range(1, 5):
        entries = [entry(n, version, vector=unit_vector(n * version)) for n in range(600)]
        live(archive.store).write(entries)
        example = like(77 * version)
        assert source_ids(archive.engine.search(Query(limit=1), example)) == ["77"]
