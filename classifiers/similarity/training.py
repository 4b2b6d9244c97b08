"""Trains and evaluates similarity, from reference terms or from graded pairs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from radsift.classifiers.errors import RadsiftError
from radsift.classifiers.folds import group_folds
from radsift.classifiers.similarity import measure, ranking
from radsift.classifiers.similarity.boosting import boost, refine
from radsift.classifiers.similarity.groups import visual_groups
from radsift.classifiers.similarity.measure import Weights, mean_absolute, weighted_sum
from radsift.classifiers.similarity.vector import UNKNOWN, VISUAL_GROUPS
from radsift.classifiers.terms.lesion_model import fit_lesion_model
from radsift.classifiers.terms.model import TermModel
from radsift.classifiers.terms.patch_model import fit_weights
from radsift.classifiers.terms.training import Cohort

MAX_LESIONS = 4_000  # Every pair is compared.
DEPTH = 30
DEFAULT = "default"

Matrices = dict[str, np.ndarray]


@dataclass(frozen=True)
class Study:
    """Lesions, with the truth of how alike they are."""

    cohort: Cohort
    relevance: np.ndarray  # (lesion, lesion); NaN within a patient, and for an ungraded pair.
    model: TermModel | None  # Serves where the lesions have too few terms to learn from.


@dataclass(frozen=True)
class Evaluation:
    study: Study
    folds: int
    ndcg: Matrices  # For each method, (query, K).
    precision: Matrices  # For each method, (query, recall).

    def report(self) -> dict[str, Any]:
        cohort = self.study.cohort
        curves = {
            name: rows.mean(axis=0, dtype=float).round(4).tolist()
            for name, rows in self.ndcg.items()
        }
        return {
            "modality": cohort.vocabulary.modality,
            "anatomy": cohort.vocabulary.anatomy,
            "lesions": len(cohort.examples),
            "queries": len(self.ndcg[DEFAULT]),
            "folds": self.folds,
            "ndcg_at_10": {name: curve[:10][-1] for name, curve in curves.items()},
            "ndcg": curves,
            "recalls": ranking.RECALLS.tolist(),
            "precision": {
                n: p.mean(0).round(4).tolist() for n, p in self.precision.items() if p.size
            },
        }


def study_of(
    cohort: Cohort, grades: Mapping[tuple[str, str], float] | None, model: TermModel | None
) -> Study:
    """`grades`, from 1 to 3, are for pairs of names. Without them, the terms are the truth."""
    count = len(cohort.examples)
    if count > MAX_LESIONS:
        raise RadsiftError(
            f"Similarity learns from at most {MAX_LESIONS:,} lesions, not {count:,}."
        )
    if grades is None:
        relevance = ranking.relevance_from_terms(cohort.labels(list(cohort.vocabulary.terms)))
        cohort.learnable()
    else:
        relevance = np.full((count, count), np.nan, np.float32)
        row = {example.name: number for number, example in enumerate(cohort.examples)}
        for (a, b), grade in grades.items():
            if a in row and b in row:
                relevance[row[a], row[b]] = relevance[row[b], row[a]] = grade - 1
    relevance = ranking.without_own_patient(relevance, cohort.patients)
    if len(np.unique(relevance[~np.isnan(relevance)])) < 2:
        raise RadsiftError(f"{cohort.name} needs alike and unlike pairs, from different patients.")
    return Study(cohort, relevance, model)


def train(study: Study) -> Weights:
    everyone = np.arange(len(study.relevance))
    groups, _ = _described(study, everyone)
    return _fitted(measure.differences(groups, groups), study.relevance, everyone)


def evaluate(study: Study, folds: int, on_progress: Callable[[int, int], None]) -> Evaluation:
    """A query's fold is left out of the terms' models and the weights, and its patient of hits."""
    fold_of = group_folds(study.cohort.patients, folds)
    ranked: Matrices = {}
    for fold in range(count := int(fold_of.max()) + 1):
        held = fold_of == fold
        for name, differences in _methods(study, np.flatnonzero(~held)).items():
            ranked.setdefault(name, np.empty_like(study.relevance))[held] = differences[held]
        on_progress(fold + 1, count)
    return Evaluation(
        study,
        count,
        {name: ranking.ndcg(found, study.relevance, DEPTH) for name, found in ranked.items()},
        {name: ranking.precisions(found, study.relevance) for name, found in ranked.items()},
    )


def _methods(study: Study, seen: np.ndarray) -> Matrices:
    groups, models = _described(study, seen)
    found, among = measure.differences(groups, groups), np.ix_(seen, seen)

    def boosted(parts: Matrices) -> np.ndarray:
        shares = {name: part / (part[among].mean() or 1) for name, part in parts.items()}
        learned = boost(
            {name: share[among] for name, share in shares.items()}, study.relevance[among]
        )
        return weighted_sum(shares, learned)

    methods = {"random": np.random.default_rng(0).random(study.relevance.shape)}
    methods |= {group: found[group] for group in VISUAL_GROUPS}
    methods["texture"] = boosted({group: found[group] for group in ("histogram", "gabor")})
    papers = {group: found[group] for group in ("histogram", "gabor", "boundary")}
    if models is not None:
        plain = mean_absolute(groups["semantic"], groups["semantic"])
        # Each lesion as the sum of its terms' models: near terms then stand in for each other.
        placed = groups["semantic"] @ models.reshape(len(models), -1)
        methods |= {
            "predicted terms": plain,
            "predicted terms, by ontology": mean_absolute(placed, placed),
            "predicted terms, by agreement": found["semantic"],
            "paper's four groups, predicted terms": boosted(papers | {"semantic": plain}),
        }
    weights = _fitted(found, study.relevance, seen)
    methods[DEFAULT] = weighted_sum(measure.relative(found, weights.usual), weights.weights)
    given = np.nan_to_num(study.cohort.labels(list(study.cohort.vocabulary.terms)))
    if given.any():
        methods["given terms"] = mean_absolute(given, given)
        methods["paper's four groups, given terms"] = boosted(
            papers | {"semantic": methods["given terms"]}
        )
    return methods


def _described(study: Study, seen: np.ndarray) -> tuple[Matrices, np.ndarray | None]:
    """Every lesion's groups, and the terms' Riesz models, learned from the `seen` rows alone."""
    cohort, features = study.cohort, study.cohort.features()
    probabilities, models = np.full((len(features), 1), UNKNOWN), None
    if locations := cohort.learnable(required=False):
        part = cohort.part(seen)
        labels, views = part.labels(list(locations)), [e.measures.view for e in part.examples]
        model, out_of_fold = fit_lesion_model(features[seen], labels, part.patients)
        probabilities = model.probabilities(features)
        probabilities[seen] = out_of_fold
        models = fit_weights(views, labels, list(locations.values()))
    elif study.model:
        probabilities, models = (
            study.model.lesions.probabilities(features),
            study.model.patches.weights,
        )
    rows = [visual_groups(example.measures, models) for example in cohort.examples]
    groups = {group: np.array([row[group] for row in rows]) for group in VISUAL_GROUPS}
    return groups | {"semantic": probabilities}, models


def _fitted(found: Matrices, relevance: np.ndarray, seen: np.ndarray) -> Weights:
    among = np.ix_(seen, seen)
    usual = {g: float(d[among].mean()) or measure.EVEN.usual[g] for g, d in found.items()}
    shares = measure.relative({group: d[among] for group, d in found.items()}, usual)
    weights = refine(shares, relevance[among], boost(shares, relevance[among]))
    return Weights(weights=weights, usual=usual)
