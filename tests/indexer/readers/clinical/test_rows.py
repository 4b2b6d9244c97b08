import numpy as np
import pytest
from PIL import Image

from radsift.api import RadsiftError, open_archive
from radsift.indexer.readers.clinical.rows import read_row
from radsift.indexer.readers.tables import read_rows
from radsift.indexer.readers.walk import Walk
from tests.samples import PLANTED_NAME, write_lesions, write_manifest
from tests.studies import SERIES, Read, at_mm, box, hu, write_ct, write_nifti, write_seg


def test_a_lesion_keeps_a_lossless_crop_with_its_margin_and_spacing(read, tmp_path):
    lesion, crop = read(
        write_lesions(tmp_path / "in", [{"spacing_mm": "0,7", "anatomy": "Lungs"}])
    ).only()
    assert (lesion.caption, lesion.spacing_mm, lesion.age) == (
        "Lung lesion: hamartoma",
        (0.7, 0.7),
        90,
    )
    with Image.open(tmp_path / "in" / f"{PLANTED_NAME}.png") as original:
        assert np.array_equal(crop.pixels, np.asarray(original)[68:142, 88:162])
    assert np.array_equal(crop.mask, box(32, 32, 42, 42, (74, 74)))


def test_training_reads_a_row_with_no_key_and_a_head_ct_keeps_its_whole_slice(tmp_path):
    manifest = write_lesions(tmp_path / "in", [{"anatomy": "head", "modality": "CT"}])
    case = read_row(manifest, next(read_rows(manifest)))
    assert (case.patient, case.description.patient) == (PLANTED_NAME, None)
    assert (case.description.anatomy, case.crop.mask.shape) == ("brain", (200, 300))


def test_rows_without_a_mask_are_scans_and_two_patients_share_no_series(read, tmp_path):
    rows = [
        {"id": f"{p}{n}", "mask": None, "patient": p, "series": "1", "slice": n}
        for p, n in ["a4", "a5", "b4"]
    ]
    found = read(write_lesions(tmp_path / "in", [*rows, {"mask": None, "modality": "US"}]))
    first, second, other, ultrasound = found.descriptions
    assert (first.kind, first.slice, second.slice) == ("scan", 4, 5)
    assert first.series == second.series != other.series
    assert (found.crops[0].pixels.shape, found.crops[3]) == ((200, 300), None)
    assert ultrasound.withheld


def test_a_row_may_name_dicom_and_volumes_which_are_then_read_only_for_it(read, tmp_path):
    write_ct(tmp_path / "ct")
    write_nifti(tmp_path / "image.nii", [hu(index) for index in range(3)])
    small, large = box(1, 1, 3, 3), box(8, 12, 20, 30)
    write_nifti(
        tmp_path / "labels.nii", [0 * small, small + 2 * large.astype(np.uint8), small], "RAS"
    )
    write_seg(tmp_path / "seg.dcm", [(1, small, at_mm(0)), (2, large, at_mm(1))], ["a", "b"])
    Image.fromarray(large).save(tmp_path / "mask.png")
    rows = [
        {"id": "folder", "image": "ct", "mask": "seg.dcm", "segment": 2},
        {"id": "file", "image": f"ct/{SERIES}.1", "mask": "mask.png", "rescale_intercept": -1024},
        {"id": "slice", "image": "image.nii", "mask": "mask.png", "slice": 2},
        {"id": "all", "image": "image.nii", "mask": "labels.nii"},
        {"id": "scan", "image": "image.nii"},
        {"image": "ct", "mask": "seg.dcm"},
    ]
    write_manifest(tmp_path, rows)
    found = read(tmp_path)
    assert [d.source_id for d in found.descriptions][3:] == ["all", "scan/1", "scan/2", "scan/3"]
    for lesion, crop, mask in zip(
        found.descriptions, found.crops, [large] * 3 + [large | small], strict=False
    ):
        assert np.array_equal(crop.pixels + lesion.rescale_intercept, hu(1))
        assert np.array_equal(crop.mask, mask)
    assert found.causes == {"line 6": "the mask: it holds 2 outlines; give the row a `segment`"}


def test_each_archive_has_its_own_key_and_refuses_another(archive, tmp_path):
    def patient(opened):
        return Read.of(Walk(opened.folder, opened.pseudonyms), [manifest]).only()[0].patient

    manifest = write_lesions(tmp_path / "in", [{"id": "1"}])
    with open_archive(tmp_path / "other") as other:
        assert patient(archive) != patient(other)
    (tmp_path / "other" / "pseudonym.key").replace(archive.folder / "pseudonym.key")
    for folder in (archive.folder, tmp_path / "other"):
        with open_archive(folder) as keyless, pytest.raises(RadsiftError, match="pseudonym key"):
            keyless.ingest(manifest)


@pytest.mark.parametrize(
    ("mask", "cause"),
    [(Image.new("L", (300, 200)), "mask is empty"), (Image.new("L", (9, 9), 1), "(9, 9) px")],
)
def test_a_mask_that_outlines_nothing_is_refused(read, tmp_path, mask, cause):
    manifest = write_lesions(tmp_path / "in", [{}])
    mask.save(tmp_path / "in" / "mask.png")
    assert cause in read(manifest).causes["line 1"]


def test_a_cell_that_could_be_misread_is_refused(read, tmp_path):
    rows = [{"rescale_intercept": "-1,024"}, {"spacing_mm": "#DIV/0!"}, {"image": "x" * 300}]
    causes = read(write_lesions(tmp_path / "in", rows)).causes.values()
    assert [cause.partition(":")[0] for cause in causes] == [
        "rescale_intercept",
        "spacing_mm",
        "the image",
    ]


def test_real_lesions_and_scans_are_read(read, real_data):
    found = read(real_data / "liver-lesions", real_data / "head-ct")
    assert (len(found.items), found.failures, found.passed_over) == (160 + 72, [], {})
    assert all(item.image for item in found.items)
