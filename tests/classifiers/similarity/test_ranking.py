import numpy as np
import pytest
from sklearn.metrics import ndcg_score

from radsift.classifiers.similarity import measure
from radsift.classifiers.similarity.boosting import boost, refine
from radsift.classifiers.similarity.ranking import (
    ndcg,
    precisions,
    relevance_from_terms,
    without_own_patient,
)
from radsift.classifiers.similarity.vector import Layout, pack

RNG = np.random.default_rng(0)
LABELS = RNG.integers(2, size=(40, 4))
RELEVANCE = without_own_patient(relevance_from_terms(LABELS), [str(n // 2) for n in range(40)])
NOISE = RNG.random((3, 40, 40))


def test_ndcg_is_scikit_learns_without_the_querys_patient():
    kept = ~np.isnan(RELEVANCE)
    gains, scores = (2**RELEVANCE - 1)[kept].reshape(40, 38), -NOISE[0][kept].reshape(40, 38)
    assert ndcg(NOISE[0], RELEVANCE, 10)[:, -1].mean() == pytest.approx(
        ndcg_score(gains, scores, k=10)
    )


def test_precision_is_taken_where_each_recall_is_reached():
    found = precisions(np.array([[0.0, 1, 2, 3, 4]]), np.array([[np.nan, 2, 1, 0, 2]]))
    assert found.tolist() == [[1] * 5 + [0.5] * 5]


def test_boosting_rewards_the_group_that_ranks_well_and_refining_keeps_every_group():
    differences = {"good": 0.3 * NOISE[0] - np.nan_to_num(RELEVANCE), "a": NOISE[1], "b": NOISE[2]}
    boosted = boost(differences, RELEVANCE)
    assert boosted["good"] > 0.9
    assert min(refine(differences, RELEVANCE, boosted).values()) > 0.019


def test_a_stored_vector_gives_back_its_groups_and_is_most_like_itself():
    rng = np.random.default_rng(1)
    lengths = {"histogram": 14, "gabor": 32, "boundary": 2, "riesz": 21, "shape": 38}
    groups = {g: rng.normal(-3, measure.EVEN.usual[g], (30, n)) for g, n in lengths.items()}
    groups["semantic"] = rng.random((30, 5))
    stored = [pack({group: rows[n] for group, rows in groups.items()}) for n in range(30)]
    vectors = np.array([np.frombuffer(each, "<f2") for each in stored], np.float32)
    layout = Layout(5, vectors.shape[1])
    lesions = layout.unpack(vectors)
    for group, rows in groups.items():
        assert np.allclose(lesions[group], rows, atol=3e-3)
    shares = measure.relative(measure.differences(lesions, lesions), measure.EVEN.usual)
    totals = measure.weighted_sum(shares, measure.EVEN.weights)
    assert (totals.argmin(axis=1).tolist(), totals.trace()) == (list(range(30)), 0)
    overall, visual = measure.probes(layout.unpack(vectors[:1]), layout, measure.EVEN)
    assert (vectors @ visual).argmax() == 0
    assert np.corrcoef(vectors[1:] @ overall, totals[0, 1:])[0, 1] < -0.9
