"""Generated DICOM, NIfTI, NRRD and AIM files, and what the readers make of them."""

from dataclasses import dataclass

import nibabel
import numpy as np
from PIL import Image, ImageDraw
from pydicom import Dataset, FileMetaDataset, uid

from radsift.indexer.crops import decode_crop
from radsift.search.failures import Failure

SPACE, SERIES = "1.2.3.1", "1.2.3.2"
SHAPE, SPACING_MM, GAP_MM = (40, 48), (0.5, 0.8), 2.0
ORIGIN_MM = np.array([-10.0, 20.0, 100.0])


@dataclass
class Read:
    items: list
    failures: list
    passed_over: dict

    @classmethod
    def of(cls, walk, paths):
        read = list(walk.read(paths))
        items = [item for d in read if not isinstance(d, Failure) for item in d.items]
        return cls(items, [f for f in read if isinstance(f, Failure)], dict(walk.passed_over))

    @property
    def descriptions(self):
        return [item.description for item in self.items]

    @property
    def crops(self):
        return [item.image and decode_crop(item.image) for item in self.items]

    @property
    def causes(self):
        return {failure.part: failure.cause for failure in self.failures}

    def only(self):
        assert not self.failures
        [description], [crop] = self.descriptions, self.crops
        return description, crop


def item(**attributes):
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def code(meaning, value="1"):
    return [item(CodeValue=value, CodingSchemeDesignator="SCT", CodeMeaning=meaning)]


def saved(path, sop_class, pixels=None, photometric="MONOCHROME2", **attributes):
    """An attribute that is None is left out."""
    usual = {
        "SOPClassUID": sop_class, "SOPInstanceUID": uid.generate_uid(entropy_srcs=[path.name]),
        "PatientID": "p1", "StudyInstanceUID": "1.2.3", "FrameOfReferenceUID": SPACE,
    }  # fmt: skip
    dataset = item(**{k: v for k, v in (usual | attributes).items() if v is not None})
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    if pixels is not None:
        dataset.set_pixel_data(
            pixels, photometric, 8 * pixels.itemsize, generate_instance_uid=False
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return dataset


def hu(index):
    """A ramp, different at each row, column and slice."""
    rows, columns = np.indices(SHAPE)
    return (-1000 + 20 * rows + columns + 100 * index).astype(np.int16)


def at_mm(index, row=0, column=0):
    return (
        (ORIGIN_MM + np.array([column * SPACING_MM[1], row * SPACING_MM[0], index * GAP_MM]))
        .round(4)
        .tolist()
    )


def write_ct(folder, indices=range(3), series=SERIES, **attributes):
    for index in indices:
        usual = {
            "Modality": "CT", "SOPInstanceUID": f"{series}.{index}", "SeriesInstanceUID": series,
            "InstanceNumber": index + 1, "ImagePositionPatient": at_mm(index),
            "ImageOrientationPatient": [1, 0, 0, 0, 1, 0], "PixelSpacing": list(SPACING_MM),
            "SliceThickness": GAP_MM, "RescaleSlope": 1, "RescaleIntercept": -1024,
        }  # fmt: skip
        pixels = (hu(index) + 1024).astype(np.uint16)
        saved(folder / f"{series}.{index}", uid.CTImageStorage, pixels, **(usual | attributes))
    return folder


def box(top, left, bottom, right, shape=SHAPE):
    mask = np.zeros(shape, bool)
    mask[top:bottom, left:right] = True
    return mask


def corners(top, left, bottom, right):
    """Rows and columns of the border round `box`."""
    return np.array([(top, left), (top, right), (bottom, right), (bottom, left)]) - 0.5


def write_rtstruct(path, regions, kinds=None, series=None, **attributes):
    """`regions` gives each name its (slice, corners) contours."""

    def contour(index, points):
        data = [value for row, column in points for value in at_mm(index, row, column)]
        return item(ContourGeometricType="CLOSED_PLANAR", ContourData=data)

    numbered = list(enumerate(regions.items(), 1))
    study = item(RTReferencedSeriesSequence=[item(SeriesInstanceUID=series or "9.9")])
    saved(
        path, uid.RTStructureSetStorage, Modality="RTSTRUCT",
        ReferencedFrameOfReferenceSequence=[item(RTReferencedStudySequence=[study])],
        StructureSetROISequence=[item(ROINumber=n, ROIName=name) for n, (name, _) in numbered],
        ROIContourSequence=[
            item(ReferencedROINumber=n, ContourSequence=[contour(*c) for c in contours])
            for n, (_, contours) in numbered
        ],
        RTROIObservationsSequence=[
            item(ReferencedROINumber=n, RTROIInterpretedType=(kinds or {}).get(name, "GTV"))
            for n, (name, _) in numbered
        ],
        **attributes,
    )  # fmt: skip
    return path


def write_seg(
    path, frames, labels=("mass",), cosines=(1, 0, 0, 0, 1, 0), spacing_mm=SPACING_MM, **attributes
):
    """`frames` are (segment, mask, place); a place is a position, or the UID of an image."""

    def groups(segment, place):
        own = item(SegmentIdentificationSequence=[item(ReferencedSegmentNumber=segment)])
        if isinstance(place, str):
            own.DerivationImageSequence = [
                item(SourceImageSequence=[item(ReferencedSOPInstanceUID=place)])
            ]
        else:
            own.PlanePositionSequence = [item(ImagePositionPatient=place)]
        return own

    masks = np.stack([mask for _, mask, _ in frames])
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=list(cosines))],
        PixelMeasuresSequence=[item(PixelSpacing=list(spacing_mm), SliceThickness=GAP_MM)],
    )
    usual = {"Modality": "SEG", "SegmentationType": "BINARY", "NumberOfFrames": len(frames)}
    if masks.dtype == bool:
        usual |= {"Rows": masks.shape[1], "Columns": masks.shape[2], "BitsAllocated": 1}
        usual["PixelData"] = np.packbits(masks, bitorder="little").tobytes()
    return saved(
        path, uid.SegmentationStorage, None if masks.dtype == bool else masks.squeeze(),
        SegmentSequence=[item(SegmentNumber=n, SegmentLabel=x) for n, x in enumerate(labels, 1)],
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=[groups(segment, place) for segment, _, place in frames],
        **(usual | attributes),
    )  # fmt: skip


