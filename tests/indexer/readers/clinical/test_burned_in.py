import numpy as np
import pytest
from PIL import Image
from pydicom import uid
from scipy import ndimage

from radsift.indexer.readers.clinical.burned_in import text_in
from radsift.indexer.readers.clinical.uploads import read_upload
from tests.studies import box, item, saved, with_text, write_seg

SIZE = (120, 160)
TISSUE = (ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 60, SIZE), 2) + 90).astype(
    np.uint8
)
TISSUE[100:, :20] = 255
NAMED, INK = with_text(TISSUE, "DOE JOHN 1954")


@pytest.mark.parametrize(
    ("sop_class", "pixels", "header", "why"),
    [
        (uid.UltrasoundImageStorage, TISSUE, {"Modality": "US"}, "ultrasound"),
        (uid.SecondaryCaptureImageStorage, TISSUE, {"Modality": "CT"}, "screen captures"),
        (uid.CTImageStorage, TISSUE, {"ImageType": ["DERIVED", "SCREEN SAVE"]}, "screen captures"),
        (uid.MRImageStorage, TISSUE, {"BurnedInAnnotation": "YES"}, "header says"),
        (uid.MRImageStorage, NAMED, {}, "text is burned"),
    ],
)
def test_a_frame_that_may_show_a_name_is_withheld_whatever_its_header_denies(
    read, tmp_path, sop_class, pixels, header, why
):
    saved(tmp_path / "a", sop_class, pixels, **({"BurnedInAnnotation": "NO"} | header))
    scan, crop = read(tmp_path).only()
    assert crop is None
    assert why in scan.withheld


def outlined(folder, mask, **header):
    image = saved(folder / "us", uid.UltrasoundImageStorage, NAMED, Modality="US", **header)
    write_seg(folder / "seg", [(1, mask, str(image.SOPInstanceUID))])
    return folder


def test_text_beside_a_lesion_is_blanked_and_the_lesion_is_untouched(read, tmp_path):
    _, crop = read(outlined(tmp_path, mask := box(30, 20, 50, 60, SIZE))).only()
    assert np.ptp(crop.pixels[INK[:82, :92]]) == 0
    assert np.array_equal(crop.pixels[crop.mask], TISSUE[mask])
    assert np.ptp(read_upload((tmp_path / "us").read_bytes()).pixels[INK]) == 0


def test_a_lesion_with_text_across_it_is_withheld(read, tmp_path):
    lesion, crop = read(outlined(tmp_path, box(0, 0, 50, 60, SIZE))).only()
    assert (crop, lesion.withheld) == (None, "text is burned into it")


def test_a_crop_stays_within_the_image_region_of_an_ultrasound_screen(read, tmp_path):
    region = item(
        RegionSpatialFormat=1, RegionLocationMinX0=10, RegionLocationMinY0=25,
        RegionLocationMaxX1=69, RegionLocationMaxY1=59,
    )  # fmt: skip
    _, crop = read(
        outlined(tmp_path, box(30, 20, 50, 60, SIZE), SequenceOfUltrasoundRegions=[region])
    ).only()
    assert np.array_equal(crop.pixels, TISSUE[25:60, 10:70])


def test_real_anatomy_is_not_taken_for_text(real_data):
    files = [
        *(real_data / "head-ct" / "images").iterdir(),
        *(real_data / "liver-lesions" / "images").iterdir(),
    ]
    for file in files:
        with Image.open(file) as picture:
            assert text_in(np.asarray(picture)) is None, file.name
