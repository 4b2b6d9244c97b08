import random
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import pytest
from filelock import FileLock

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


def test_a_search_waits_for_what_was_indexed_but_not_for_what_is_being_indexed(archive):
    assert archive.search("cyst").total == 0
    indexing = FileLock(archive.folder / "generations" / "1" / "text.lock")
    with open_archive(archive.folder) as other, ThreadPoolExecutor(1) as thread:
        generation = live(other.store)
        generation.write([entry("a", caption="cyst")])
        with indexing:
            assert thread.submit(archive.search, "cyst").result(30).total == 0
        generation.refresh()
        generation.write([entry("b", caption="cyst")])
        with indexing:
            search = thread.submit(archive.search, "cyst")
            with pytest.raises(TimeoutError):
                search.result(0.3)
        assert search.result(30).total == 2


@pytest.mark.parametrize("q", ["liver tumour", "cyst", "kidney stone cyst", "-mass cyst"])
def test_a_short_ranking_is_the_start_of_the_whole_one(archive, q):
    words = [
        "liver tumour",
        "hepatic",
        "mass",
        "cyst",
        "possible",
        "no",
        "kidney stone",
        "renal",
        "calculi",
        "CT",
        ".",
    ]
    draw = random.Random(0)
    captions = [" ".join(draw.choices(words, k=draw.randint(2, 9))) for _ in range(400)]
    live(archive.store).write([entry(n, caption=text) for n, text in enumerate(captions)])
    whole = archive.search(q, limit=400, fold=False)
    assert whole.total == len(whole.hits) > 20
    for limit in (1, 5, 20):
        short = archive.search(q, limit=limit, offset=limit, fold=False)
        expected = whole.hits[limit : 2 * limit]
        assert [hit.score for hit in short.hits] == pytest.approx([hit.score for hit in expected])
        assert short.total == whole.total


@pytest.mark.parametrize("vocabulary", [5, 40, 400])
def test_facets_are_exact_however_many_sets_of_terms_there_are(archive, vocabulary):
    draw, names = random.Random(0), [f"term-{n}" for n in range(vocabulary)]
    sets = [
        draw.sample(names, draw.randint(0, 5)) for _ in range(9_000 if vocabulary == 40 else 50)
    ]
    sets.append(names)
    live(archive.store).write([entry(n, terms=tuple(terms)) for n, terms in enumerate(sets)])
    assert archive.search(limit=0).facets["term"] == Counter(chain(*sets))


def test_vectors_stay_right_after_replaced_rows_are_compacted(archive):
    for version in range(1, 5):
        entries = [entry(n, version, vector=unit_vector(n * version)) for n in range(600)]
        live(archive.store).write(entries)
        example = like(77 * version)
        assert source_ids(archive.engine.search(Query(limit=1), example)) == ["77"]
