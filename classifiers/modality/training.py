"""Training of the whole ensemble: adapting a model to a user's figures, or building one anew."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from radsift.classifiers.errors import RadsiftError
from radsift.classifiers.folds import group_folds
from radsift.classifiers.modality import MEMBERS, MODALITIES
from radsift.classifiers.modality.evaluation import best_vote, report
from radsift.classifiers.modality.fitting import (
    Example,
    blank_vote_weights,
    cast_ballots,
    fit_members,
    fit_votes,
    weakly_taught,
)
from radsift.classifiers.modality.folds import network_folds
from radsift.classifiers.modality.members import (
    PictureFeatures,
    Weights,
    picture_features,
)
from radsift.classifiers.modality.model import ModalityModel
from radsift.classifiers.modality.network import Network
from radsift.classifiers.modality.votes import VoteWeights

RANDOM_SAMPLE = "random-journal"
MIN_ARTICLES = 10

_FOLDS = 5
_NETWORK_FOLDS = 3

Item = TypeVar("Item")


def was_trained_on(model: ModalityModel, examples: Sequence[Example]) -> np.ndarray:
    """For each example, whether the model has seen a label of its article or its picture."""
    return np.asarray(np.isin(_identities(examples), model.trained_on).any(axis=1))


def adapt(
    base: ModalityModel, examples: Sequence[Example], pictures: Sequence[PictureFeatures]
) -> ModalityModel:
    """Refit members and votes, starting from `base`. The network, and so the vectors, stay."""
    articles = [example.article for example in examples]
    _require_articles(articles)
    folds = group_folds(articles, _FOLDS)
    # `base` already knows some rows by heart, and no fold can hide them from it.
    folds[was_trained_on(base, examples)] = -1
    start = replace(base, report={})
    return _fitted(start, examples, pictures, folds, [pictures] * _FOLDS, ())


def rebuild(
    examples: Sequence[Example],
    squares: Callable[[int], np.ndarray],
    captions: Sequence[tuple[str, str]],
    train_networks: Callable[[np.ndarray, np.ndarray], tuple[Path, list[Path]]],
    unseen_sources: Sequence[str],
) -> ModalityModel:
    """Build everything anew.

    `squares(row)` gives an example's pixels for the network, `captions` are unlabelled (article,
    caption) pairs, and `train_networks(labels, folds)` gives the final and the folds' networks.
    Each of `unseen_sources` is kept whole in one fold and reported on by itself.
    """
    folds = rebuild_folds(examples, unseen_sources)
    final, fold_files = train_networks(np.array([example.label for example in examples]), folds)

    def seen_by(file: Path) -> list[PictureFeatures]:
        network = Network(file)
        return [picture_features(network, [squares(row)])[0] for row in range(len(examples))]

    tested = {example.article for example in _chosen(examples, folds >= 0)}
    weights = weakly_taught([caption for article, caption in captions if article not in tested])
    start = ModalityModel(final, weights, blank_vote_weights(), np.array([], np.uint64), {})
    by_fold = [seen_by(file) for file in fold_files]
    return _fitted(start, examples, seen_by(final), folds, by_fold, unseen_sources)


def rebuild_folds(examples: Sequence[Example], unseen_sources: Sequence[str]) -> np.ndarray:
    groups = [e.source if e.source in unseen_sources else e.article for e in examples]
    _require_articles(groups)
    must_test = [e.sample == RANDOM_SAMPLE or e.source in unseen_sources for e in examples]
    return network_folds(groups, must_test, _NETWORK_FOLDS)


def _fitted(
    start: ModalityModel,
    examples: Sequence[Example],
    pictures: Sequence[PictureFeatures],
    folds: np.ndarray,
    pictures_by_fold: Sequence[Sequence[PictureFeatures]],
    unseen_sources: Sequence[str],
) -> ModalityModel:
    model = replace(
        start,
        weights=fit_members(start.weights, examples, pictures),
        trained_on=np.union1d(start.trained_on, _identities(examples)),
    )
    tested = folds >= 0
    if not tested.any():
        return model
    cast = _out_of_fold(start.weights, examples, folds, pictures_by_fold)[tested]
    examples = _chosen(examples, tested)
    labels = np.array([example.label for example in examples])
    # A source is hardest when all of it is unseen, which would teach the votes undue distrust.
    typical = np.array([example.source not in unseen_sources for example in examples])
    folds = folds[tested]

    def votes_from(rows: np.ndarray) -> VoteWeights:
        return fit_votes(start.vote_weights, cast[rows & typical], labels[rows & typical])

    # For the report, the votes too are fitted without the fold that they are tested on.
    without = {fold: votes_from(folds != fold) for fold in set(folds)}
    weights = [without[fold] for fold in folds]
    default = best_vote(cast, labels, weights)
    reports = {
        name: report(cast[rows], labels[rows], _chosen(weights, rows), default)
        for name, rows in _reported_rows(examples, unseen_sources).items()
        if rows.any()
    }
    return replace(model, vote_weights=votes_from(typical), report=reports, default_vote=default)


def _out_of_fold(
    start: Weights,
    examples: Sequence[Example],
    folds: np.ndarray,
    pictures_by_fold: Sequence[Sequence[PictureFeatures]],
) -> np.ndarray:
    cast = np.zeros((len(examples), len(MEMBERS), len(MODALITIES)))
    for fold in np.unique(folds[folds >= 0]):
        pictures, held = pictures_by_fold[fold], folds == fold
        weights = fit_members(start, _chosen(examples, ~held), _chosen(pictures, ~held))
        cast[held] = cast_ballots(weights, _chosen(examples, held), _chosen(pictures, held))
    return cast


def _reported_rows(
    examples: Sequence[Example], unseen_sources: Sequence[str]
) -> dict[str, np.ndarray]:
    sampled = np.array([example.sample == RANDOM_SAMPLE for example in examples])
    parts = {RANDOM_SAMPLE: sampled} if sampled.any() else {"all figures": ~sampled}
    for source in unseen_sources:
        parts[f"unseen source {source}"] = np.array([e.source == source for e in examples])
    return parts


def _require_articles(articles: Sequence[str]) -> None:
    if (count := len(set(articles))) < MIN_ARTICLES:
        raise RadsiftError(
            f"Training needs labelled figures from at least {MIN_ARTICLES} articles, not {count}."
        )


def _identities(examples: Sequence[Example]) -> np.ndarray:
    names = (name for example in examples for name in (example.article, example.picture_hash))
    digests = b"".join(hashlib.sha256(name.encode()).digest()[:8] for name in names)
    return np.frombuffer(digests, "<u8").reshape(-1, 2)


def _chosen(items: Sequence[Item], mask: np.ndarray) -> list[Item]:
    return [item for item, keep in zip(items, mask, strict=True) if keep]
