from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from radsift.classifiers.panels.fingerprints import fingerprint, hash_number, short_fingerprint
from radsift.search.copies import page_of
from radsift.search.query import Query
from radsift.search.store import Matches
from tests.samples import picture

PRINTS = [b"", *(fingerprint(np.asarray(picture(seed).convert("L"))) for seed in range(12))]


@given(
    st.lists(st.tuples(st.sampled_from(PRINTS), st.integers(1, 130)), max_size=5),
    st.integers(3, 40),
)
def test_pages_are_full_and_between_them_hold_each_figure_once(runs, limit):
    prints = [print_ for print_, length in runs for _ in range(length if print_ else 4)]
    ranked = [(str(place), None) for place in range(len(prints))]
    generation = SimpleNamespace(fingerprints=lambda ids: {id_: prints[int(id_)] for id_ in ids})
    shown, has_more = [], True
    while has_more:
        query = Query(offset=len(shown), limit=limit)
        page = page_of(generation, query, lambda count: Matches(len(ranked), ranked[:count], {}))
        assert len(page.shown) == limit or not page.has_more
        shown, has_more = shown + page.shown, page.has_more
    ids = [id_ for hit in shown for id_ in (hit.id, *hit.copies)]
    assert sorted(map(int, ids)) == list(range(len(prints)))
    assert all(prints[int(c)] == prints[int(hit.id)] != b"" for hit in shown for c in hit.copies)


@given(st.lists(st.sampled_from([*PRINTS, PRINTS[1][:8] + PRINTS[2][8:]]), max_size=150))
def test_hashes_from_the_index_give_the_same_page_as_whole_fingerprints(prints):
    ranked, asked = [(str(place), None) for place in range(len(prints))], []

    def whole(ids):
        asked.extend(ids)
        return {id_: prints[int(id_)] for id_ in ids}

    def page(given):
        def best(count):
            return Matches(len(ranked), ranked[:count], {}, fingerprints=given)

        return page_of(SimpleNamespace(fingerprints=whole), Query(limit=5), best).shown

    hashes = {id_: short_fingerprint(hash_number(prints[int(id_)])) for id_, _ in ranked}
    shown = page(hashes)
    assert len(asked) == len(set(asked))
    assert shown == page({})


def test_no_fingerprint_is_read_where_the_hashes_differ():
    hashes = {str(place): print_[:8] for place, print_ in enumerate(PRINTS[:3])}
    matches = Matches(3, [(id_, None) for id_ in hashes], {}, fingerprints=hashes)
    assert len(page_of(None, Query(), lambda _: matches).shown) == 3
