"""Which of a PDF's figures is which of the same article's JATS figures."""

import re
from collections import Counter
from collections.abc import Sequence

from radsift.indexer.readers.pdf.labels import figure_number
from radsift.search.record import Description

# The share of their words that two captions must have in common.
_UNDER_ONE_NUMBER, _UNDER_ANY_NUMBER = 0.5, 0.85


def pair_figures(jats: Sequence[Description], pdf: Sequence[Description]) -> dict[int, int]:
    """From indexes of `jats` to those of `pdf`. A supplement has its own Figure 1, so words count.

    JATS pictures that share a caption get none: the PDF has them as one.
    """
    sharing = Counter((figure.label, figure.caption) for figure in jats)
    theirs = [(figure_number(figure.label or ""), _words(figure.caption)) for figure in pdf]
    likely = []
    for own, figure in enumerate(jats):
        label = figure.label or ""
        number, words = (
            figure_number(label) or figure_number(f"Fig {label}"),
            _words(figure.caption),
        )
        for other, (its_number, its_words) in enumerate(theirs):
            shared = len(words & its_words)
            # A caption in a PDF can be cut short, but under another number it must be whole.
            if its_number == number:
                is_same = shared >= _UNDER_ONE_NUMBER * min(len(words), len(its_words))
            else:
                is_same = shared >= _UNDER_ANY_NUMBER * max(len(words), len(its_words), 5)
            if is_same and sharing[figure.label, figure.caption] == 1:
                likely.append(
                    (its_number != number, -shared / (len(words | its_words) or 1), own, other)
                )
    pairs: dict[int, int] = {}
    for *_, own, other in sorted(likely):
        if own not in pairs and other not in pairs.values():
            pairs[own] = other
    return pairs


def _words(caption: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}", caption.casefold()))
