"""A lesion's visual groups of features."""

import numpy as np

from radsift.classifiers.lesions.measures import Measures, log_amplitude, zones
from radsift.classifiers.similarity.vector import VISUAL_GROUPS
from radsift.classifiers.terms.riesz import riesz_wavelets
from radsift.classifiers.terms.steering import steered_magnitudes


def visual_groups(
    measures: Measures, models: np.ndarray | None, coefficients: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """Given the terms' Riesz `models`, that group gains their energies in the core and the edge."""
    groups = {group: measures.groups[group] for group in VISUAL_GROUPS}
    if models is None:
        return groups
    if coefficients is None:
        coefficients = riesz_wavelets(measures.view.values)
    steered = (steered_magnitudes(models, coefficients[..., z]) for z in zones(measures.view)[:2])
    energies = np.ravel([np.square(magnitudes).mean(axis=-1) for magnitudes in steered])
    return groups | {"riesz": np.append(groups["riesz"], log_amplitude(energies))}
