"""What every store must do. Expected answers come from plain Python over the same records."""

import random
from collections import Counter

import numpy as np
import pytest

from radsift.classifiers.errors import RadsiftError
from radsift.search.engine import Engine, UnknownRecordError
from radsift.search.generations import live
from radsift.search.query import Query
from tests.entries import entry, id_of, like, tombstone, unit_vector
from tests.samples import source_ids

WORDS = ["liver", "cyst", "lung", "mass", "left", "right"]


@pytest.fixture
def store(deployed):
    return deployed.store


def filled(store, entries):
    live(store).write(entries)
    live(store).refresh()
    return Engine(store)


def random_entries(count):
    rng = random.Random(0)
    return [
        entry(
            n,
            vector=unit_vector(n) if n % 10 else None,
            caption=" ".join(rng.choices(WORDS, k=4)),
            modality=rng.choice(["ct", "ct", "mri", "xray", None]),
            journal=f"Journal {int(rng.paretovariate(0.6))}",
            year=rng.choice([2019, 2020, None]),
            terms=rng.sample(["round", "solid", "dense"], rng.randrange(3)),
            age=rng.choice([None, 0.5, 40, 60.5, 61]),
        )
        for n in range(count)
    ]


def test_an_entry_comes_back_whole(store):
    written = entry("a", vector=unit_vector(1), caption='µ “𝛼” \\ "', mentions=["x"], age=0.5)
    written = written.model_copy(update={"image_ballots": bytes(range(256))})
    live(store).write([written])
    assert live(store).entries([written.id, "absent"]) == {written.id: written}


def test_an_older_write_is_dropped_and_an_equal_one_replaces(store):
    for version, caption in [(5, "first"), (4, "older"), (5, "equal"), (3, "oldest")]:
        engine = filled(store, [entry("a", version, caption=caption)])
    assert [hit.caption for hit in engine.search(Query()).hits] == ["equal"]


def test_a_tombstone_hides_the_record_and_outranks_older_writes(store):
    filled(store, [entry("a", 1, caption="cyst", vector=unit_vector(1))])
    filled(store, [tombstone("a", 3)])
    engine = filled(store, [entry("a", 2, caption="cyst")])
    assert engine.search(Query(q="cyst")).total == engine.search(Query()).total == 0
    with pytest.raises(UnknownRecordError):
        engine.record(id_of("a"))


def test_a_scan_gives_every_entry_once_in_order(store):
    entries = [entry(n) for n in range(1200)] + [tombstone("gone", 1)]
    live(store).write(entries)
    ids = sorted(e.id for e in entries)
    assert [e.id for batch in live(store).scan() for e in batch] == ids
    assert [e.id for batch in live(store).scan(ids[-3]) for e in batch] == ids[-2:]


def test_matches_and_facet_counts_are_exact(store):
    entries = random_entries(400)
    for start in range(0, 400, 100):
        engine = filled(store, entries[start : start + 100])
    rng = random.Random(1)
    for _ in range(25):
        words = rng.sample(WORDS, rng.randrange(3))
        chosen = {
            "modality": rng.sample(["ct", "mri", "pet"], rng.randrange(3)),
            "year": rng.sample([2019, 2020], rng.randrange(2)),
            "term": rng.sample(["round", "solid"], rng.randrange(2)),
            "journal": [],
        }

        def values(record, name):
            return set(record.terms) if name == "term" else {getattr(record, name)} - {None}

        def passing(ignored, words=words, chosen=chosen):
            return [
                e.record
                for e in entries
                if set(words) <= set(e.record.caption.split())
                and all(
                    values(e.record, n) & set(v) for n, v in chosen.items() if v and n != ignored
                )
            ]

        results = engine.search(Query(q=" ".join(words), limit=400, **chosen))
        assert sorted(hit.id for hit in results.hits) == sorted(r.id for r in passing(None))
        assert results.total == len(passing(None))
        for name in chosen:
            counts = Counter(str(value) for r in passing(name) for value in values(r, name))
            assert results.facets[name] == counts


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"q": "effusions pleural"}, {"phrase", "apart", "title", "cited"}),
        ({"q": '"pleural effusion"'}, {"phrase", "title"}),
        ({"q": "effusion -pericardial"}, {"phrase", "title", "cited"}),
        ({"q": "-effusion"}, set()),
        ({"q": "?!"}, set()),
        ({"age": "40-60"}, {"phrase"}),
        ({"age": "61-"}, {"apart"}),
        ({"limit": 0}, set()),
    ],
)
def test_words_phrases_and_ages_match(store, query, expected):
    engine = filled(
        store,
        [
            entry("phrase", caption="Left pleural effusion, and much else besides", age=60.5),
            entry("apart", caption="Pericardial effusion; pleural plaque", age=61),
            entry("title", title="Pleural effusions"),
            entry("cited", mentions=["It was pleural", "Effusion followed"]),
        ],
    )
    assert set(source_ids(engine.search(Query(**query)))) == expected


