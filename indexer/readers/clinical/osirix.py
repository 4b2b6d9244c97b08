"""The regions that OsiriX and Horos export as XML. Those of one name in a series are one lesion."""

import plistlib
from collections import defaultdict
from pathlib import Path

from radsift.indexer.readers.clinical.frames import Facts
from radsift.indexer.readers.clinical.guard import parsing
from radsift.indexer.readers.clinical.outlines import Outline, Reference
from radsift.indexer.readers.clinical.shapes import Shape, pixel_points
from radsift.indexer.readers.markup import read_markup

_ANGLE, _TEXT, _ARROW = 12, 13, 14


def read_osirix(file: Path) -> list[Outline]:
    lesions: dict[tuple[str, str], dict[Reference, list[Shape]]] = defaultdict(dict)
    with parsing("the OsiriX file"):
        for image in plistlib.loads(read_markup(file), fmt=plistlib.FMT_XML)["Images"]:
            for region in image["ROIs"]:
                if region["Type"] in (_ANGLE, _TEXT, _ARROW):
                    continue
                xy = [
                    float(n) for point in region["Point_px"] for n in point.strip("()").split(",")
                ]
                drawn = lesions[region["SeriesInstanceUID"], str(region["Name"])]
                shapes = drawn.setdefault(Reference(region["SOPInstanceUID"]), [])
                shapes.append(Shape(pixel_points(xy)))
    return [
        Outline(
            Reference(f"{series}/{name}"),
            f"region {index}",
            Facts(label=name),
            (name,),
            drawn=drawn,
            named_uids=frozenset(image.uid for image in drawn),
        )
        for index, ((series, name), drawn) in enumerate(lesions.items(), 1)
    ]
