import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from radsift.classifiers.pathology.linking import Section, best_word, lesion_words, link


def square(number, left, epidural=0.5, side=40):
    outline = np.array([[0, 0], [0, 1], [1, 1], [1, 0]]) * side + [100.0, left]
    return Section(number, outline, {"epidural": epidural, "subdural": 1 - epidural})


def test_a_lesion_takes_the_highest_mean_probability_and_not_the_most_slices():
    sections = [square(1, 0, 0.4), square(2, 5, 0.95), square(3, 10, 0.4)]
    assert [best_word([s.scores]) for s in sections] == ["subdural", "epidural", "subdural"]
    assert lesion_words(sections) == ["epidural"] * 3


def test_only_regions_that_overlap_in_neighbouring_slices_are_linked():
    beside, grazing, past_a_gap = square(2, 200), square(2, 38), square(4, 0)
    assert len(set(link([square(1, 0), beside, grazing, past_a_gap]))) == 4


def test_the_branches_of_a_lesion_are_one_lesion():
    assert len(set(link([square(1, 0, side=100), square(2, 0), square(2, 60)]))) == 1


SECTIONS = st.builds(square, st.integers(0, 4), st.integers(0, 120), st.floats(0, 1))


@given(st.lists(SECTIONS, max_size=8), st.randoms(use_true_random=False))
def test_the_order_of_the_sections_changes_no_word(sections, rng):
    order = rng.sample(range(len(sections)), len(sections))
    words = lesion_words(sections)
    assert lesion_words([sections[n] for n in order]) == [words[n] for n in order]