def test_a_phrase_in_the_caption_ranks_first_and_a_citing_paragraph_last(store):
    same = {"caption": "one two three", "title": "one two three", "mentions": ["one two three"]}
    engine = filled(
        store,
        [
            entry("cited", **same | {"mentions": ["left pleural effusion"]}),
            entry("apart", **same | {"caption": "effusion left pleural"}),
            entry("phrase", **same | {"caption": "left pleural effusion"}),
        ],
    )
    assert source_ids(engine.search(Query(q="pleural effusion"))) == ["phrase", "apart", "cited"]


@pytest.mark.parametrize("asked", [{}, {"q": "cyst"}, {"like": "1"}])
def test_pages_neither_repeat_nor_skip_even_among_ties(store, asked):
    engine = filled(store, [entry(n, caption="cyst", vector=unit_vector(n % 3)) for n in range(50)])
    pages = [engine.search(Query(limit=7, offset=n, **asked)) for n in range(0, 56, 7)]
    paged = [name for page in pages for name in source_ids(page)]
    assert paged == source_ids(engine.search(Query(limit=50, **asked)))
    assert len(set(paged)) == pages[0].total


@pytest.mark.parametrize(
    "narrowed", [{}, {"modality": ["ct"]}, {"term": "solid", "year": [2020], "modality": ["mri"]}]
)
def test_likeness_is_exact_under_wide_and_narrow_filters(store, narrowed):
    entries = random_entries(600)
    engine = filled(store, entries)
    passing = {hit.id for hit in engine.search(Query(limit=600, **narrowed)).hits}
    others = [e for e in entries if e.id in passing and e.vectors and e.id != id_of(1)]
    likeness = {
        e.id: np.frombuffer(e.vectors, "<f2") @ unit_vector(1).astype(float) for e in others
    }
    results = engine.search(Query(like=id_of(1), limit=5, **narrowed))
    assert [hit.id for hit in results.hits] == sorted(likeness, key=likeness.get)[::-1][:5]
    assert results.total == len(others)


def test_vectors_follow_updates_and_deletes(store):
    engine = filled(store, [entry(n, vector=unit_vector(n)) for n in range(5)])
    example = like(0)
    assert source_ids(engine.search(Query(limit=1), example)) == ["0"]
    filled(store, [tombstone(0, 2), entry(3, 2, vector=unit_vector(0))])
    filled(store, [entry(3, 1, vector=-unit_vector(0))])
    for searcher in (engine, Engine(store)):
        found = source_ids(searcher.search(Query(), example))
        assert (found[0], sorted(found)) == ("3", ["1", "2", "3", "4"])


def test_vectors_of_different_models_are_never_compared(store):
    versions = {"a": "e1", "b": "e1", "c": "e2"}
    engine = filled(
        store, [entry(n, vector=unit_vector(0), embedding=v) for n, v in versions.items()]
    )
    assert source_ids(engine.search(Query(like="a"))) == ["b"]
    with pytest.raises(RadsiftError, match="reindex"):
        engine.search(Query(), like(0, "e3"))


def test_notes_are_kept_by_shelf_and_swapped_only_from_the_expected_value(store):
    store.put_notes("one", {"a": "1", "b/ü": "2"})
    store.put_notes("two", {"a": "3"})
    store.remove_notes("one", ["a", "absent"])
    assert (store.notes("one"), store.notes("two", ["a", "x"])) == ({"b/ü": "2"}, {"a": "3"})
    swaps = [(None, "4"), ("stale", "4"), ("3", "5")]
    assert [store.swap_note("two", "a", *swap) for swap in swaps] == [False, False, True]
    assert store.swap_note("two", "new", None, "6")
    assert store.notes("two") == {"a": "5", "new": "6"}


def test_generations_are_separate(store):
    assert live(store).entries([id_of("a")]) == {}
    store.create_generation(2)
    store.generation(2).write([entry("a")])
    assert live(store).entries([id_of("a")]) == {}
    store.drop_generation(2)
    store.create_generation(2)
    assert store.generation(2).entries([id_of("a")]) == {}


def test_a_journal_is_found_in_any_letter_case(store):
    engine = filled(store, [entry(n, journal=n) for n in ("PLOS ONE", "PLoS ONE", "Thorax")])
    totals = [engine.search(Query(journal=name)).total for name in ("PLoS ONE", "plos one", "x")]
    assert totals == [1, 2, 0]
