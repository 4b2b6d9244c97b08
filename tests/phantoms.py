"""Generated liver lesions. They check that a method works, and say nothing of its accuracy."""

import json

import numpy as np
from PIL import Image
from scipy import ndimage

from radsift.classifiers.lesions.view import Lesion

SIDE = 96
LIVER_HU = 110


def phantom(seed, *, hu=50, blur=0.6, mottle=0, radii=(14, 14), lobes=0, angle=0):
    rng = np.random.default_rng(seed)
    rows, columns = np.indices((SIDE, SIDE)) - (SIDE - 1) / 2
    turned = (columns + 1j * rows) * np.exp(-1j * angle)
    mask = np.hypot(turned.real / radii[0], turned.imag / radii[1]) < 1 + lobes * np.cos(
        5 * np.angle(turned)
    )
    inside = hu + 6 * mottle * ndimage.gaussian_filter(rng.normal(size=mask.shape), 1.8)
    cover = ndimage.gaussian_filter(mask.astype(float), blur)
    pixels = cover * inside + (1 - cover) * LIVER_HU + rng.normal(0, 4, mask.shape)
    return Lesion(pixels.astype(np.float32), mask, (0.7, 0.7), is_hu=True)


def annotated_phantom(seed):
    """Its margin and its uniformity go by the seed's last two bits."""
    is_blurred, is_mottled = seed & 1, seed >> 1 & 1
    size = 10 + seed * 7 % 8
    lesion = phantom(
        seed, blur=3 if is_blurred else 0.6, mottle=25 * is_mottled, radii=(size, size)
    )
    margin = "poorly-defined-margin" if is_blurred else "circumscribed-margin"
    return lesion, [margin, "heterogeneous" if is_mottled else "homogeneous"]


def write_phantoms(folder, seeds, column="reference_terms", **cells):
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for seed in seeds:
        lesion, terms = annotated_phantom(seed)
        Image.fromarray(np.rint(lesion.pixels + 1024).astype(np.uint16)).save(
            folder / f"{seed}.png"
        )
        Image.fromarray(lesion.mask).save(folder / f"{seed}-mask.png")
        row = {
            "id": f"p{seed}", "image": f"{seed}.png", "mask": f"{seed}-mask.png",
            "modality": "ct", "anatomy": "liver", "spacing_mm": 0.7, "rescale_intercept": -1024,
            "diagnosis": "metastasis" if seed & 1 else "cyst", "patient": f"c{seed}", column: terms,
        }  # fmt: skip
        lines.append(json.dumps(row | cells) + "\n")
    (folder / "lesions.jsonl").write_text("".join(lines))
    return folder / "lesions.jsonl"
