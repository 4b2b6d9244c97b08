"""Which part of the body an image or a lesion belongs to."""

from collections.abc import Iterable

from radsift.classifiers.anatomy import anatomy_named
from radsift.indexer.readers.clinical.wording import letter_runs

# DICOM's and radiographers' words, which no caption uses.
_IN_HEADERS = {
    "abd": "abdomen", "abdomenpelvis": "abdomen", "chestabdomen": "chest",
    "chestabdpelvis": "chest", "extremity": "extremity", "wholebody": "whole-body",
    **dict.fromkeys(("rul", "rml", "rll", "lul", "lll"), "lung"),
}  # fmt: skip
_WIDE = frozenset(["chest", "abdomen", "pelvis", "neck", "extremity", "whole-body"])
_IN_THE_CHEST = frozenset(["nodule", "nodules", "ggo", "ggn"])


def anatomy_of(sites: Iterable[str], region_words: Iterable[str]) -> str | None:
    """From an outline's words, and then its image's. A nodule in the chest is in the lung."""
    sites = list(sites)
    parts = [part for text in (*sites, *region_words) if (part := _part_named(text))]
    if organ := next((part for part in parts if part not in _WIDE), None):
        return organ
    is_nodule = any(not _IN_THE_CHEST.isdisjoint(letter_runs(site)) for site in sites)
    return "lung" if is_nodule and "chest" in parts else next(iter(parts), None)


def _part_named(text: str) -> str | None:
    others = (_IN_HEADERS[word] for word in letter_runs(text) if word in _IN_HEADERS)
    return anatomy_named(text) or next(others, None)
