"""What training sees: each scan's regions beside its report's words, with nothing aligned."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from radsift.classifiers.pathology import NOTHING, VOCABULARY
from radsift.classifiers.pathology.features import Finding


@dataclass(frozen=True)
class Slice:
    patient: str
    series: str | None
    number: float | None
    words: frozenset[str]  # Of its report. A scan without blood has NOTHING.
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Corpus:
    """A pair is what translation calls a sentence pair. Each has a region and a word at least."""

    features: np.ndarray  # Regions x FEATURES.
    areas_mm2: np.ndarray
    is_given: np.ndarray
    pair_of: np.ndarray  # For each region.
    words: np.ndarray  # Pairs x VOCABULARY, boolean.


def scans(slices: Sequence[Slice]) -> list[list[int]]:
    """The places of slices that share their words: a report speaks of its series as a whole."""
    places = defaultdict(list)
    for place, each in enumerate(slices):
        places[each.patient, each.series or place, each.words].append(place)
    return list(places.values())


def corpus_of(slices: Sequence[Slice]) -> Corpus:
    findings, pair_of, words = list[Finding](), list[int](), list[list[bool]]()
    for places in scans(slices):
        said = slices[places[0]].words
        found = [
            f for p in places for f in slices[p].findings if not (f.is_given and NOTHING in said)
        ]
        if found:
            findings += found
            pair_of += [len(words)] * len(found)
            words.append([word in said for word in VOCABULARY])
    return Corpus(
        np.array([finding.features for finding in findings]),
        np.array([finding.area_mm2 for finding in findings]),
        np.array([finding.is_given for finding in findings]),
        np.array(pair_of),
        np.array(words).reshape(-1, len(VOCABULARY)),
    )
