"""The coded answers of AIM and of structured reports, as terms."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from radsift.classifiers.terms.vocabulary import Vocabulary

_YES = frozenset(["yes", "present", "true"])
_NOTHING = frozenset(
    ["", "no", "absent", "false", "none", "not-present", "not-applicable", "lesion"]
)


class Code(NamedTuple):
    value: str
    meaning: str


Answer = tuple[str, Code]  # With its question, such as "Margin".


def terms_of(answers: Iterable[Answer], vocabulary: Vocabulary) -> list[str]:
    """The vocabulary's term, where an answer has its words or its RadLex id; else its own words."""
    known, terms = vocabulary.terms, []
    by_id = {term.radlex: slug for slug, term in known.items() if term.radlex}
    for question, code in answers:
        subject, answer = slug(question), slug(code.meaning)
        answer = subject if answer in _YES else answer
        # "Spiculated", asked of the lesion's margin, is `spiculated-margin`.
        noun = subject.rpartition("-")[2].removesuffix("s")
        readings = (answer, by_id.get(code.value), f"{answer}-{noun}", f"{answer}ly-{noun}d")
        if answer not in _NOTHING:
            terms.append(next((term for term in readings if term and term in known), answer))
    return terms


def slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower()))
