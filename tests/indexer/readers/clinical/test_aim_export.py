import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radsift.classifiers.errors import RadsiftError
from radsift.indexer.crops import Crop
from radsift.indexer.readers.clinical.aim_export import aim_files
from radsift.search.record import Record
from tests.studies import SHAPE, box, hu

ORIGINS = {
    "spiculated-margin": "given",
    "lobulated-margin": "corrected",
    "own-term": "given",
    "round": "predicted",
}
RECORD = Record.model_construct(
    id="a" * 24, kind="lesion", modality="ct", anatomy="lung", spacing_mm=(0.703125, 0.5), age=61.0,
    rescale_intercept=-1024.0, window=(-600.0, 1500.0), sex="female", diagnosis="Fibroadenoma&Phyllodes tumor",
    terms=tuple(ORIGINS), term_origins=ORIGINS, from_diameter=True,
)  # fmt: skip


def read_back(read, folder, record, crop):
    for name, data in aim_files(record, crop).items():
        (folder / name).write_bytes(data)
    return read(folder).only()


@settings(max_examples=12)
@given(st.integers(0, 10_000), st.floats(0.2, 0.9))
def test_any_mask_comes_back_exactly(read, tmp_path_factory, seed, density):
    mask = np.random.default_rng(seed).random((14, 17)) < density
    _, crop = read_back(read, tmp_path_factory.mktemp("aim"), RECORD, Crop(hu(0)[:14, :17], mask))
    assert np.array_equal(crop.mask, mask)


def test_hu_spacing_anatomy_and_peoples_terms_come_back_but_no_prediction(read, tmp_path):
    mask = box(5, 5, 30, 30) & ~box(9, 9, 25, 25) | box(12, 12, 15, 15)
    lesion, crop = read_back(read, tmp_path, RECORD, Crop((hu(0) + 1024).astype(np.uint16), mask))
    assert np.array_equal(crop.pixels + lesion.rescale_intercept, hu(0))
    assert np.array_equal(crop.mask, mask)
    for name in ("spacing_mm", "anatomy", "diagnosis", "window", "age", "sex", "from_diameter"):
        assert getattr(lesion, name) == getattr(RECORD, name)
    assert lesion.given_terms == ("spiculated-margin", "lobulated-margin", "own-term")
    text = (tmp_path / f"{RECORD.id}.xml").read_text()
    assert 'code="RID5713" codeSystemName="RadLex"' in text
    assert [text.count(f'includeFlag value="{flag}"') for flag in ("true", "false")] == [2, 1]


@pytest.mark.parametrize(("modality", "scale"), [("ultrasound", 255), ("pet", 7.3)])
def test_pixels_that_are_not_hu_come_back_as_such(read, tmp_path, modality, scale):
    pixels = np.linspace(0, scale, SHAPE[0] * SHAPE[1]).reshape(SHAPE).astype(type(scale))
    record = RECORD.model_copy(
        update={"modality": modality, "rescale_intercept": None, "anatomy": "soft-tissue"}
    )
    lesion, crop = read_back(read, tmp_path, record, Crop(pixels, box(9, 9, 25, 25)))
    assert (lesion.given_modality, lesion.rescale_intercept, lesion.anatomy) == (
        modality,
        None,
        "soft-tissue",
    )
    assert np.allclose(crop.pixels, pixels, atol=1e-4)


def test_a_scan_cannot_be_exported():
    with pytest.raises(RadsiftError, match="no outline"):
        aim_files(RECORD, Crop(hu(0)))
