"""Safe parsing of JATS files, and their marked-up text as plain words."""

import html.entities
import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from radsift.classifiers.errors import InputError

MAX_XML_BYTES = 100 << 20
MAX_TAGS = 5_000_000  # Each costs over 100 bytes of memory, however short it is.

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


def read_markup(path: Path) -> bytes:
    """An XML file, or the JSON that stands for one."""
    if path.stat().st_size > MAX_XML_BYTES:
        raise InputError(f"the file is larger than {MAX_XML_BYTES >> 20} MiB")
    if sum(map((markup := path.read_bytes()).count, (b"<", b"{"))) > MAX_TAGS:
        raise InputError(f"the file has more than {MAX_TAGS:,} tags")
    return markup


def parse_xml(markup: bytes) -> Element:
    """No DTD is loaded and no entity is fetched; the standard named entities are known."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    markup = re.sub(rb"&(\w+);", _numbered, markup.lstrip())
    try:
        root = etree.fromstring(markup, parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"not well-formed XML ({error.msg})") from None
    # A copy harvested by OAI-PMH has JATS in a default namespace.
    if b'xmlns="' in markup:
        for element in root.iter("{*}*"):
            element.tag = _name(element)
    _spell_entities(root)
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
        return
    if name == "tex-math":
        # Publishers wrap each formula in a whole LaTeX document.
        formula = (element.text or "").rpartition(r"\begin{document}")[2]
        yield formula.replace(r"\end{document}", "").replace("$", "")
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


def _spell_entities(root: Element) -> None:
    """Those that the file itself spells out. One that names a file or URL has no content."""
    if (declarations := root.getroottree().docinfo.internalDTD) is not None:
        spelt = {f"&{e.name};": e.content for e in declarations.iterentities()}  # type: ignore[attr-defined]
        for reference in root.iter(etree.Entity):
            reference.tail = (spelt.get(reference.text or "") or "") + (reference.tail or "")
