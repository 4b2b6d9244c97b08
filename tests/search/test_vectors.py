"""The vector index against exact search, with cells, filters and snapshots."""

import numpy as np
import pytest

from radsift.search.generations import live
from radsift.search.store import Criteria
from radsift.search.vectors import cells, index, space
from radsift.search.vectors.index import VectorIndex
from tests.entries import entry, id_of, tombstone

COUNT = 3_000
RNG = np.random.default_rng(0)
CLUSTERS = RNG.integers(20, size=COUNT)
POINTS = RNG.normal(size=(20, 16))[CLUSTERS] + RNG.normal(0, 0.4, (COUNT, 16))
VECTORS = (POINTS / np.linalg.norm(POINTS, axis=1, keepdims=True)).astype("<f2")


@pytest.fixture
def generation(archive, monkeypatch):
    """Thresholds are scaled down, so that a few thousand rows behave as a million do."""
    for module, name, value in (
        (space, "_EXACT_BELOW_ROWS", 1_000),
        (space, "_COMPACT_AFTER_ROWS", 10),
        (cells, "_EXACT_UP_TO", 100),
        (cells, "_ROWS_SCORED", 300),
        (cells, "_SHARE_OF_PASSING", 0.6),
        (index, "SNAPSHOT_AFTER_CHANGES", 1_000),
    ):
        monkeypatch.setattr(module, name, value)
    live(archive.store).write(
        [
            entry(n, vector=VECTORS[n], year=2000 + int(CLUSTERS[n]), age=n % 100)
            for n in range(COUNT)
        ]
    )
    return live(archive.store)


def loaded(generation):
    (vectors := VectorIndex(generation)).catch_up()
    return vectors


def nearest(vectors, row, criteria=None):
    found = vectors.nearest("e1", VECTORS[row].astype("f4"), 10, criteria or Criteria())
    return [id_ for id_, _ in found]


def test_recall_holds_under_any_filter_even_one_that_leaves_nothing_near(generation):
    vectors, rows = loaded(generation), np.arange(COUNT)
    for criteria, passing in (
        (Criteria(), rows),
        (
            Criteria(filters={"year": ["2001", "2002", "2003", "2004"]}),
            rows[np.isin(CLUSTERS, [1, 2, 3, 4])],
        ),
        (Criteria(age=(0, 25)), rows[rows % 100 < 25]),
        (Criteria(age=(7, 8), without_ids=[id_of(7)]), rows[rows % 100 == 7][1:]),
    ):
        assert vectors.count("e1", criteria) == len(passing)
        shares = []
        for row in range(40):
            best = passing[np.argsort(-VECTORS[passing].astype("f4") @ VECTORS[row])[:10]]
            shares.append(len({*nearest(vectors, row, criteria)} & {*map(id_of, best)}) / 10)
        assert np.mean(shares) >= 0.95


def test_filters_stay_right_when_dead_rows_are_dropped(generation):
    vectors = loaded(generation)
    generation.write([tombstone(n, 2) for n in range(0, COUNT, 2)])
    generation.write([entry(1, 2, vector=VECTORS[0], year=1999)])
    vectors.catch_up()
    assert (vectors.size("e1"), nearest(vectors, 0)[0]) == (COUNT // 2, id_of(1))
    assert nearest(vectors, 5, Criteria(filters={"year": ["1999"]})) == [id_of(1)]
    assert vectors.count("e1", Criteria(age=(0, 50))) == COUNT // 4 - 1


def test_a_snapshot_spares_the_reading_and_takes_in_later_writes(generation, monkeypatch):
    expected, changes, read = nearest(loaded(generation), 0), generation.changes, []
    generation.write([tombstone(0, 2)])
    monkeypatch.setattr(
        generation, "changes", lambda cursor: read.append(cursor) or changes(cursor)
    )
    assert nearest(loaded(generation), 0)[:9] == expected[1:]
    assert read == [COUNT, COUNT + 1]


@pytest.mark.parametrize("damage", ["flip", "truncate"])
def test_a_damaged_snapshot_is_made_again(generation, damage):
    expected = nearest(loaded(generation), 0)
    [file] = generation.cache_folder().glob("*.zip")
    good = file.read_bytes()
    file.write_bytes(good[:9_000] + (b"\xff" * 99 + good[9_099:] if damage == "flip" else b""))
    assert nearest(loaded(generation), 0) == expected
    assert (len(file.read_bytes()), file.read_bytes()[9_000:9_099]) == (
        len(good),
        good[9_000:9_099],
    )
