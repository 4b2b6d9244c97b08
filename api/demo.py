"""The demo's sample: images that Radsift's dependencies ship, and generated ones marked as such."""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
import pydicom
from matplotlib import cbook, colormaps
from PIL import Image
from pydicom.pixels.processing import apply_modality_lut
from scipy import ndimage
from skimage import data as pictures

from radsift.classifiers.modality.charts import draw_chart

_GENERATED = "Generated for the demo"
_CHARTS = 8


@dataclass(frozen=True)
class _Sample:
    caption: str
    pixels: np.ndarray  # uint8


def write_sample(folder: Path) -> Path:
    """Write the images and their manifest, and return the manifest."""
    folder.mkdir(parents=True)
    collections = {
        "pydicom's test images": _scans(),
        "Matplotlib's sample data": _brain(),
        "scikit-image's sample data": _photographs(),
        _GENERATED: _generated(),
    }
    rows: list[dict[str, str]] = []
    for collection, samples in collections.items():
        for sample in samples:
            name = f"{len(rows) + 1:02}"
            Image.fromarray(sample.pixels).save(folder / f"{name}.jpg", quality=92)
            row = {"id": name, "image": f"{name}.jpg", "caption": sample.caption}
            rows.append(row | {"journal": collection})
    manifest = folder / "sample.jsonl"
    manifest.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return manifest


def _windowed(values: np.ndarray, centre: float, width: float) -> np.ndarray:
    return np.asarray(
        np.clip((values.astype(float) - centre) / width + 0.5, 0, 1) * 255, dtype=np.uint8
    )


def _dicom(name: str) -> np.ndarray:
    dataset = pydicom.dcmread(str(files("pydicom") / "data" / "test_files" / f"{name}.dcm"))
    return apply_modality_lut(dataset.pixel_array, dataset)


def _scans() -> Iterator[_Sample]:
    skull, vertex, spine = map(_dicom, ("J2K_pixelrep_mismatch", "693_J2KI", "CT_small"))
    for name, window_hu in (("bone", (500, 2500)), ("soft-tissue", (40, 400))):
        for what, hu in (
            ("the head, through the skull base and mastoid air cells", skull),
            ("the head, above the ventricles", vertex),
            ("a thoracic vertebra", spine),
        ):
            yield _Sample(f"Axial CT of {what}, in a {name} window.", _windowed(hu, *window_hu))
    abdomen = _windowed(_dicom("examples_overlay"), 380, 760)
    yield _Sample("Axial MRI of the upper abdomen, through the liver, spleen and kidneys.", abdomen)
    # Cropped to leave out the text that the scanners burned in.
    node = _dicom("examples_jpeg2k")[110:335, 40:600]
    yield _Sample("Power Doppler ultrasound of a lymph node, showing its vessels.", node)
    heart = _dicom("examples_ybr_color")[:, 20:215, 60:270]
    for frame in (0, 10, 20):
        yield _Sample(f"Apical view of the heart, frame {frame + 1} of a cine loop.", heart[frame])


def _brain() -> Iterator[_Sample]:
    packed = Path(cbook.get_sample_data("s1045.ima.gz", asfileobj=False)).read_bytes()
    values = np.frombuffer(gzip.decompress(packed), ">u2").reshape(256, 256)
    yield _Sample("MRI of the brain.", _windowed(values, 100, 200))


def _photographs() -> Iterator[_Sample]:
    yield _Sample("Fundus photograph of a normal left eye.", pictures.retina())
    yield _Sample(
        "Microaneurysms of diabetic retinopathy in a fundus image.", pictures.microaneurysms()
    )
    yield _Sample(
        "Colonic glands with immunohistochemical staining.", pictures.immunohistochemistry()
    )
    yield _Sample("Phase microscopy of a cell floating in saline.", pictures.cell())


def _generated() -> Iterator[_Sample]:
    rng = np.random.default_rng(0)
    phantom = pictures.shepp_logan_phantom()
    yield _Sample("Generated: CT of the Shepp-Logan head phantom.", _windowed(phantom, 0.25, 0.5))
    for name, blur_px, palette in (("PET", 4, "hot"), ("SPECT", 10, "gray_r")):
        counts = ndimage.gaussian_filter(rng.poisson(np.minimum(phantom, 0.4)) * 1.0, blur_px)
        coloured = colormaps[palette](counts / counts.max(), bytes=True)[..., :3]
        yield _Sample(f"Generated: simulated {name} of a head phantom.", coloured)
    for seed in range(1000, 1000 + _CHARTS):
        kind, pixels = draw_chart(seed)
        yield _Sample(f"Generated: {kind} of random numbers.", pixels)
