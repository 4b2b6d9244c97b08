from concurrent.futures import ThreadPoolExecutor

import pytest

from radsift.api import RadsiftError, open_archive
from radsift.search.collections import MAX_RECORDS, Collections
from tests.samples import numbered_rows, write_manifest


def fill(archive, folder, count):
    archive.ingest(write_manifest(folder, numbered_rows(count)), source="rows", processes=1)
    return [archive.record(f"r{n}").id for n in range(count)]


@pytest.fixture
def ids(archive, tmp_path):
    return fill(archive, tmp_path, 3)


def test_two_writers_lose_nothing_and_a_reindex_changes_nothing(deployed, tmp_path):
    ids = fill(deployed, tmp_path, 8)
    with open_archive(deployed.folder) as other, ThreadPoolExecutor(4) as threads:
        writers = [deployed.collections, other.collections] * 4
        list(threads.map(lambda writer, id_: writer.add("Chest / Thorax", id_), writers, ids))
        other.collections.add("Gone", ids[0])
        other.collections.delete("gone")
    [saved] = deployed.collections.all()
    assert sorted(saved.records) == sorted(ids)
    deployed.reindex(processes=1)
    assert deployed.collections.all() == [saved]


def test_records_keep_their_order_and_stand_once(archive, ids):
    collections = archive.collections
    assert collections.add("Chest", "r2", ids[0], ids[2]).records == (ids[2], ids[0])
    assert collections.add(" CHEST ", "r1", "r0").records == (ids[2], ids[0], ids[1])
    assert collections.move("chest", "r1", 1).records == (ids[1], ids[2], ids[0])
    assert collections.move("chest", "r1", 99).records == (ids[2], ids[0], ids[1])
    left = collections.remove("chest", "r0")
    assert (left.name, left.records) == ("Chest", (ids[2], ids[1]))
    assert collections.get(left.id) == left


def test_a_deleted_record_keeps_its_place_until_it_is_erased(archive, ids, tmp_path):
    saved = archive.collections.add("Chest", *ids)
    archive.delete(ids[1], later=True)
    assert [bool(r) for r in archive.collections.records(saved).values()] == [True, False, True]
    fill(archive, tmp_path, 3)
    assert all(archive.collections.records(saved).values())


def test_a_rename_keeps_what_is_saved_while_it_runs(archive, ids):
    archive.collections.add("Old", ids[0])

    class Interrupted(Collections):
        def _swap(self, id_, change):
            replaced = super()._swap(id_, change)
            if not replaced:
                archive.collections.add("Old", ids[1])
            return replaced

    renamed = Interrupted(archive.store).rename("old", "New")
    assert (archive.collections.all(), renamed.records) == ([renamed], (ids[0], ids[1]))
    assert archive.collections.rename("new", "NEW").name == "NEW"


def test_a_refused_change_changes_nothing(archive, ids):
    collections = archive.collections
    before = [collections.add("A", ids[0]), collections.add("B")]
    for cause, change in {
        "No record has the id 'nine'": lambda: collections.add("C", ids[1], "nine"),
        "1 to 100 characters": lambda: collections.add(" ", ids[1]),
        "control characters": lambda: collections.add("\x1b[31m", ids[1]),
        "at most 500": lambda: collections.add("A", *map(str, range(MAX_RECORDS + 1))),
        "already called 'B'": lambda: collections.rename("A", "b"),
        "not in 'A'": lambda: collections.remove("A", ids[0], ids[1]),
        "first position is 1": lambda: collections.move("A", ids[0], 0),
        "No collection is called 'C'": lambda: collections.delete("C"),
    }.items():
        with pytest.raises(RadsiftError, match=cause):
            change()
    assert collections.all() == before
