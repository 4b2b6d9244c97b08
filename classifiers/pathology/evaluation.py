"""Counts how well regions were outlined and named. Intervals are 95%, by resampling patients."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from radsift.classifiers.pathology import DEFAULT_METHOD, NOTHING, WORDS
from radsift.classifiers.pathology.corpus import scans
from radsift.classifiers.pathology.validation import Case, Named

_RESAMPLES = 2_000


def report(cases: Sequence[Case], named: Mapping[str, Sequence[Named]]) -> dict[str, Any]:
    """`named` holds, for each method, what it called the regions of each case."""
    truths = [word for case in cases if case.truth for word in case.truth.words]
    counts = Counter(filter(None, truths))
    # Taken from the very regions that are scored, so that no constant answer does better.
    commonest = max(WORDS, key=counts.__getitem__)
    constant = [_errors(case, [commonest] * len(case.slice.findings)) for case in cases]
    methods = {name: _report_words(cases, its) for name, its in named.items()}
    if counts:
        for name, its in named.items():
            methods[name] |= _region_words(cases, its, constant)
    return {
        "slices": len(cases),
        "patients": len({case.slice.patient for case in cases}),
        "dice": _dice(cases, named[DEFAULT_METHOD]),
        "regions": counts.total(),
        "regions_without_blood": truths.count(None),
        "commonest": {"word": commonest, "errors": sum(constant)} if counts else None,
        "methods": methods,
    }


def _dice(cases: Sequence[Case], named: Sequence[Named]) -> dict[str, Any] | None:
    """Of the regions that were segmented and kept. The mean is over slices that have blood."""
    rows, patients = [], []
    for case, its in zip(cases, named, strict=True):
        if (truth := case.truth) and not any(f.is_given for f in case.slice.findings):
            kept = np.array([word is not None for word in its.alone], bool)
            total_px = truth.sizes_px[kept].sum() + truth.reference_px
            rows.append((2 * truth.shared_px[kept].sum(), total_px, truth.reference_px > 0))
            patients.append(case.slice.patient)
    shared, total, has_blood = np.array(rows, float).reshape(-1, 3).T
    if not has_blood.any():
        return None
    return {
        "pooled": _ratio(shared, total, patients),
        "mean_of_slices": _ratio(shared / np.maximum(total, 1), has_blood, patients),
    }


def _errors(case: Case, words: Sequence[str | None]) -> int:
    pairs = zip(case.truth.words, words, strict=True) if case.truth else ()
    return sum(truth is not None and truth != word for truth, word in pairs)


def _region_words(
    cases: Sequence[Case], named: Sequence[Named], constant: Sequence[int]
) -> dict[str, Any]:
    both = list(zip(cases, named, strict=True))
    errors = [_errors(case, its.voted) for case, its in both]
    seen = Counter(
        pair
        for case, its in both
        if case.truth
        for pair in zip(its.voted, case.truth.words, strict=True)
    )
    return {
        "errors": sum(errors),
        "errors_before_vote": sum(_errors(case, its.alone) for case, its in both),
        "of_commonest": _ratio(errors, constant, [case.slice.patient for case in cases]),
        "confusion": {word: {truth: seen[word, truth] for truth in WORDS} for word in WORDS},
    }


def _report_words(cases: Sequence[Case], named: Sequence[Named]) -> dict[str, Any]:
    """The words given to each scan as a whole, against its report's. This needs no masks."""
    groups = scans([case.slice for case in cases])
    said = [cases[places[0]].slice.words - {NOTHING} for places in groups]
    found = [{word for p in places for word in named[p].voted if word} for places in groups]
    both = list(zip(said, found, strict=True))
    right, patients = [len(a & b) for a, b in both], [cases[g[0]].slice.patient for g in groups]
    return {
        "precision": _ratio(right, list(map(len, found)), patients),
        "recall": _ratio(right, list(map(len, said)), patients),
        "normal_scans": sum(not a for a in said),
        "normal_scans_named": sum(bool(b) for a, b in both if not a),
    }


def _ratio(above: Any, below: Any, patients: Sequence[str]) -> dict[str, float] | None:
    """The sum of `above` over that of `below`, or None if that is 0."""
    _, places = np.unique(patients, return_inverse=True)
    above, below = np.bincount(places, above), np.bincount(places, below)
    if not below.any():
        return None
    drawn = np.random.default_rng(0).integers(len(below), size=(_RESAMPLES, len(below)))
    tops, bottoms = above[drawn].sum(axis=1), below[drawn].sum(axis=1)
    low, high = np.percentile(tops[bottoms > 0] / bottoms[bottoms > 0], [2.5, 97.5])
    return {"value": float(above.sum() / below.sum()), "low": float(low), "high": float(high)}
