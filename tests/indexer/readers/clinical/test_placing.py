"""Segmentations and structure sets on their images."""

import shutil
from collections import Counter

import nibabel
import nrrd
import numpy as np
import pytest
from pydicom import uid

from radsift.indexer.readers.clinical.dicom_outlines import dicom_outlines
from radsift.indexer.readers.clinical.dicom_series import folder_stack
from radsift.indexer.readers.clinical.placing import sections
from tests.studies import (
    SERIES,
    SPACING_MM,
    at_mm,
    box,
    corners,
    hu,
    saved,
    write_ct,
    write_rtstruct,
    write_seg,
)

SMALL, LARGE = (10, 10, 13, 13), (8, 12, 20, 30)


@pytest.fixture(scope="module")
def ct(tmp_path_factory):
    return write_ct(tmp_path_factory.mktemp("ct"), StudyDescription="CT CHEST")


def assert_large_on_slice_2(found):
    lesion, crop = found.only()
    assert (lesion.kind, lesion.slice, lesion.spacing_mm) == ("lesion", 2, SPACING_MM)
    assert np.array_equal(crop.mask, box(*LARGE))
    assert np.array_equal(crop.pixels + lesion.rescale_intercept, hu(1))


def test_a_segment_is_one_lesion_on_its_largest_slice_and_its_series_gives_no_scans(
    read, ct, tmp_path
):
    write_seg(tmp_path / "s", [(1, box(*SMALL), at_mm(0)), (1, box(*LARGE), at_mm(1))], ["nodule"])
    assert_large_on_slice_2(found := read(ct, tmp_path))
    assert found.descriptions[0].caption == "Lung lesion (nodule)"
    assert read(ct, tmp_path, anatomy="Liver").descriptions[0].anatomy == "liver"


def test_a_segment_on_a_finer_cropped_and_mirrored_grid_is_placed_by_coordinates(
    read, ct, tmp_path
):
    mask = box(*LARGE)[5:22, 10:33].repeat(3, axis=0).repeat(3, axis=1)[:, ::-1]
    frames = [
        (1, mask & False, at_mm(0, 5 - 1 / 3, 32 + 1 / 3)),
        (1, mask, at_mm(1.2, 5 - 1 / 3, 32 + 1 / 3)),
    ]
    write_seg(tmp_path / "s", frames, cosines=(-1, 0, 0, 0, 1, 0), spacing_mm=(0.166667, 0.266667))
    assert_large_on_slice_2(read(ct, tmp_path))


def test_a_segment_drawn_in_coronal_planes_is_placed_on_axial_images(read, ct, tmp_path):
    coronal = box(1, 12, 2, 30, (3, 48))
    frames = [(1, coronal, at_mm(0, row)) for row in range(8, 20)]
    write_seg(tmp_path / "s", frames, cosines=(1, 0, 0, 0, 0, 1), spacing_mm=(2, 0.8))
    assert_large_on_slice_2(read(ct, tmp_path))


@pytest.mark.parametrize(
    ("kind", "inside", "outside"), [("FRACTIONAL", 200, 100), ("LABELMAP", 1, 0)]
)
def test_fractional_segments_and_label_maps_are_read(read, ct, tmp_path, kind, inside, outside):
    values = np.where(box(*LARGE), inside, outside).astype(np.uint8)
    write_seg(tmp_path / "s", [(1, values, at_mm(1))], SegmentationType=kind)
    assert_large_on_slice_2(read(ct, tmp_path))


def test_a_segment_on_an_image_with_no_position_is_placed_by_its_uid(read, tmp_path):
    image = saved(tmp_path / "us", uid.UltrasoundImageStorage, hu(0), Modality="US")
    write_seg(tmp_path / "s", [(1, box(*LARGE), str(image.SOPInstanceUID))])
    assert np.array_equal(read(tmp_path).only()[1].mask, box(*LARGE))


def test_contours_with_wrong_references_find_the_patients_series_whose_planes_they_share(
    read, ct, tmp_path
):
    write_ct(tmp_path, [0], "1.2.3.0", ImagePositionPatient=at_mm(1.3))
    write_ct(tmp_path, [1], "1.2.3.1.1", PatientID="another")
    write_ct(tmp_path, [1], "1.2.3.1.2", FrameOfReferenceUID="4.4")
    write_rtstruct(
        tmp_path / "rs", {"GTV": [(1, corners(*LARGE)), (2, corners(*SMALL))]}, series="1.2.3.1.2"
    )
    found = read(ct, tmp_path)
    assert Counter(d.kind for d in found.descriptions) == {"lesion": 1, "scan": 3}
    del found.items[1:]
    assert_large_on_slice_2(found)


