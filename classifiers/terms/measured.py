"""The liver terms that Hounsfield units and an outline settle outright, with no model."""

import numpy as np

from radsift.classifiers.lesions.measures import Measures, zones
from radsift.classifiers.lesions.view import Lesion
from radsift.classifiers.terms.vocabulary import Vocabulary

_WATER_HU = (-10, 20)
_SOFT_TISSUE_HU = (30, 100)
_HYPODENSE_BY_HU = 10
_LIVER_HU = (20, 250)  # Fat, lung and bone beside a lesion are no liver to compare it with.
_FEWEST_PIXELS_FOR_SHAPE = 30
_LEAST_SOLIDITY = 0.95
_ROUND_UP_TO = 1.2
_OVOID = (1.3, 2.5)


def measured_terms(lesion: Lesion, measures: Measures, vocabulary: Vocabulary) -> list[str]:
    """Between two ranges, such as 20 to 30 HU, nothing is said."""
    if (vocabulary.modality, vocabulary.anatomy) != ("ct", "liver"):
        return []
    holds: dict[str, bool] = {}
    if lesion.is_hu:
        darkest, brightest = vocabulary.histogram_hu
        core, _, around = zones(measures.view)
        hu = darkest + measures.view.values * (brightest - darkest)
        inside = np.median(hu[core])
        liver = hu[around & (hu > _LIVER_HU[0]) & (hu < _LIVER_HU[1])]
        holds["hypodense"] = liver.size > 0 and inside < np.median(liver) - _HYPODENSE_BY_HU
        holds["water-density"] = _WATER_HU[0] <= inside <= _WATER_HU[1]
        holds["soft-tissue-density"] = _SOFT_TISSUE_HU[0] <= inside <= _SOFT_TISSUE_HU[1]
    outline = measures.outline
    is_one_piece = outline.area_px > 0.9 * measures.view.mask.sum()
    if lesion.is_traced and is_one_piece and lesion.mask.sum() >= _FEWEST_PIXELS_FOR_SHAPE:
        is_convex = outline.solidity >= _LEAST_SOLIDITY
        holds["round"] = is_convex and outline.elongation <= _ROUND_UP_TO
        holds["ovoid"] = is_convex and _OVOID[0] <= outline.elongation <= _OVOID[1]
    return [term for term, is_true in holds.items() if is_true and term in vocabulary.terms]
