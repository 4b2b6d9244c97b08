"""Training and evaluation of pathology words, from a manifest of head CT and its reports."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from radsift.classifiers.errors import InputError, RadsiftError
from radsift.classifiers.pathology import NOTHING, WORDS
from radsift.classifiers.pathology.corpus import Slice
from radsift.classifiers.pathology.evaluation import report
from radsift.classifiers.pathology.reports import report_words, word_named
from radsift.classifiers.pathology.validation import Case, compare, cross_validate
from radsift.indexer.crops import Crop
from radsift.indexer.pathology import findings_in, is_head_ct
from radsift.indexer.pictures import read_image_file
from radsift.indexer.readers.clinical.cases import Cleaner
from radsift.indexer.readers.clinical.plain_pictures import plain_mask
from radsift.indexer.readers.clinical.rows import row_cases
from radsift.indexer.readers.manifest import list_cell, name_cell, named_file, text_cell
from radsift.indexer.readers.tables import Row
from radsift.indexer.training.rows import rows_of
from radsift.search.failures import Failure
from radsift.search.record import MAX_TEXT_CHARACTERS, Description

_LISTED = "reference_pathology"


@dataclass
class Scans:
    found: list[Case] = field(default_factory=list)  # With the regions that an ingest would find.
    outlined: list[Case] = field(default_factory=list)  # As if each reference mask were given.
    without_words: int = 0  # Slices that were left out: no report, or one that is unclear.
    failures: list[Failure] = field(default_factory=list)


@dataclass(frozen=True)
class _Read:
    found: Case
    outlined: Case
    is_reported: bool  # Its words are from a report, and so hold for its whole series.
    is_silent: bool  # Its row has neither a report nor a list.


def read_scans(
    manifest: Path,
    on_progress: Callable[[int, int], None],
    *,
    with_truth: bool = False,
    sample: str | None = None,
) -> Scans:
    """Only `with_truth` is a `reference_mask` ever opened."""
    rows = [row for row in rows_of(manifest) if _is_in(row, sample)]
    if not any("report" in row.cells or _LISTED in row.cells for row in rows):
        wanted = f" in the sample {sample!r}" if sample else ""
        raise RadsiftError(f"{manifest} has no row with a report or a {_LISTED}{wanted}.")
    scans, read = Scans(), list[_Read]()
    for done, row in enumerate(rows):
        on_progress(done, len(rows))
        try:
            read += list(_slices(manifest, row, with_truth=with_truth))
        except InputError as error:
            failure = Failure(place=str(manifest), part=f"line {row.line}", cause=str(error))
            scans.failures.append(failure)
    for each, words in zip(read, _shared_words(read), strict=True):
        scans.without_words += not words
        for cases, case in [(scans.found, each.found), (scans.outlined, each.outlined)]:
            if words:
                cases.append(replace(case, slice=replace(case.slice, words=words)))
    if not scans.found:
        cause = scans.failures[0].cause if scans.failures else "no report names or denies a bleed"
        raise RadsiftError(f"{manifest} has no usable row ({cause}).")
    return scans


def evaluate(scans: Scans, folds: int | None) -> dict[str, Any]:
    """Of the methods, and not of a stored model. Without `folds`, each patient is one."""
    folds = folds or max(len({case.slice.patient for case in scans.found}), 2)
    found = report(scans.found, cross_validate(scans.found, folds))
    outlined = found["dice"] and report(scans.outlined, cross_validate(scans.outlined, folds))
    return {
        "folds": folds,
        "slices_without_words": scans.without_words,
        "found": found,
        "outlined": outlined,
    }


def _is_in(row: Row, sample: str | None) -> bool:
    return sample is None or str(row.cells.get("reference_sample")) == sample


def _slices(manifest: Path, row: Row, *, with_truth: bool) -> Iterator[_Read]:
    listed, text = _listed_words(row), text_cell(row, "report") or ""
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"the report is longer than {MAX_TEXT_CHARACTERS:,} characters")
    words = listed or report_words(text)
    has_truth = with_truth and name_cell(row, "reference_mask")
    reference_file = named_file(manifest, row, "reference_mask") if has_truth else None
    for place, (_, case) in enumerate(row_cases(manifest, row, Cleaner())):
        description, crop = case.description, case.crop
        if not is_head_ct(description):
            raise InputError("it needs the modality ct, the anatomy brain and a rescale_intercept")
        if not crop:
            raise InputError(f"its pixels are withheld: {description.withheld}")
        if place and reference_file:
            raise InputError("a reference_mask is one picture, so the row needs a `slice`")
        patient = (case.patient or case.series or f"line {row.line}").casefold()
        blank = Slice(patient, case.series, description.slice, words, ())
        reference = _reference(reference_file, crop) if reference_file else None
        found = outlined = _case(blank, description, crop, reference)
        if reference is not None:
            outlined = _case(blank, description, replace(crop, mask=reference > 0), reference)
        yield _Read(found, outlined, bool(text) and not listed, not (text or listed))


def _case(blank: Slice, description: Description, crop: Crop, truth: np.ndarray | None) -> Case:
    findings, labels = findings_in(description, crop)
    return Case(
        replace(blank, findings=tuple(findings)), None if truth is None else compare(labels, truth)
    )


def _listed_words(row: Row) -> frozenset[str]:
    if row.cells.get(_LISTED) in ([], "[]"):
        return frozenset([NOTHING])
    words = set()
    for name in list_cell(row, _LISTED):
        if not (word := word_named(name)):
            raise InputError(f"{_LISTED}: {name[:60]!r} is not one of {', '.join(WORDS)} or normal")
        words.add(word)
    return frozenset(words - {NOTHING} or words)


def _reference(file: Path, crop: Crop) -> np.ndarray:
    try:
        labels = plain_mask(read_image_file(file))
    except InputError as error:
        raise InputError(f"the reference_mask: {error}") from None
    if labels.shape != crop.pixels.shape[:2]:
        raise InputError("the reference_mask and the image differ in size")
    if not np.isin(labels, range(len(WORDS) + 1)).all():
        raise InputError(f"the reference_mask may hold only 0, and 1 to 5 for {', '.join(WORDS)}")
    return labels.astype(np.uint8)


def _shared_words(read: list[_Read]) -> Iterator[frozenset[str]]:
    """Each slice's own words or, if its row is silent, those of its series' one report."""
    reported = defaultdict[object, set[frozenset[str]]](set)
    for each in read:
        if each.is_reported and each.found.slice.series:
            reported[each.found.slice.patient, each.found.slice.series].add(each.found.slice.words)
    for each in read:
        own = each.found.slice
        said = reported[own.patient, own.series]
        yield next(iter(said)) if each.is_silent and len(said) == 1 else own.words
