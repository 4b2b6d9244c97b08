import numpy as np
import pytest
from nltk.translate import AlignedSent, IBMModel1

from radsift.classifiers.pathology.translation import ibm_model_1


@pytest.mark.parametrize("rounds", [1, 2, 15])
@pytest.mark.parametrize("seed", range(4))
def test_the_table_equals_that_of_nltk(seed, rounds):
    rng = np.random.default_rng(seed)
    regions = rng.poisson(0.7, (40, 7))
    words = rng.random((40, 5)) < 0.35
    words[np.arange(40), rng.integers(5, size=40)] = True
    pairs = [
        AlignedSent(np.flatnonzero(said).tolist(), np.repeat(np.arange(7), found).tolist())
        for found, said in zip(regions, words, strict=True)
    ]
    theirs = IBMModel1(pairs, rounds).translation_table
    expected = [[theirs[word][region] for word in range(5)] for region in [*range(7), None]]
    np.testing.assert_allclose(ibm_model_1(regions, words, rounds), expected, atol=1e-9)


def test_words_that_never_occur_alone_are_told_apart():
    pairs = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1]])
    table = ibm_model_1(pairs, pairs.astype(bool))
    np.testing.assert_allclose(table[:-1], np.eye(3), atol=0.01)
