"""The Riesz paper's comparison of methods, beside the default, on patients left out of training."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from radsift.classifiers.folds import group_folds
from radsift.classifiers.terms.lesion_model import fit_lesion_model
from radsift.classifiers.terms.patch_model import METHODS, fit_patch_model, fit_weights, ontology
from radsift.classifiers.terms.training import Cohort, areas_under_roc

DEFAULT = "default"

_CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Evaluation:
    cohort: Cohort
    terms: list[str]
    folds: int
    labels: np.ndarray
    scores: dict[str, np.ndarray]  # For each method, as (lesion, term).
    ontology: np.ndarray  # Of the folds' mean models.

    def report(self) -> dict[str, Any]:
        areas = {name: areas_under_roc(self.labels, s) for name, s in self.scores.items()}
        return {
            "modality": self.cohort.vocabulary.modality,
            "anatomy": self.cohort.vocabulary.anatomy,
            "lesions": len(self.labels),
            "patients": len(set(self.cohort.patients)),
            "folds": self.folds,
            "present": dict(
                zip(self.terms, np.nansum(self.labels, 0).astype(int).tolist(), strict=True)
            ),
            "auc": {name: dict(zip(self.terms, a, strict=True)) for name, a in areas.items()},
            "mean_auc": {name: round(float(np.mean(a)), 4) for name, a in areas.items()},
            "calibration_error": round(calibration_error(self.labels, self.scores[DEFAULT]), 4),
            "ontology": self.ontology.astype(float).round(3).tolist(),
        }


def evaluate(
    cohort: Cohort, folds: int | None, on_progress: Callable[[int, int], None]
) -> Evaluation:
    """With `folds` None, each patient is left out in turn. Every step is fitted anew in each."""
    learnable, patients = cohort.learnable(), np.array(cohort.patients)
    labels, locations = cohort.labels(list(learnable)), list(learnable.values())
    features, views = cohort.features(), [example.measures.view for example in cohort.examples]
    fold_of = group_folds(cohort.patients, folds or len(patients))
    scores = {name: np.zeros(labels.shape) for name in (*METHODS, DEFAULT)}
    all_weights = []
    for fold in range(count := fold_of.max() + 1):
        seen, held = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        model, _ = fit_lesion_model(features[seen], labels[seen], patients[seen].tolist())
        scores[DEFAULT][held] = model.probabilities(features[held])
        training = [views[row] for row in seen], labels[seen], locations
        all_weights.append(fit_weights(*training))
        for method in METHODS:
            patches = fit_patch_model(*training, all_weights[-1], method)
            scores[method][held] = [patches.decisions(views[row]) for row in held]
        on_progress(fold + 1, count)
    distances = ontology(np.mean(all_weights, axis=0))
    return Evaluation(cohort, list(learnable), int(count), labels, scores, distances)


def calibration_error(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean gap between probability and frequency, in ten bins, over all terms together."""
    known = ~np.isnan(labels)
    bins = (probabilities[known] * _CALIBRATION_BINS).astype(int)
    return float(np.abs(np.bincount(bins, (probabilities - labels)[known])).sum() / known.sum())
