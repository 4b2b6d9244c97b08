from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from radsift.classifiers.folds import group_folds
from radsift.classifiers.modality.evaluation import best_vote, report
from radsift.classifiers.modality.fitting import blank_vote_weights, fit_votes
from radsift.classifiers.modality.folds import network_folds
from radsift.classifiers.modality.votes import VOTES, vote

WEIGHTS = blank_vote_weights()


def ballots(*choices, sureness=0.9):
    table = np.zeros((5, 8))
    for member, choice in enumerate(choices):
        if choice is not None:
            table[member] = (1 - sureness) / 7
            table[member, choice] = sureness
    return table


def noisy(rng, labels, accuracies):
    right = rng.random((len(labels), 5)) < accuracies
    choices = np.where(
        right, labels[:, None], (labels[:, None] + rng.integers(1, 8, right.shape)) % 8
    )
    return np.array([ballots(*row) for row in choices])


def test_the_simple_vote_counts_heads_and_ignores_abstentions():
    shares = vote("simple", ballots(None, 1, 2, 2, 3), WEIGHTS)
    assert shares[:4] == pytest.approx([0, 0.25, 0.5, 0.25], abs=1e-5)


def test_the_weighted_vote_lets_one_accurate_member_beat_two_poor_ones():
    weights = replace(WEIGHTS, accuracy=np.array([0.4, 0.4, 0.1, 0.9, 0.1]))
    cast = ballots(0, 0, None, 1, None)
    assert vote("simple", cast, weights).argmax() == 0
    assert vote("weighted", cast, weights).argmax() == 1


@given(st.lists(st.integers(0, 7), min_size=5, max_size=5), st.sampled_from(VOTES))
def test_every_vote_gives_a_distribution_and_respects_unanimity(choices, name):
    assert vote(name, ballots(*choices), WEIGHTS).sum() == pytest.approx(1)
    assert vote(name, ballots(*[choices[0]] * 5), WEIGHTS).argmax() == choices[0]


def test_fitted_weights_are_accuracies_and_fitted_confidence_is_calibrated():
    rng, accuracies = np.random.default_rng(0), [0.3, 0.6, 0.4, 0.8, 0.5]
    labels, unseen = rng.integers(0, 8, (2, 1500))
    weights = fit_votes(WEIGHTS, noisy(rng, labels, accuracies), labels)
    assert weights.accuracy == pytest.approx(accuracies, abs=0.04)
    probabilities = vote("calibrated", noisy(rng, unseen, accuracies), weights)
    accuracy = (probabilities.argmax(axis=1) == unseen).mean()
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.03)


def test_the_default_is_the_vote_with_the_fewest_errors():
    weights = replace(WEIGHTS, accuracy=np.array([0.1, 0.1, 0.1, 0.9, 0.1]))
    assert best_vote(np.array([ballots(0, 0, 0, 1, 0)]), np.array([1]), [weights]) == "weighted"
    assert best_vote(np.array([ballots(1, 1, 1, 1, 1)]), np.array([1]), [weights]) == "calibrated"


def test_the_tables_reproduce_the_papers_arithmetic():
    """GoldMiner's row and the weighted vote's interval, from the paper's own counts."""
    rules = [0] * 3747 + [1] * (4363 - 3747) + [None] * (5000 - 4363)
    others = [0] * 4672 + [1] * 328
    cast = np.array(
        [ballots(rule, *[other] * 4) for rule, other in zip(rules, others, strict=True)]
    )
    found = report(cast, np.zeros(5000, int), [WEIGHTS] * 5000, "weighted")
    rows = {row["name"]: row for row in found["classifiers"]}
    goldminer = [round(rows["rules"][key]["value"], 3) for key in ("precision", "recall", "f")]
    assert goldminer == [0.859, 0.749, 0.800]
    assert [round(x, 3) for x in rows["weighted vote"]["f"].values()] == [0.934, 0.927, 0.941]
    assert [row[0] for row in found["confusion"]["weighted vote"][:2]] == [4672, 328]


@given(st.lists(st.tuples(st.sampled_from("abcdefghijkl"), st.booleans()), min_size=1))
def test_no_article_is_split_between_folds(rows):
    articles, must_test = zip(*rows, strict=True)
    by_network = network_folds(articles, must_test, 3)
    for folds in (group_folds(articles, 5), by_network):
        assert len(set(zip(articles, folds, strict=True))) == len(set(articles))
    assert (by_network[list(must_test)] >= 0).all()
