"""One slug for each part of the body, however a header, a row or a caption names it."""

import re

_NAMES = {
    "lung": "lung lungs pulmonary",
    "liver": "liver hepatic",
    "breast": "breast breasts mammary",
    "brain": "brain cerebral cerebrum intracranial head",
    "kidney": "kidney kidneys renal",
}
_SLUG_OF = {name: slug for slug, names in _NAMES.items() for name in names.split()}


def anatomy_named(text: str) -> str | None:
    """The first part that a short label names, such as `lung` for "Left lung, upper lobe"."""
    words = re.findall(r"[a-z]+", text.lower())
    return next((_SLUG_OF[word] for word in words if word in _SLUG_OF), None)
