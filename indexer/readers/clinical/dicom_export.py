"""A stored crop as a DICOM image. It is made from the record alone, so it can name nobody."""

import io
import uuid

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.valuerep import format_number_as_ds

from radsift.indexer.crops import Crop
from radsift.indexer.readers.clinical.frames import compact
from radsift.search.record import Record

_MODALITIES = {
    "ct": "CT", "mri": "MR", "xray": "DX", "ultrasound": "US", "pet": "PT", "nuclear": "NM",
    "photo": "XC",
}  # fmt: skip
# The standard wants these to be there, and lets them be empty.
_BLANK = (
    "PatientName", "PatientBirthDate", "StudyDate", "StudyTime", "ReferringPhysicianName",
    "StudyID", "AccessionNumber", "SeriesNumber", "Laterality", "Manufacturer",
)  # fmt: skip
_BLANK_IN_CT = (
    "PositionReferenceIndicator", "SliceThickness", "KVP", "AcquisitionNumber", "PatientPosition",
)  # fmt: skip
_LARGEST_STORED = 65_535


def uid_of(record: Record, role: str) -> uid.UID:
    """The same for every export of a record, so that reading one twice makes one lesion."""
    return uid.UID(f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, f'{record.id}/{role}').int}")


def dicom_image(record: Record, crop: Crop) -> Dataset:
    """A CT image if the pixels are Hounsfield units, and a secondary capture if they are not."""
    image = Dataset()
    image.file_meta = FileMetaDataset()
    image.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    is_hu = record.rescale_intercept is not None
    _set_pixels(image, crop.grey().astype(float) + (record.rescale_intercept or 0), is_hu=is_hu)
    for keyword in _BLANK + _BLANK_IN_CT * is_hu:
        setattr(image, keyword, None)
    image.SOPClassUID = uid.CTImageStorage if is_hu else uid.SecondaryCaptureImageStorage
    image.SOPInstanceUID = uid_of(record, "image")
    image.SeriesInstanceUID = uid_of(record, "series")
    image.StudyInstanceUID = uid_of(record, "study")
    image.Modality = _MODALITIES.get(record.modality or "", "OT")
    image.ImageType = ["DERIVED", "SECONDARY", "AXIAL"][: 2 + is_hu]
    image.InstanceNumber = 1
    image.PatientID = record.patient or record.id
    image.PatientSex = (record.sex or "")[:1].upper()
    image.PatientIdentityRemoved = "YES"
    image.DeidentificationMethod = "Radsift: a crop, and an allow-list of attributes"
    if record.age is not None:
        image.PatientAge = (
            f"{int(record.age):03}Y" if record.age >= 2 else f"{round(record.age * 365.25):03}D"
        )
    if record.spacing_mm:
        image.PixelSpacing = [format_number_as_ds(float(step)) for step in record.spacing_mm]
    if record.window:
        image.WindowCenter, image.WindowWidth = (
            format_number_as_ds(float(n)) for n in record.window
        )
    if is_hu:
        # The crop's place in the patient is not kept, so it gets a frame of reference of its own.
        image.FrameOfReferenceUID = uid_of(record, "space")
        image.ImagePositionPatient, image.ImageOrientationPatient = [0, 0, 0], [1, 0, 0, 0, 1, 0]
    else:
        image.ConversionType, image.PatientOrientation = "WSD", None
    return image


def dicom_bytes(image: Dataset) -> bytes:
    file = io.BytesIO()
    image.save_as(file, enforce_file_format=True)
    return file.getvalue()


def _set_pixels(image: Dataset, values: np.ndarray, *, is_hu: bool) -> None:
    """Whole numbers within 16 bits are exact. Others, such as PET's, are rounded to 16 bits."""
    stored, slope, intercept = compact(values), 1.0, 0.0
    if stored.itemsize > 2:
        intercept = float(values.min())
        is_exact = stored.dtype.kind != "f" and np.ptp(values) <= _LARGEST_STORED
        slope = 1.0 if is_exact else float(np.ptp(values)) / _LARGEST_STORED or 1.0
        stored = np.rint((values - intercept) / slope).astype(np.uint16)
    elif not is_hu and values.min() >= 0 and values.max() <= 255:
        stored = stored.astype(np.uint8)
    image.set_pixel_data(stored, "MONOCHROME2", 8 * stored.itemsize, generate_instance_uid=False)
    if is_hu or (slope, intercept) != (1, 0):
        image.RescaleSlope, image.RescaleIntercept = map(format_number_as_ds, (slope, intercept))
        image.RescaleType = "HU" if is_hu else "US"
