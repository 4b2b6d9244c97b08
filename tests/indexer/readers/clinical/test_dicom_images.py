import numpy as np
import pydicom
import pytest
from pydicom import uid

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.clinical.uploads import read_upload
from tests.samples import encoded, picture
from tests.studies import SERIES, SPACING_MM, at_mm, code, hu, item, saved, write_ct


def test_each_slice_without_an_outline_is_a_scan_in_true_hu(read, tmp_path):
    windows = {"WindowCenter": [40, -600], "WindowWidth": [400, 1500]}
    found = read(
        write_ct(tmp_path, [0, 1, 2, 5], PatientAge="093Y", BodyPartExamined="HEAD", **windows)
    )
    assert [scan.slice for scan in found.descriptions] == [1, 2, 3, 6]
    assert np.array_equal(found.crops[3].pixels + found.descriptions[3].rescale_intercept, hu(5))
    assert {
        (d.kind, d.given_modality, d.anatomy, d.age, d.spacing_mm, d.window, d.series)
        for d in found.descriptions
    } == {("scan", "ct", "brain", 90, SPACING_MM, (40, 400), found.descriptions[0].series)}


def test_slices_are_numbered_by_position_and_each_phase_is_a_series(read, tmp_path):
    for index in range(6):
        position = {"ImagePositionPatient": at_mm(index % 3), "InstanceNumber": 10 * index + 1}
        write_ct(tmp_path, [index], **position)
    scans = read(tmp_path).descriptions
    assert [scan.slice for scan in scans] == [1, 2, 3, 31, 32, 33]
    assert len({scan.series for scan in scans[:3]}) == 1 < len({scan.series for scan in scans})


def test_enhanced_ct_takes_each_frames_own_rescale(read, tmp_path):
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
        PixelMeasuresSequence=[item(PixelSpacing=list(SPACING_MM))],
        FrameAnatomySequence=[item(AnatomicRegionSequence=code("Liver"))],
    )
    frames = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=at_mm(index))],
            PixelValueTransformationSequence=[item(RescaleSlope=slope, RescaleIntercept=-1000)],
        )
        for index, slope in enumerate([1, 0.5])
    ]
    saved(
        tmp_path / "ct.dcm", uid.EnhancedCTImageStorage, np.stack([hu(0) + 1000, 2 * hu(1) + 2000]),
        Modality="CT", SharedFunctionalGroupsSequence=[shared], PerFrameFunctionalGroupsSequence=frames,
    )  # fmt: skip
    found = read(tmp_path)
    assert np.array_equal([crop.pixels for crop in found.crops], [hu(0), hu(1)])
    assert {(d.rescale_intercept, d.spacing_mm, d.anatomy) for d in found.descriptions} == {
        (0, SPACING_MM, "liver")
    }


def test_monochrome1_is_inverted_once_and_a_voi_table_only_sets_the_window(read, tmp_path):
    table = item()
    table.add_new("LUTDescriptor", "US", [100, 20, 8])
    saved(
        tmp_path / "cr.dcm", uid.ComputedRadiographyImageStorage, np.array([[0, 55], [200, 255]], np.uint8),
        "MONOCHROME1", Modality="CR", PresentationLUTShape="INVERSE", VOILUTSequence=[table],
        ImagerPixelSpacing=[0.1, 0.2], PatientBirthDate="19500601", StudyDate="20000531",
    )  # fmt: skip
    scan, crop = read(tmp_path).only()
    assert crop.pixels.tolist() == [[255, 200], [55, 0]]
    assert (scan.window, scan.spacing_mm, scan.rescale_intercept, scan.age) == (
        (185, 100),
        (0.1, 0.2),
        None,
        49,
    )


def test_ybr_colour_is_converted_once_and_a_film_gives_its_middle_frame(read, tmp_path):
    red, grey = (76, 85, 255), (10, 128, 128)
    film = np.array([np.full((2, 2, 3), colour) for colour in (grey, red, grey)], np.uint8)
    saved(tmp_path / "us", uid.UltrasoundMultiFrameImageStorage, film, "YBR_FULL", Modality="US")
    upload = read_upload((tmp_path / "us").read_bytes())
    assert (upload.pixels.tolist(), upload.modality) == ([[76, 76], [76, 76]], "ultrasound")
    assert read(tmp_path).only()[0].slice == 2


def test_deflated_files_and_those_with_no_preamble_are_read(read, tmp_path):
    first, second = (
        pydicom.dcmread(f) for f in sorted(write_ct(tmp_path / "ct", [0, 1]).iterdir())
    )
    first.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    first.save_as(tmp_path / "a")
    pydicom.dcmwrite(tmp_path / "b", pydicom.Dataset(dict(second.items())), implicit_vr=True)
    found = read(tmp_path / "a", tmp_path / "b")
    assert np.array_equal([crop.pixels for crop in found.crops], [hu(0), hu(1)])


def test_a_copy_is_read_once_and_a_reused_uid_is_refused(read, tmp_path):
    write_ct(tmp_path / "a", [0])
    write_ct(tmp_path / "b", [0])
    write_ct(tmp_path / "c", [1], SOPInstanceUID=f"{SERIES}.0")
    found = read(tmp_path)
    assert (len(found.items), found.passed_over) == (1, {"copies": 1})
    assert "same SOP Instance UID" in found.causes[None]


@pytest.mark.parametrize("kept_bytes", [0, 140, 420, -100])
def test_a_file_cut_short_fails_alone(read, tmp_path, kept_bytes):
    whole = write_ct(tmp_path, [0, 1]) / f"{SERIES}.0"
    (tmp_path / "cut.dcm").write_bytes(whole.read_bytes()[:kept_bytes])
    whole.unlink()
    found = read(tmp_path)
    assert (len(found.items), len(found.failures)) == (1, 1)


def test_an_upload_may_be_a_picture_but_nothing_else():
    assert read_upload(encoded(picture(0))).pixels.shape == (80, 96)
    with pytest.raises(InputError, match="not an image"):
        read_upload(b"words")


def test_a_damaged_lossless_jpeg_is_refused_even_if_its_decoder_aborts(formats):
    data = (formats / "dicom-encodings" / "JPEG-LL.dcm").read_bytes()
    start = data.index(b"\xff\xd8\xff\xc3")
    for place, damage in [(start + 6, b"\x63"), (start + 50_000, b"\xff\xd9")]:
        with pytest.raises(InputError, match="damaged"):
            read_upload(data[:place] + damage + data[place + len(damage) :])


def test_every_real_encoding_decodes_and_lossless_copies_agree(formats):
    uploads = {f.stem: read_upload(f.read_bytes()) for f in (formats / "dicom-encodings").iterdir()}
    assert all(upload.pixels.ndim == 2 and np.ptp(upload.pixels) for upload in uploads.values())
    for plain in ("MR_small", "emri_small"):
        copies = [upload.pixels for name, upload in uploads.items() if name.startswith(plain)]
        assert len(copies) >= 4
        assert all(np.array_equal(copy, uploads[plain].pixels) for copy in copies)
    ct, perfusion = uploads["693_J2KR"], uploads["eCT_Supplemental"]
    assert (ct.pixels.max(), ct.rescale_intercept) == (2492 - 1024, 0)
    assert (perfusion.pixels.min(), perfusion.rescale_intercept) == (-1024, None)
    assert uploads["OBXXXX1A_rle"].spacing_mm == pytest.approx((0.2623, 0.2623), abs=1e-4)