def test_bad_regions_are_refused_by_name_while_one_with_a_hole_goes_on(read, ct, tmp_path):
    regions = {
        "empty": [],
        "outside": [(1, corners(90, 90, 99, 99))],
        "above": [(1.0 + 9, corners(*LARGE))],
        "ring": [(1, corners(10, 14, 13, 18)), (1, corners(*LARGE))],
        "BODY": [(1, corners(0, 0, 40, 48))],
    }
    found = read(ct, write_rtstruct(tmp_path / "rs", regions, {"BODY": "EXTERNAL"}, SERIES))
    [crop] = found.crops
    assert np.array_equal(crop.mask, box(*LARGE) & ~box(10, 14, 13, 18))
    assert found.causes["region 1 (empty)"] == "the outline is empty"
    assert "outside" in found.causes["region 2 (outside)"]
    assert len(found.failures) == 3


def test_images_and_outlines_meet_across_packages_and_keep_their_ids(read, ct, tmp_path):
    write_rtstruct(tmp_path / "outlines" / "rs", {"GTV": [(1, corners(*LARGE))]})
    zips = [
        shutil.make_archive(tmp_path / "zips" / f.name, "zip", f)
        for f in (ct, tmp_path / "outlines")
    ]
    assert len(zips) == 2
    assert_large_on_slice_2(packed := read(tmp_path / "zips"))
    assert packed.items[0].id == read(ct, tmp_path / "outlines", source="other").items[0].id
    assert "images were not found" in read(tmp_path / "outlines").causes["region 1 (GTV)"]


def dice(outline, stack, reference):
    """In 3D. `reference` runs as the patient's axes do: slices upwards, rows, columns."""
    frames = sorted(stack.frames, key=lambda frame: frame.plane.origin_mm[2])
    ours = np.zeros(reference.shape, bool)
    for section in sections(outline, stack):
        ours[frames.index(section.frame)] = section.mask
    return 2 * (ours & reference).sum() / (ours.sum() + reference.sum())


def test_real_segmentations_agree_with_their_nrrd_copies(formats):
    folder = formats / "ct-seg"
    stack, [liver] = folder_stack(folder / "ct"), dicom_outlines(folder / "liver.dcm")
    assert dice(liver, stack, nrrd.read(str(folder / "liver_seg.nrrd"))[0].T > 0) >= 0.98
    copies = [nrrd.read(str(file))[0].T for file in folder.glob("partial*.nrrd")]
    segments = dicom_outlines(folder / "partial_overlaps.dcm")
    scores = [
        dice(s, stack, np.any([c == n for c in copies], axis=0)) for n, s in enumerate(segments, 1)
    ]
    assert scores == [1] * 5


@pytest.mark.parametrize("modality", ["CT", "PET"])
def test_real_structure_sets_agree_with_their_nifti_copies(formats, modality):
    folder = formats / f"{modality.lower()}-rtstruct"
    [outline] = dicom_outlines(folder / "mask" / "RS.dcm")
    copy = np.asarray(nibabel.load(formats / "nifti" / f"{modality}_mask.nii.gz").dataobj).T > 0
    assert dice(outline, folder_stack(folder / "image"), copy) >= 0.98


def test_the_real_formats_give_their_lesions_and_refuse_only_what_lacks_images(read, formats):
    found = read(formats)
    assert Counter(d.kind for d in found.descriptions) == {"lesion": 22, "scan": 13}
    causes = Counter(failure.cause.split(";")[0] for failure in found.failures)
    assert causes == {
        "its images were not found": 21,
        "its segmentation was not found": 1,
        "it marks a point, and outlines no area": 1,
    }
    spaced = [
        c
        for d, c in zip(found.descriptions, found.crops, strict=True)
        if d.spacing_mm == (0.976562,) * 2
    ]
    from_dicom, from_nifti = spaced
    assert np.array_equal(
        from_dicom.pixels[from_dicom.mask].max(), from_nifti.pixels[from_nifti.mask].max()
    )
    marked = [d for d in found.descriptions if d.from_diameter]
    assert [d.anatomy for d in marked if "lidc-soft-tissue" in d.given_terms] == ["lung"] * 5