def write_nifti(path, slices, orientation="LPS"):
    """On the grid of `write_ct`, with its axes stored in any order and direction."""
    affine = np.diag([-SPACING_MM[1], -SPACING_MM[0], GAP_MM, 1])
    affine[:3, 3] = ORIGIN_MM * [-1, -1, 1]
    data = np.stack(slices).T
    image = nibabel.Nifti1Image(data.astype(np.uint8) if data.dtype != np.int16 else data, affine)
    turns = nibabel.orientations
    turn = turns.ornt_transform(turns.io_orientation(affine), turns.axcodes2ornt(orientation))
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(image.as_reoriented(turn), path)
    return path


def aim_markup(kind, xy, image=f"{SERIES}.1", include="true"):
    points = "".join(
        f'<TwoDimensionSpatialCoordinate><coordinateIndex value="{n}"/><x value="{x}"/>'
        f'<y value="{y}"/></TwoDimensionSpatialCoordinate>'
        for n, (x, y) in reversed(list(enumerate(xy)))
    )
    return (
        f'<MarkupEntity xsi:type="TwoDimension{kind}"><includeFlag value="{include}"/>'
        f'<imageReferenceUid root="{image}"/>{points}</MarkupEntity>'
    )


def aim_code(meaning, value="0"):
    return f'<typeCode code="{value}"><iso:displayName value="{meaning}"/></typeCode>'


def write_aim(path, body, person="", name="Lesion1"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        '<ImageAnnotationCollection xmlns="gme://caCORE.caCORE/4.4/edu.northwestern.radiology.AIM" '
        'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:iso="uri:iso.org:21090">'
        f'<person><name value="{person}"/></person><ImageAnnotation><uniqueIdentifier root="7.7"/>'
        f'<name value="{name}"/>{body}</ImageAnnotation></ImageAnnotationCollection>'
    )
    return path


def with_text(pixels, text, corner_xy=(4, 4), size_px=14):
    ink = Image.new("L", pixels.shape[::-1])
    ImageDraw.Draw(ink).text(corner_xy, text, 255, font_size=size_px)
    share = np.asarray(ink) / 255
    return np.rint(pixels * (1 - share) + share * pixels.max()).astype(pixels.dtype), share > 0
