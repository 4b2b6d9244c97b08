import random

from radsift.search.fusion import DEPTH, fused


def ranked(ids):
    return [(str(id_), -float(place)) for place, id_ in enumerate(ids)]


def test_where_the_words_tie_likeness_alone_decides():
    tied = [(id_, 1.0) for id_ in "abc"]
    assert [id_ for id_, _ in fused(tied, ranked("cab"))] == list("cab")


def test_reading_further_down_the_likeness_never_changes_the_earlier_hits():
    by_words, by_likeness = (ranked(random.Random(n).sample(range(900), 900)) for n in (1, 2))
    whole = fused(by_words, by_likeness)
    assert len({id_ for id_, _ in whole}) == 900
    for count in (DEPTH, 350, 600):
        assert fused(by_words, by_likeness[:count])[:count] == whole[:count]
