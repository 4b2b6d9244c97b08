"""The vote across slices, whatever the order, batches and workers that they come in."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radsift.api import open_archive
from radsift.indexer import commit as committing
from radsift.indexer import pathology
from radsift.indexer.commit import Tally, commit
from radsift.indexer.editing import correct
from radsift.indexer.items import Deletion, Document, Item
from radsift.search.generations import change_state, read_state
from radsift.search.labels import Correction, labelled
from radsift.search.record import Region
from tests.entries import entry, id_of

SQUARE = (np.array([[0, 0], [0, 1], [1, 1], [1, 0]]) * 40).tolist()
# Only the middle slice looks epidural, but it is sure enough to outvote both the others.
EPIDURAL = {0: 0.4, 1: 0.9, 2: 0.4}


def cut(number, epidural=None, version=1, series="a"):
    share = EPIDURAL[number] if epidural is None else epidural
    word = "epidural" if share >= 0.5 else "subdural"
    scores = {"epidural": share, "subdural": 1 - share}
    region = Region(outline_rc=SQUARE, scores=scores, word=word, lesion_word=word)
    fields = {"kind": "scan", "series": series * 24, "slice": number, "regions": [region]}
    made = entry(f"{series}{number}", **fields)
    made = made.model_copy(update={"record": labelled(made.record, None)})
    return Document((Item(made.id, "test", made.record, None, "place"),), version=version), [made]


def store(archive, *works, may_be_late=False):
    commit(archive.store, works, tally := Tally(), may_be_late=may_be_late)
    return tally


def words(archive):
    records = sorted(archive.export(), key=lambda record: record.source_id)
    return [word for record in records for word in record.pathology]


def test_a_vote_follows_slices_as_they_come_change_and_go(deployed):
    store(deployed, cut(0), cut(2), cut(2, series="b"))
    assert words(deployed) == ["subdural"] * 3
    correct(deployed.store, id_of("a0"), Correction(terms={"midline-shift": True}))
    store(deployed, cut(1))
    assert deployed.search(pathology="epidural").total == 3
    assert deployed.record(id_of("a0")).terms == ("midline-shift",)
    assert store(deployed, cut(0), cut(1), cut(2)).unchanged == 3
    assert words(deployed) == ["epidural"] * 3 + ["subdural"]
    store(deployed, cut(1, 0.6))
    assert words(deployed) == ["subdural"] * 4
    store(deployed, cut(1))
    deployed.delete(id_of("a1"), later=True)
    assert deployed.search().facets["pathology"] == {"subdural": 3}


@settings(max_examples=12)
@given(st.randoms(use_true_random=False))
def test_any_order_batching_and_redelivery_gives_the_same_words(tmp_path_factory, rng):
    outdated = [cut(1, 0.0, version=0), cut(3, 0.0, version=0)]
    works = [cut(0), cut(1), cut(2), *outdated, (Deletion(id_of("a3"), 1), [])]
    works += rng.choices(works, k=2)
    rng.shuffle(works)
    first, second = sorted(rng.sample(range(len(works)), 2))
    with open_archive(tmp_path_factory.mktemp("vote")) as archive:
        for batch in (works[:first], works[first:second], works[second:]):
            store(archive, *batch, may_be_late=True)
        assert words(archive) == ["epidural"] * 3


def test_a_worker_that_writes_an_overtaken_vote_puts_it_right(archive, monkeypatch):
    write = pathology.write_corrected

    def overtaken(*arguments):
        monkeypatch.undo()
        store(archive, cut(2, 0.0), may_be_late=True)
        write(*arguments)

    monkeypatch.setattr(pathology, "write_corrected", overtaken)
    store(archive, cut(0), cut(1), may_be_late=True)
    assert words(archive) == ["subdural"] * 3


def test_ingesting_again_finishes_a_vote_that_was_cut_short(archive, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(committing, "settle", killed)
    with pytest.raises(KeyboardInterrupt):
        store(archive, cut(0), cut(1))
    monkeypatch.undo()
    assert store(archive, cut(0), cut(1)).unchanged == 2
    assert words(archive) == ["epidural"] * 2


def test_a_generation_that_is_being_built_gets_the_vote_too(archive):
    state = read_state(archive.store)
    archive.store.create_generation(2)
    change_state(archive.store, state, building=2, last_used=2)
    store(archive, cut(0), cut(1))
    (built,) = archive.store.generation(2).entries([id_of("a0")]).values()
    assert built.record.pathology == ("epidural",)
