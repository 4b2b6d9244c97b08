import pytest
from hypothesis import given
from hypothesis import strategies as st

from radsift.api import open_archive
from radsift.indexer.commit import Tally, commit
from radsift.indexer.items import Deletion, Document, Item, article_id
from tests.entries import entry, id_of


def article(version, names):
    entries = [
        entry(name, caption="same" if name == "a" else f"v{version}") for name in sorted(names)
    ]
    items = tuple(Item(e.id, "test", e.record, None, "place") for e in entries)
    return Document(items, ("PMC1",), 1, version), entries


def change(version, kind):
    if isinstance(kind, str):
        return Deletion(article_id("PMC1") if kind == "article" else id_of(kind), version), []
    return article(version, kind)


KINDS = st.sampled_from(["article", "a", "b"]) | st.sets(st.sampled_from("abc"))


@given(st.lists(KINDS, min_size=1, max_size=5), st.randoms(use_true_random=False))
def test_any_order_batching_and_redelivery_ends_as_the_true_order_does(
    tmp_path_factory, kinds, rng
):
    expected = {}
    for version, kind in enumerate(kinds, 1):
        if isinstance(kind, str):
            expected = {} if kind == "article" else {k: v for k, v in expected.items() if k != kind}
        else:
            expected = {e.record.source_id: e.record.caption for e in article(version, kind)[1]}
    works = [change(version, kind) for version, kind in enumerate(kinds, 1)]
    works += rng.choices(works, k=2)
    rng.shuffle(works)
    cut = rng.randrange(len(works))
    with open_archive(tmp_path_factory.mktemp("commit")) as archive:
        for batch in (works[:cut], works[cut:]):
            commit(archive.store, batch, Tally(), may_be_late=True)
        assert {r.source_id: r.caption for r in archive.export()} == expected


@pytest.mark.parametrize(("may_be_late", "caption"), [(True, "v9"), (False, "v1")])
def test_a_source_read_just_now_wins_even_if_the_clock_went_back(archive, may_be_late, caption):
    for version in (9, 1):
        commit(archive.store, [article(version, "b")], Tally(), may_be_late=may_be_late)
    assert [record.caption for record in archive.export()] == [caption]
