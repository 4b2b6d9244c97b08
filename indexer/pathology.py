"""Names the haematomas of a head CT: first on each slice, then by a vote across its series."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from radsift.classifiers.pathology import WORDS
from radsift.classifiers.pathology.linking import Section, best_word, lesion_words
from radsift.indexer.crops import Crop
from radsift.indexer.models import Toolkit
from radsift.search.labels import relabelled
from radsift.search.query import MAX_DEPTH
from radsift.search.record import Description, Record, Region
from radsift.search.store import Criteria, Entry, Generation, Store, matching_ids
from radsift.search.writing import write_corrected

if TYPE_CHECKING:
    from radsift.classifiers.pathology.features import Finding
    from radsift.classifiers.pathology.model import PathologyModel

PATHOLOGY = "pathology"  # The model's role.

_NAMED = Criteria(filters={"pathology": WORDS})
_SERIES_AT_ONCE = 100


def is_head_ct(description: Description) -> bool:
    """In Hounsfield units, which are all that tells blood from brain."""
    return (
        description.given_modality == "ct"
        and description.anatomy == "brain"
        and description.rescale_intercept is not None
    )


def findings_in(description: Description, crop: Crop) -> tuple[list["Finding"], np.ndarray]:
    """As `find_regions` gives them. The crop must be the whole slice."""
    from radsift.classifiers.pathology.features import find_regions

    hu = crop.grey() + (description.rescale_intercept or 0)
    return find_regions(hu, description.spacing_mm, crop.mask)


def regions(description: Description, crop: Crop, toolkit: Toolkit) -> tuple[Region, ...]:
    """Each stands alone, with its own word as its lesion's, until `settle` has seen its series."""
    if not (is_head_ct(description) and PATHOLOGY in toolkit.folders):
        return ()
    model, found = _model_in(toolkit.folders[PATHOLOGY]), []
    for finding in findings_in(description, crop)[0]:
        if scores := model.scores(finding):
            outline_rc, word = finding.outline_rc.tolist(), best_word([scores])
            found.append(Region(outline_rc=outline_rc, scores=scores, word=word, lesion_word=word))
    return tuple(found)


def before_vote(entry: Entry) -> Entry:
    """As the pipeline made it: without the other slices' say, or anyone's correction."""
    if not (record := entry.record) or not (record.corrected or record.regions):
        return entry
    return _with_words(entry, record, [region.word for region in record.regions])


def series_of(entries: Iterable[Entry]) -> set[str]:
    """Those in whose vote these entries take part."""
    return {e.record.series for e in entries if e.record and e.record.series and e.record.regions}


def settle(store: Store, generation: Generation, series: Iterable[str]) -> None:
    """Give every stored region of these series its lesion's word. Call it after writing them.

    The words follow from the stored slices alone, and keep their entries' versions, so a newer
    slice always wins. Whoever writes looks again afterwards, so the last of several workers
    leaves the series right.
    """
    waiting = sorted(series)
    while waiting:
        generation.refresh()
        due = {name: list(_outvoted(generation, name)) for name in waiting}
        write_corrected(store, generation, [entry for its in due.values() for entry in its])
        waiting = [name for name in waiting if due[name]]


def settle_all(store: Store, generation: Generation) -> None:
    generation.refresh()
    if generation.match(_NAMED, 0, 0).total:
        series = sorted(set().union(*map(series_of, generation.scan())))
        for start in range(0, len(series), _SERIES_AT_ONCE):
            settle(store, generation, series[start : start + _SERIES_AT_ONCE])


def _outvoted(generation: Generation, series: str) -> Iterator[Entry]:
    """The entries of a series whose words must change, with those changed."""
    ids = matching_ids(generation, _NAMED.also(series=[series]), MAX_DEPTH)
    slices = [
        (entry, record, _sections(record, record.slice))
        for entry in generation.entries(ids).values()
        if (record := entry.record) and record.series == series and record.slice is not None
    ]
    voted = iter(lesion_words([section for *_, sections in slices for section in sections]))
    for entry, record, sections in slices:
        words = [next(voted) for _ in sections]
        if words != [region.lesion_word for region in record.regions]:
            yield _with_words(entry, record, words)


def _sections(record: Record, number: float) -> list[Section]:
    return [Section(number, np.array(each.outline_rc), each.scores) for each in record.regions]


def _with_words(entry: Entry, record: Record, words: list[str]) -> Entry:
    voted = tuple(
        region.model_copy(update={"lesion_word": word})
        for region, word in zip(record.regions, words, strict=True)
    )
    record = record.model_copy(update={"regions": voted})
    return relabelled(entry.model_copy(update={"record": record}), None)


@lru_cache(maxsize=3)
def _model_in(folder: Path) -> "PathologyModel":
    from radsift.classifiers.pathology.model import load_model

    return load_model(folder)
