"""All that a figure's own words state of it: the patient, the anatomy and the visual terms."""

import re
from dataclasses import dataclass

from radsift.classifiers.anatomy import anatomy_among
from radsift.classifiers.captions.negation import NEGATION_VERSION, scopes
from radsift.classifiers.captions.patient import Sex, patient_in
from radsift.classifiers.captions.visual_terms import terms_among

# Raise the first number when any rule changes, so that stored records are made again.
STATEMENTS_VERSION = f"1.{NEGATION_VERSION}"

_PLAIN = re.compile(r"[a-z]+|\d[\d.]*\d|[\d.,;]")


@dataclass(frozen=True)
class Statements:
    age: float | None
    sex: Sex | None
    anatomy: tuple[str, ...]
    terms: tuple[str, ...]


def statements(caption: str, title: str = "") -> Statements:
    """The title gives the anatomy only when the caption names none, and never a term."""
    patient, affirmed = patient_in(caption, title), _affirmed(caption)
    anatomy = anatomy_among(affirmed) or anatomy_among(_affirmed(title))[:1]
    return Statements(patient.age_years, patient.sex, anatomy, terms_among(affirmed))


def _affirmed(text: str) -> list[str]:
    """The words and marks of a text, with a mark in place of whatever it denies."""
    kept, start = [], 0
    for scope in scopes(text):
        if scope.kind == "negated":
            kept.append(text[start : scope.start])
            start = scope.end
    return _PLAIN.findall(" ; ".join([*kept, text[start:]]).lower())
