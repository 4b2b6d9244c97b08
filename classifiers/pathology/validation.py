"""Names every region with models that never saw its patient."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from radsift.classifiers.errors import RadsiftError
from radsift.classifiers.folds import group_folds
from radsift.classifiers.pathology import METHODS, WORDS
from radsift.classifiers.pathology.corpus import Slice
from radsift.classifiers.pathology.features import Finding
from radsift.classifiers.pathology.linking import Scores, Section, best_word, lesion_words
from radsift.classifiers.pathology.model import fit

SUPERVISED = "supervised"


@dataclass(frozen=True)
class Truth:
    """A slice's regions against its reference mask."""

    words: tuple[str | None, ...]  # What most of each region's blood is. None if it has none.
    sizes_px: np.ndarray
    shared_px: np.ndarray
    reference_px: int


@dataclass(frozen=True)
class Case:
    slice: Slice
    truth: Truth | None


@dataclass(frozen=True)
class Named:
    """For each region of a slice, its word, or None if it was taken for a false alarm."""

    alone: list[str | None]
    voted: list[str | None]


def compare(labels: np.ndarray, reference: np.ndarray) -> Truth:
    """`labels` numbers the regions from 1, and `reference` holds 0 or a number for each word."""
    counts = np.zeros((int(labels.max()) + 1, len(WORDS) + 1), np.int64)
    np.add.at(counts, (labels[labels > 0], reference[labels > 0]), 1)
    blood = counts[1:, 1:]
    words = tuple(WORDS[row.argmax()] if row.any() else None for row in blood)
    return Truth(words, counts[1:].sum(axis=1), blood.sum(axis=1), int((reference > 0).sum()))


def cross_validate(cases: Sequence[Case], count: int) -> dict[str, list[Named]]:
    """By each method, and by a classifier that is told each training region's word."""
    patients = [case.slice.patient for case in cases]
    if len(set(patients)) < count:
        raise RadsiftError(
            f"{count} folds take {count} patients at least, and there are {len(set(patients))}."
        )
    folds = group_folds(patients, count)
    namers = [
        _namers([case for case, its in zip(cases, folds, strict=True) if its != fold])
        for fold in range(count)
    ]
    slices = [case.slice for case in cases]
    return {
        name: _voted(
            slices,
            [list(map(namers[k][name], s.findings)) for s, k in zip(slices, folds, strict=True)],
        )
        for name in (*METHODS, SUPERVISED)
        if all(name in of_fold for of_fold in namers)
    }


def _namers(training: Sequence[Case]) -> dict[str, Callable[[Finding], Scores | None]]:
    # These see the slices alone, and never their truth.
    slices = [case.slice for case in training]
    namers: dict[str, Callable[[Finding], Scores | None]] = {
        method: fit(slices, method).scores for method in METHODS
    }
    taught = [
        (finding.features, word)
        for case in training
        if case.truth
        for finding, word in zip(case.slice.findings, case.truth.words, strict=True)
        if word
    ]
    if len({word for _, word in taught}) > 1:
        classifier = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1_000))
        namers[SUPERVISED] = partial(_supervised, classifier.fit(*zip(*taught, strict=True)))
    return namers


def _supervised(classifier: Pipeline, finding: Finding) -> Scores:
    shares = classifier.predict_proba([finding.features])[0]
    return dict(zip(classifier.classes_.tolist(), shares.tolist(), strict=True))


def _voted(slices: Sequence[Slice], scores: Sequence[Sequence[Scores | None]]) -> list[Named]:
    alone = [[best_word([each]) if each else None for each in row] for row in scores]
    named = [Named(words, list(words)) for words in alone]
    series = defaultdict[object, dict[tuple[int, int], Section]](dict)
    for place, (each, row) in enumerate(zip(slices, scores, strict=True)):
        for region, (finding, its) in enumerate(zip(each.findings, row, strict=True)):
            if its and each.series and each.number is not None:
                section = Section(each.number, finding.outline_rc, its)
                series[each.patient, each.series][place, region] = section
    for sections in series.values():
        words = lesion_words(list(sections.values()))
        for (place, region), word in zip(sections, words, strict=True):
            named[place].voted[region] = word
    return named
