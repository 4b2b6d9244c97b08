"""AIM, structured reports and OsiriX regions."""

import plistlib

import numpy as np
import pytest
from pydicom import uid

from radsift.indexer.readers.clinical.aim import read_aim
from tests.studies import (
    SERIES,
    SPACE,
    aim_code,
    aim_markup,
    at_mm,
    box,
    code,
    corners,
    item,
    saved,
    write_aim,
    write_ct,
    write_seg,
)  # fmt: skip

EDGES = (8, 12, 20, 30)
XY = (corners(*EDGES)[:, ::-1] + 0.5).tolist()


@pytest.fixture(scope="module")
def ct(tmp_path_factory):
    return write_ct(tmp_path_factory.mktemp("ct"))


def coded(question, answer, value="1"):
    return item(
        ValueType="CODE",
        ConceptNameCodeSequence=code(question, value),
        ConceptCodeSequence=code(answer),
    )


def write_report(path, *content):
    group = item(
        ConceptNameCodeSequence=code("Measurement Group", "125007"), ContentSequence=list(content)
    )
    saved(path, uid.Comprehensive3DSRStorage, Modality="SR", ContentSequence=[group])
    return path


def test_aim_gives_its_outline_anatomy_diagnosis_and_the_vocabularys_terms(read, ct, tmp_path):
    answers = [("Margins", "spiculated", "0"), ("Edge", "ill-defined", "RID5709"), ("Calcified", "Yes", "0"),
               ("Cavity", "No", "0"), ("Other", "Air bronchogram", "0")]  # fmt: skip
    characteristics = "".join(
        f'<ImagingObservationCharacteristic>{aim_code(answer, value)}<label value="{question}"/>'
        "</ImagingObservationCharacteristic>"
        for question, answer, value in answers
    )
    body = (
        f"<ImagingPhysicalEntity>{aim_code('upper lobe of left lung')}</ImagingPhysicalEntity>"
        f"<InferenceEntity>{aim_code('adenocarcinoma')}</InferenceEntity>"
        f"<ImagingObservationEntity>{characteristics}</ImagingObservationEntity>"
        f'<ImagingObservationEntity>{aim_code("round")}<isPresent value="false"/></ImagingObservationEntity>'
        + aim_markup("Polyline", XY)
        + aim_markup("Polyline", [(25, 5), (35, 5), (35, 10), (25, 10)], include="false")
    )
    lesion, crop = read(ct, write_aim(tmp_path / "a.xml", body)).only()
    assert np.array_equal(crop.mask, box(*EDGES) & ~box(5, 25, 10, 35))
    assert lesion.caption == "Lung lesion (Lesion1): adenocarcinoma"
    assert lesion.given_terms == (
        "spiculated-margin",
        "poorly-defined-margin",
        "calcified",
        "air-bronchogram",
    )


@pytest.mark.parametrize(
    ("kind", "xy", "size", "is_diameter"),
    [
        ("Circle", [(20, 20), (20, 26)], (12, 12), False),
        ("Ellipse", [(10, 20), (30, 20), (20, 16), (20, 24)], (8, 20), False),
        ("MultiPoint", [(14, 20), (26, 20)], (12, 12), True),
    ],
)
def test_aim_circles_ellipses_and_diameters_are_filled(
    read, ct, tmp_path, kind, xy, size, is_diameter
):
    lesion, crop = read(ct, write_aim(tmp_path / "a.xml", aim_markup(kind, xy))).only()
    assert (crop.mask.any(axis=1).sum(), crop.mask.any(axis=0).sum()) == size
    assert (np.argwhere(crop.mask).mean(axis=0).tolist(), lesion.from_diameter) == (
        [19.5, 19.5],
        is_diameter,
    )


def test_a_report_outlines_in_pixels_or_in_patient_coordinates(read, ct, tmp_path):
    image = item(ReferencedSOPSequence=[item(ReferencedSOPInstanceUID=f"{SERIES}.1")])
    flat = item(
        ValueType="SCOORD",
        GraphicType="POLYLINE",
        GraphicData=np.ravel(XY).tolist(),
        ContentSequence=[image],
    )
    points = [value for row, column in corners(*EDGES) for value in at_mm(1, row, column)]
    spatial = item(
        ValueType="SCOORD3D",
        GraphicType="POLYGON",
        GraphicData=points,
        ReferencedFrameOfReferenceUID=SPACE,
    )
    for region in (flat, spatial):
        lesion, crop = read(ct, write_report(tmp_path / "sr", region)).only()
        assert lesion.slice == 2
        assert np.array_equal(crop.mask, box(*EDGES))


def test_reports_on_a_segment_add_their_terms_to_its_one_lesion(read, ct, tmp_path):
    seg = write_seg(tmp_path / "seg", [(1, box(*EDGES), at_mm(1))]).SOPInstanceUID
    segment = item(
        ReferencedSOPSequence=[item(ReferencedSOPInstanceUID=seg, ReferencedSegmentNumber=1)]
    )
    write_report(
        tmp_path / "sr",
        segment,
        coded("Finding Site", "Liver", "363698007"),
        coded("Shape", "Irregular"),
    )
    write_aim(
        tmp_path / "a.xml",
        f"<ImagingObservationEntity>{aim_code('hypodense')}</ImagingObservationEntity>"
        f'<SegmentationEntity><sopInstanceUid root="{seg}"/></SegmentationEntity>',
    )
    lesion, _ = read(ct, tmp_path).only()
    assert (lesion.anatomy, set(lesion.given_terms)) == (
        "liver",
        {"irregularly-shaped", "hypodense"},
    )


def test_osirix_regions_of_one_name_are_one_lesion(read, ct, tmp_path):
    images = [
        {"ROIs": [{"Name": "cyst", "Type": 15, "SeriesInstanceUID": SERIES, "SOPInstanceUID": f"{SERIES}.{index}",
                   "Point_px": [f"({x}, {y})" for x, y in xy]}]}
        for index, xy in enumerate([XY[:3], XY])
    ]  # fmt: skip
    (tmp_path / "rois.xml").write_bytes(plistlib.dumps({"Images": images}))
    assert np.array_equal(read(ct, tmp_path).only()[1].mask, box(*EDGES))


def test_markup_that_is_not_numbers_is_refused(read, ct, tmp_path):
    for bad in ("nan", "left"):
        found = read(ct, write_aim(tmp_path / "a.xml", aim_markup("Polyline", [*XY, (bad, 1)])))
        assert (list(found.causes), {d.kind for d in found.descriptions}) == (
            ["annotation 1 (Lesion1)"],
            {"scan"},
        )


@pytest.mark.parametrize("name", ["recist_sample.xml", "recist_liver_aim.json"])
def test_real_aim_4_is_parsed(formats, name):
    [outline] = read_aim(formats / "aim-v4" / name)
    [[line]] = outline.drawn.values()
    assert (outline.sites[0], line.points.shape) == ("liver", (2, 2))
    assert [answer.meaning for _, answer in outline.facts.answers] == ["target"]
