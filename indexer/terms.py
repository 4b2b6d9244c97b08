"""What the models say of one lesion: its terms, why there are none, and its vector."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from radsift.classifiers.lesions.measures import Measures, measure
from radsift.classifiers.lesions.view import Lesion
from radsift.classifiers.similarity.groups import visual_groups
from radsift.classifiers.similarity.vector import UNKNOWN, pack
from radsift.classifiers.terms.measured import measured_terms
from radsift.classifiers.terms.model import TermModel, load_model
from radsift.classifiers.terms.vocabulary import Vocabulary, vocabulary_for
from radsift.indexer.crops import Crop
from radsift.indexer.models import Toolkit, terms_role
from radsift.search.labels import PRESENT_FROM
from radsift.search.record import Description, Origin

_model_in = lru_cache(maxsize=16)(load_model)


@dataclass(frozen=True)
class Reader:
    """The vocabulary of a modality and anatomy, and its model if there is one."""

    vocabulary: Vocabulary
    model: TermModel | None

    def fitting(self, lesion: Description) -> TermModel | None:
        is_hu = lesion.rescale_intercept is not None
        return self.model if self.model and self.model.is_hu == is_hu else None


def reader_for(toolkit: Toolkit, modality: str | None, anatomy: str | None) -> Reader:
    if folder := toolkit.folders.get(terms_role(modality, anatomy)):
        return Reader(_model_in(folder).vocabulary, _model_in(folder))
    return Reader(vocabulary_for(modality or "", anatomy or ""), None)


def lesion_of(description: Description, crop: Crop) -> Lesion:
    assert crop.mask is not None
    intercept = description.rescale_intercept
    pixels = crop.pixels if intercept is None else crop.grey() + intercept
    is_hu, is_traced = intercept is not None, not description.from_diameter
    return Lesion(pixels, crop.mask, description.spacing_mm, is_hu, is_traced)


def describe_lesion(
    description: Description, crop: Crop, toolkit: Toolkit
) -> tuple[dict[str, Any], bytes]:
    """The record's fields, and a vector whose terms `labels.relabelled` is yet to fill in."""
    reader = reader_for(toolkit, description.given_modality, description.anatomy)
    lesion, vocabulary = lesion_of(description, crop), reader.vocabulary
    measures, coefficients = measure(lesion, vocabulary)
    scores = _scores(reader.fitting(description), lesion, measures)
    found: dict[str, Origin] = {}
    for term in measured_terms(lesion, measures, vocabulary):
        if term not in scores:
            found[term] = "measured"
    for term, score in sorted(scores.items(), key=lambda pair: -pair[1]):
        if score >= PRESENT_FROM and not any(vocabulary.contradict(term, t) for t in found):
            found[term] = "predicted"
    overruled = vocabulary.spoken_for(description.given_terms)
    fields = {
        "vocabulary": tuple(vocabulary.terms),
        "term_scores": scores,
        "found_terms": {term: origin for term, origin in found.items() if term not in overruled},
        "unpredicted": _why_unpredicted(description, reader),
    }
    models = reader.model.patches.weights if reader.model else None
    groups = visual_groups(measures, models, coefficients)
    return fields, pack(groups | {"semantic": np.full(len(vocabulary.terms), UNKNOWN)})


def _scores(model: TermModel | None, lesion: Lesion, measures: Measures) -> dict[str, float]:
    if not model:
        return {}
    [probabilities] = model.lesions.probabilities(measures.features[None]).tolist()
    return {
        term: round(probability, 4)
        for (term, location), probability in zip(
            model.locations.items(), probabilities, strict=True
        )
        if lesion.is_traced or location == "internal"
    }


def _why_unpredicted(lesion: Description, reader: Reader) -> str | None:
    if not (lesion.given_modality and lesion.anatomy):
        lacking = "anatomy" if lesion.given_modality else "modality"
        return f"Its {lacking} is not known, and a model knows one modality and anatomy."
    if not reader.model:
        return (
            f"There is no model for {lesion.anatomy} lesions in this modality. "
            "`radsift train terms` learns one from annotated lesions."
        )
    if not reader.fitting(lesion):
        if reader.model.is_hu:
            return "Its pixels are not in Hounsfield units, which the model needs."
        return "Its pixels are in Hounsfield units, and the model learned from grey levels."
    if lesion.from_diameter:
        return "It was measured and not outlined, so nothing is said of its margin or shape."
    return None
