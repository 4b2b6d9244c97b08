from pathlib import Path

import nrrd
import numpy as np
import pytest

from radsift.indexer.readers.clinical.pairing import Images
from tests.studies import GAP_MM, ORIGIN_MM, SPACING_MM, box, hu, write_ct, write_nifti

SLICES = [hu(index) for index in range(3)]
MASKS = [box(1, 1, 3, 3), box(8, 12, 20, 30), box(0, 0, 0, 0)]


def write_nrrd(path, layers, **header):
    """In NIfTI's space rather than DICOM's."""
    steps = np.vstack([[np.nan] * 3, np.diag([-SPACING_MM[1], -SPACING_MM[0], GAP_MM])])
    place = {
        "space": "right-anterior-superior",
        "space directions": steps,
        "space origin": ORIGIN_MM * [-1, -1, 1],
    }
    nrrd.write(str(path), np.array(layers, np.uint8).transpose(0, 3, 2, 1), place | header)


@pytest.mark.parametrize(("image", "mask"), [("LPS", "RAS"), ("RAS", "SLA"), ("PSR", "LPI")])
def test_an_image_and_a_mask_in_any_orientation_give_what_dicom_gives(read, tmp_path, image, mask):
    write_nifti(tmp_path / "liver_3.nii.gz", SLICES, image)
    write_nifti(tmp_path / "liver_3_mask.nii", MASKS, mask)
    lesion, crop = read(tmp_path).only()
    assert (lesion.given_modality, lesion.anatomy, lesion.spacing_mm) == ("ct", "liver", SPACING_MM)
    assert np.array_equal(crop.pixels + lesion.rescale_intercept, SLICES[1])
    assert np.array_equal(crop.mask, MASKS[1])


def test_slicers_layers_are_named_lesions_on_a_dicom_series_beside_them(read, tmp_path):
    write_ct(tmp_path / "series")
    names = {
        "Segment0_Name": "renal cyst",
        "Segment1_Name": "empty",
        "Segment1_Layer": 0,
        "Segment1_LabelValue": 2,
    }
    write_nrrd(tmp_path / "drawn.nrrd", [MASKS, MASKS[::-1]], **names)
    found = read(tmp_path)
    assert [d.caption for d in found.descriptions] == ["Kidney lesion (renal cyst)", "Lesion"]
    assert np.array_equal(found.crops[0].mask, MASKS[1])
    assert found.causes == {"label 2 (empty)": "the outline is empty"}


def test_a_volume_with_no_mask_gives_scans_that_are_not_hu_unless_it_is_ct(read, tmp_path):
    found = read(write_nifti(tmp_path / "sub-1_T1w.nii", [image + 1000 for image in SLICES]))
    assert [
        (d.kind, d.slice, d.given_modality, d.rescale_intercept) for d in found.descriptions
    ] == [("scan", index, "mri", None) for index in (1, 2, 3)]


def test_a_damaged_volume_and_one_that_points_to_another_file_are_refused(read, tmp_path):
    cut = write_nifti(tmp_path / "image.nii.gz", SLICES)
    cut.write_bytes(cut.read_bytes()[:-40])
    (tmp_path / "b.nrrd").write_text(
        "NRRD0004\ntype: uchar\ndimension: 2\nsizes: 2 2\nencoding: raw\ndata file: image.nii.gz\n\n"
    )
    found = read(tmp_path)
    assert (found.items, [f.cause[:22] for f in found.failures]) == (
        [],
        ["its voxels are in anot", "the NIfTI file is dama"],
    )


@pytest.mark.parametrize(
    ("mask", "paired", "others"),
    [
        ("d/case1_mask", "d/case1_image", "d/case10_image d/case1_old"),
        ("d/segmentation-0", "d/volume-0", "d/volume-1"),
        ("d/labelsTr/liver_7", "d/imagesTr/liver_7_0000", "d/imagesTr/liver_70_0000"),
        ("d/p3_seg", "d/p3_t1 d/p3_flair", "d/p4_t1"),
        ("d/p3_tumour_mask", "d/p3", "d/p4"),
        ("d/p1/segmentations/liver", "d/p1/ct", "d/p2/ct"),
        ("d/case2_mask", "", "d/case1"),
    ],
)
def test_a_mask_finds_its_images_by_name(mask, paired, others):
    def paths(names):
        return [Path(f"{name}.nii.gz") for name in names.split()]

    assert Images(paths(f"{paired} {others}")).of(*paths(mask)) == paths(paired)
