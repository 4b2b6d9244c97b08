"""Generated head CT, with clots of textbook shapes. It checks the method, and no accuracy."""

import json

import numpy as np
from PIL import Image

from radsift.classifiers.pathology import WORDS

SIDE_PX, SPACING_MM = 144, 1.25
REPORTS = {
    "epidural": "There is a biconvex extradural haematoma.",
    "intraparenchymal": "Large haemorrhagic contusion.",
    "intraventricular": "Blood layers in the lateral ventricle.",
    "subarachnoid": "Traumatic SAH.",
    "subdural": "Acute subdural hematoma.",
}
DENIALS = {
    "epidural": "No EDH.",
    "intraparenchymal": "No intracerebral haemorrhage.",
    "intraventricular": "There is no intraventricular blood.",
    "subarachnoid": "Subarachnoid haemorrhage is not seen.",
    "subdural": "No evidence of SDH.",
}

_Y, _X = (np.mgrid[:SIDE_PX, :SIDE_PX] - SIDE_PX / 2) * SPACING_MM
_RADII_MM = np.array([76, 62])
_OUT = np.hypot(_Y / _RADII_MM[0], _X / _RADII_MM[1])  # 1 at the skull's inner table.


def disc(centre_mm, radius_mm):
    return np.hypot(_Y - centre_mm[0], _X - centre_mm[1]) < radius_mm


def clot(word, angle=0.0, size=1.0):
    """At this angle from the image's right. A "sinus" is normal, but as dense as a clot."""
    wall = _RADII_MM * [np.sin(angle), np.cos(angle)]
    turn = np.angle(np.exp(1j * (np.arctan2(_Y / _RADII_MM[0], _X / _RADII_MM[1]) - angle)))
    shapes = {
        "epidural": disc(wall * 1.12, 23 * size),
        "subdural": 1 - 0.11 * size * (1 - (turn / 0.9) ** 2) < _OUT,
        "intraparenchymal": disc(wall * 0.58, 13 * size),
        "intraventricular": np.hypot(_Y / 2, _X - np.sign(wall[1]) * 8) < 5 * size,
        "subarachnoid": (np.abs(turn) * _OUT < 0.03 * size) & (_OUT > 0.55) & (_OUT < 0.92),
        "sinus": disc((_RADII_MM[0], 0), 7),
    }
    return shapes[word] & (_OUT < 1)


def head(blood=False, seed=0):  # noqa: FBT002  A mask.
    """In HU: air, scalp, skull, brain and two ventricles."""
    hu = np.select([_OUT < 1, _OUT < 1.09, _OUT < 1.16], [30.0, 1200, 40], -1000)
    hu[np.hypot(_Y / 2, np.abs(_X) - 8) < 7] = 6
    return np.where(blood, 68, hu) + np.random.default_rng(seed).normal(0, 3, hu.shape)


def write_slice(folder, name, clots, *, normal=False, outlined=False, **cells):
    """The manifest's row for a slice with these masks, by word. `normal` is dense, but no clot."""
    reference = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    for word, mask in clots.items():
        reference[mask] = WORDS.index(word) + 1
    hu = head((reference > 0) | normal, seed=list(name.encode()))
    Image.fromarray((hu + 1024).astype(np.uint16)).save(folder / f"{name}.png", compress_level=1)
    Image.fromarray(reference).save(folder / f"{name}-mask.png")
    return {
        "id": name, "image": f"{name}.png", "reference_mask": f"{name}-mask.png", "modality": "ct",
        "anatomy": "brain", "spacing_mm": SPACING_MM, "rescale_intercept": -1024,
        **({"mask": f"{name}-mask.png"} if outlined else {}), **cells,
    }  # fmt: skip


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def cohort(patients=25):
    """Each patient's clots, by word. Every patient has two kinds, so no report names one alone."""
    rng = np.random.default_rng(0)
    for n in range(patients):
        words = WORDS[n % 5], WORDS[(n + 1 + n // 5 % 4) % 5]
        angles = rng.uniform(-0.4, 0.4, 2) + rng.permutation([0, np.pi])
        yield {w: clot(w, a, rng.uniform(0.9, 1.1)) for w, a in zip(words, angles, strict=True)}


def write_cohort(folder):
    """Two slices a patient, with the report on the first only. The last five scans are normal."""
    rows = []
    for n, clots in enumerate([*cohort(), *[{}] * 5]):
        report = " ".join((REPORTS if word in clots else DENIALS)[word] for word in WORDS)
        for number, said in enumerate([{"report": report}, {}]):
            normal = number == 1 and clot("sinus")
            cells = {"patient": f"p{n}", "series": "1", "slice": number, **said}
            rows.append(write_slice(folder, f"p{n}-{number}", clots, normal=normal, **cells))
    return write_rows(folder / "cohort.jsonl", rows)
