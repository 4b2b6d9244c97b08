"""Annotation and Image Markup: versions 3 and 4 as XML, and version 4 as ePAD's JSON."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.clinical.coded_terms import Answer, Code
from radsift.indexer.readers.clinical.frames import Facts
from radsift.indexer.readers.clinical.guard import parsing
from radsift.indexer.readers.clinical.outlines import Outline, Reference
from radsift.indexer.readers.clinical.shapes import Shape, circle, ellipse, pixel_points
from radsift.indexer.readers.markup import Element, parse_xml, read_markup

# The coding scheme of exported labels that have no code of their own.
OWN_SCHEME = "99RADSIFT"
FROM_DIAMETER = "from-diameter"


@dataclass(frozen=True)
class _Node:
    """An element or a JSON object. Names are in lower case, and without their namespaces."""

    name: str
    attributes: dict[str, str]
    children: list["_Node"]

    def all(self, *names: str) -> Iterator["_Node"]:
        """At any depth, this one included."""
        if self.name in names:
            yield self
        for child in self.children:
            yield from child.all(*names)

    def get(self, *names: str) -> str:
        """Version 3 has attributes where version 4 has elements with a `value` or a `root`."""
        values = [self.attributes.get(name, "") for name in names]
        values += [child.get("value", "root") for child in self.children if child.name in names]
        return next((value for value in values if value), "")

    def is_denied(self, name: str) -> bool:
        return self.get(name).lower() in ("false", "0")

    def codes(self) -> list[Code]:
        coded = [child for child in self.children if child.name == "typecode"] or [self]
        # Early files of version 4 have the meaning in `codeSystem`.
        return [
            Code(node.get("code", "codevalue"), meaning)
            for node in coded
            if (meaning := node.get("displayname", "codemeaning", "codesystem"))
        ]


def read_aim(file: Path) -> list[Outline]:
    with parsing("the AIM file"):
        root = _parsed(file)
        people = list(root.all("person", "user"))
        names = tuple(person.get(key) for person in people for key in ("name", "id", "loginname"))
        annotations = enumerate(root.all("imageannotation"), 1)
        return [_outline(annotation, index, names) for index, annotation in annotations]


def _parsed(file: Path) -> _Node:
    markup = read_markup(file)
    if file.suffix.lower() == ".json":
        return _from_json("", {"file": json.loads(markup)})
    try:
        return _from_xml(parse_xml(markup))
    except InputError:
        # The parser's own words may quote the file.
        raise InputError("the AIM file is not well-formed XML") from None


def _plain(name: str) -> str:
    return name.rpartition("}")[2].rpartition(":")[2].lower()


def _from_xml(element: Element) -> _Node:
    attributes = {_plain(str(name)): str(value).strip() for name, value in element.items()}
    children = [_from_xml(child) for child in element if isinstance(child.tag, str)]
    return _Node(_plain(element.tag), attributes, children)


def _from_json(name: str, members: dict[str, Any]) -> _Node:
    attributes, children = {}, []
    for key, member in members.items():
        for value in member if isinstance(member, list) else [member]:
            if isinstance(value, dict):
                children.append(_from_json(key, value))
            elif value is not None:
                attributes[_plain(key)] = str(value).strip()
    return _Node(_plain(name), attributes, children)


def _outline(annotation: _Node, index: int, names: tuple[str, ...]) -> Outline:
    def meanings(*kinds: str) -> list[str]:
        stated = [node for node in annotation.all(*kinds) if not node.is_denied("ispresent")]
        return [code.meaning for node in stated for code in node.codes()]

    entities = list(annotation.all("imagingphysicalentity", "anatomicentity"))
    own = [n for e in entities for n in e.all("typecode") if n.get("codesystemname") == OWN_SCHEME]
    # ePAD keeps its display settings in the name, after a tilde.
    label = annotation.get("name").partition("~")[0]
    outline = Outline(
        Reference(annotation.get("uniqueidentifier")),
        f"annotation {index}",
        Facts(
            names=names,
            anatomy=own[0].get("code") if own else None,
            label=label or None,
            diagnosis="; ".join(meanings("inferenceentity", "inference")) or None,
            answers=tuple(_answers(annotation)),
        ),
        (*meanings("imagingphysicalentity", "anatomicentity"), label),
        from_diameter=any(code.value == FROM_DIAMETER for code in annotation.codes()),
    )
    try:
        if not outline.identity.uid:
            raise InputError("the annotation has no unique identifier")
        with parsing("its markup"):
            return _with_markup(outline, annotation)
    except InputError as error:
        return replace(outline, problem=str(error))


def _answers(annotation: _Node) -> Iterator[Answer]:
    """An observation's characteristics, or the observation itself if it has none."""
    for observation in annotation.all("imagingobservationentity", "imagingobservation"):
        if observation.is_denied("ispresent"):
            continue
        subject = next((code.meaning for code in observation.codes()), "")
        for answer in list(observation.all("imagingobservationcharacteristic")) or [observation]:
            question = answer.get("label") or subject
            if not answer.is_denied("ispresent"):
                yield from ((question, code) for code in answer.codes())


def _with_markup(outline: Outline, annotation: _Node) -> Outline:
    drawn: dict[Reference, list[Shape]] = defaultdict(list)
    contours, space = [], ""
    for markup in annotation.all("markupentity", "geometricshape"):
        kind = markup.get("type").lower()
        corners = sorted(
            markup.all(*(f"{d}spatialcoordinate" for d in ("", "twodimension", "threedimension"))),
            key=lambda corner: int(corner.get("coordinateindex") or 0),
        )
        if not corners or "text" in kind:
            continue
        is_in_space = bool(corners[0].get("z"))
        points = np.array(
            [[c.get(axis) for axis in "xyz"[: 2 + is_in_space]] for c in corners], float
        )
        points = points if is_in_space else pixel_points(points)
        if kind.endswith("circle"):
            points = circle(*points)
        elif kind.endswith("ellipse"):
            points = ellipse(points)
        shape = Shape(points, is_hole=markup.is_denied("includeflag"))
        # Version 3 names the image at each point.
        holder = corners[0] if markup.name == "geometricshape" else markup
        if is_in_space:
            contours.append(shape)
            space = holder.get("frameofreferenceuid")
        else:
            frame = int(holder.get("referencedframenumber") or 1) or 1
            drawn[Reference(holder.get("imagereferenceuid"), frame)].append(shape)
    segments = [
        Reference(node.get("sopinstanceuid"), int(node.get("segmentnumber") or 1))
        for node in annotation.all("segmentationentity", "segmentation")
    ]
    return replace(
        outline,
        drawn=dict(drawn),
        contours=tuple(contours),
        segment=next(iter(segments), None),
        frame_of_reference=space,
        named_uids=frozenset(
            {image.uid for image in drawn}
            | {i.get("sopinstanceuid") for i in annotation.all("image")}
        ),
    )
