"""Learns a term model from annotated lesions of one modality and anatomy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_auc_score

from radsift.classifiers.errors import RadsiftError
from radsift.classifiers.lesions.measures import Measures
from radsift.classifiers.terms.lesion_model import fit_lesion_model
from radsift.classifiers.terms.model import TermModel
from radsift.classifiers.terms.patch_model import fit_patch_model, fit_weights
from radsift.classifiers.terms.vocabulary import Location, Vocabulary

LEAST_PATIENTS = 5  # With a term, and without it.


@dataclass(frozen=True)
class Example:
    name: str
    patient: str
    measures: Measures
    terms: Mapping[str, bool]
    is_complete: bool = True  # Whether a term that is not listed is absent, or unknown.


@dataclass(frozen=True)
class Cohort:
    """Annotated lesions of one modality and anatomy, in one kind of unit."""

    vocabulary: Vocabulary
    is_hu: bool
    examples: Sequence[Example]

    @property
    def name(self) -> str:
        return f"{self.vocabulary.anatomy} {self.vocabulary.modality}"

    @property
    def patients(self) -> list[str]:
        return [example.patient for example in self.examples]

    def features(self) -> np.ndarray:
        return np.array([example.measures.features for example in self.examples])

    def labels(self, terms: Sequence[str]) -> np.ndarray:
        """As (lesion, term): 1, 0, or NaN where nobody said."""
        rows = [
            [e.terms.get(t, 0 if e.is_complete else np.nan) for t in terms] for e in self.examples
        ]
        return np.array(rows, float).reshape(len(rows), len(terms))

    def part(self, rows: np.ndarray) -> "Cohort":
        return Cohort(self.vocabulary, self.is_hu, [self.examples[row] for row in rows])

    def learnable(self, *, required: bool = True) -> dict[str, Location]:
        """The terms that have a location, and enough patients on both sides."""
        located = {t.slug: t.location for t in self.vocabulary.terms.values() if t.location}
        patients = np.array(self.patients)
        learnable = {
            slug: located[slug]
            for slug, column in zip(located, self.labels(list(located)).T, strict=True)
            if min(len(set(patients[column == side])) for side in (0, 1)) >= LEAST_PATIENTS
        }
        if required and not learnable:
            raise RadsiftError(
                f"No term can be learned for {self.name}: one needs {LEAST_PATIENTS} patients "
                f"with it and {LEAST_PATIENTS} without, and there are {len(set(patients))} in all."
            )
        return learnable


def train(cohort: Cohort) -> TermModel:
    locations = cohort.learnable()
    labels, views = cohort.labels(list(locations)), [e.measures.view for e in cohort.examples]
    lesions, out_of_fold = fit_lesion_model(cohort.features(), labels, cohort.patients)
    weights = fit_weights(views, labels, list(locations.values()))
    report = {
        "lesions": len(views),
        "patients": len(set(cohort.patients)),
        "auc": dict(zip(locations, areas_under_roc(labels, out_of_fold), strict=True)),
    }
    patches = fit_patch_model(views, labels, list(locations.values()), weights)
    return TermModel(cohort.vocabulary, locations, cohort.is_hu, lesions, patches, report)


def areas_under_roc(labels: np.ndarray, scores: np.ndarray) -> list[float]:
    """For each term, over the lesions whose label is known."""
    pairs = zip(labels.T, scores.T, ~np.isnan(labels.T), strict=True)
    return [round(float(roc_auc_score(truth[known], s[known])), 4) for truth, s, known in pairs]
