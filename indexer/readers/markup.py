"""Safe parsing of JATS files, and their marked-up text as plain words."""

import html.entities
import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from radsift.classifiers.errors import InputError

MAX_XML_BYTES = 100 << 20

Element = etree._Element

_BLOCKS = frozenset([
    "p", "title", "label", "list", "list-item", "def-item", "term", "def", "break", "disp-formula",
    "disp-quote", "attrib", "caption", "td", "th", "tr", "mspace", "mtd", "mtr", "license-p",
    "license_ref", "copyright-statement",
])  # fmt: skip
_NOT_PROSE = frozenset([
    "fig", "fig-group", "table-wrap", "object-id", "graphic", "inline-graphic", "annotation",
    "annotation-xml", "contrib-group",
])  # fmt: skip
# ISO 8879's Greek letters, such as &agr;, which JATS has and HTML lacks.
_GREEK = (
    "a", "b", "g", "d", "e", "z", "ee", "th", "i", "k", "l", "m", "n", "x", "o", "p", "r", "sf",
    "s", "t", "u", "ph", "kh", "ps", "oh",
)  # fmt: skip
_ENTITIES = (
    {name.rstrip(";"): text for name, text in html.entities.html5.items()}
    | {f"{name}gr": chr(0x3B1 + place) for place, name in enumerate(_GREEK)}
    | {f"{name.upper()}gr": chr(0x391 + place) for place, name in enumerate(_GREEK)}
)


def parse_xml(path: Path) -> Element:
    """No DTD is loaded and no entity is fetched; the standard named entities are known."""
    if path.stat().st_size > MAX_XML_BYTES:
        raise InputError(f"the file is larger than {MAX_XML_BYTES >> 20} MiB")
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    markup = re.sub(rb"&(\w+);", _numbered, path.read_bytes().lstrip())
    try:
        root = etree.fromstring(markup, parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"not well-formed XML ({error.msg})") from None
    # A copy harvested by OAI-PMH has JATS in a default namespace.
    if b'xmlns="' in markup:
        for element in root.iter("{*}*"):
            element.tag = _name(element)
    return root


def plain_text(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(_pieces(element)).split())


def _numbered(found: re.Match[bytes]) -> bytes:
    text = _ENTITIES.get(found[1].decode())
    return b"".join(b"&#%d;" % ord(character) for character in text) if text else found[0]


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else "entity"


def _pieces(element: Element) -> Iterator[str]:
    name, children = _name(element), list(element)
    if name == "entity":
        yield _declared_text(element)
        return
    if name == "tex-math":
        # Publishers wrap each formula in a whole LaTeX document.
        yield re.sub(r"(?s).*\\begin\{document\}|\\end\{document\}|\$", "", element.text or "")
        return
    if name == "alternatives":
        prose = [child for child in children if _name(child) not in _NOT_PROSE]
        children = sorted(prose, key=lambda child: _name(child) == "tex-math")[:1]
    yield element.text or ""
    for place, child in enumerate(children):
        gap = " " if _name(child) in _BLOCKS or _name(child) in _NOT_PROSE else ""
        yield "/" if name == "mfrac" and place else gap
        if _name(child) not in _NOT_PROSE:
            yield from _pieces(child)
        yield gap + (child.tail or "")


def _declared_text(reference: Element) -> str:
    """An entity that the file itself spells out. One that names a file or URL has no content."""
    declarations = reference.getroottree().docinfo.internalDTD
    entities = declarations.iterentities() if declarations is not None else ()  # type: ignore[attr-defined]
    return next((e.content or "" for e in entities if f"&{e.name};" == reference.text), "")
