"""What the names of NIfTI and NRRD files say: which is a mask, of which image, and the modality."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

_MASK_WORDS = frozenset(
    [
        "mask",
        "masks",
        "seg",
        "segs",
        "segmentation",
        "segmentations",
        "label",
        "labels",
        "labelmap",
        "roi",
        "rois",
        "gt",
        "truth",
        "gtv",
        "labelstr",
        "labelsts",
        "annotation",
        "annotations",
    ]
)
_IMAGE_WORDS = frozenset(
    [
        "image",
        "images",
        "img",
        "imaging",
        "vol",
        "volume",
        "volumes",
        "scan",
        "imagestr",
        "imagests",
    ]
)
_MODALITIES = {
    "ct": "ct", "cta": "ct", "pet": "pet", "suv": "pet", "spect": "nuclear",
    **dict.fromkeys(("mr", "mri", "flair", "dwi", "adc", "t1w", "t2w", "t1ce", "t1c"), "mri"),
}  # fmt: skip
_WEAK_MRI = re.compile(r"(?i)(?<![a-z])t[12](?![a-z0-9])")

_Key = tuple[str, ...]


def bare_name(file: Path) -> str:
    return re.sub(r"(?i)\.(nii(\.gz)?|nrrd)$", "", file.name)


def is_named_a_mask(file: Path) -> bool | None:
    """By its own name, or else its folder's. None if neither says."""
    for name in (bare_name(file), file.parent.name):
        words = set(_words(name))
        is_mask, is_image = bool(words & _MASK_WORDS), bool(words & _IMAGE_WORDS)
        # A folder such as "ct-seg" holds images too.
        if is_mask != is_image and (name != file.parent.name or len(words) == 1):
            return is_mask
    return None


def modality_named(file: Path) -> str | None:
    for name in (bare_name(file), file.parent.name):
        named = {_MODALITIES.get(word) for word in re.findall(r"t[12][a-z]+|[a-z]+", name.lower())}
        if named := named - {None} or ({"mri"} if _WEAK_MRI.search(name) else set()):
            return named.pop() if len(named) == 1 else None
    return None


class Images:
    """Finds a mask's images among those in its folder, the one above, and folders like `images`."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._whole: dict[tuple[Path, _Key], list[Path]] = defaultdict(list)
        self._starting: dict[tuple[Path, _Key], list[Path]] = defaultdict(list)
        for file in files:
            key = _key(file)
            for home in {file.parent, _home(file)}:
                self._whole[home, key].append(file)
                for length in range(len(key) + 1):
                    self._starting[home, key[:length]].append(file)

    def of(self, mask: Path) -> list[Path]:
        """Those of the same name, or a longer one, or a shorter; or else the folder's only one."""
        key = _key(mask)
        for home in dict.fromkeys((mask.parent, _home(mask))):
            shorter = (self._whole.get((home, key[:n])) for n in range(len(key) - 1, 0, -1))
            longer = self._starting.get((home, key))
            for found in (self._whole.get((home, key)), longer, *shorter):
                if found:
                    return found
            # Numbers that differ are those of different patients.
            everything = self._starting.get((home, ()), [])
            if len(everything) == 1 and not (_numbers(key) and _numbers(_key(everything[0]))):
                return everything
        return []


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", name.lower())


def _key(file: Path) -> _Key:
    words = (word for word in _words(bare_name(file)) if word not in _MASK_WORDS | _IMAGE_WORDS)
    return tuple(word.lstrip("0") or "0" for word in words)


def _numbers(key: _Key) -> bool:
    return any(
        word.isdigit() and before != "t" for before, word in zip(("", *key), key, strict=False)
    )


def _home(file: Path) -> Path:
    words = set(_words(file.parent.name))
    return file.parent.parent if words & (_MASK_WORDS | _IMAGE_WORDS) else file.parent
