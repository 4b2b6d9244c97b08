"""The figures of a JATS article, each with its image file and the paragraphs that cite it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from pydantic import ValidationError

from radsift.classifiers.errors import InputError
from radsift.indexer import pictures
from radsift.indexer.items import Document, Item, record_id
from radsift.indexer.readers.jats_front import XLINK_HREF, granted_licence, read_front
from radsift.indexer.readers.markup import Element, parse_xml, plain_text, read_markup
from radsift.search.concepts.abbreviations import defined_in, used_in
from radsift.search.query import explain
from radsift.search.record import Description

SUFFIXES = (".xml", ".nxml")
MAX_FIGURES = 2_000
# Each record repeats the title, the authors and the paragraphs that cite it.
MAX_CHARACTERS = 10_000_000

_EXTENSION = re.compile("(" + "|".join(map(re.escape, (*pictures.SUFFIXES, ".eps", ".svg"))) + ")$")


class Graphics:
    """The image files near an article, found by name whatever their extension or letter case."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for file in files:
            self._by_stem[_stem(file.name)].append(file)
        self.folders_used: set[Path] = set()

    def find(self, links: list[str]) -> Path | None:
        """The largest file that any of the links could mean: the others are thumbnails."""
        files = []
        for link in links:
            named = self._by_stem.get(_stem(link), [])
            folder = link.rpartition("/")[0].rpartition("/")[2]
            files += [file for file in named if file.parent.name == folder] or named
        self.folders_used.update(file.parent for file in files)
        return max(files, key=_area) if len(files) > 1 else next(iter(files), None)


def read_articles(path: Path, place: str, graphics: Graphics) -> list[Document]:
    """Empty for XML that is not JATS."""
    root = parse_xml(read_markup(path))
    articles = [article for article in root.iter("article") if article.find("front") is not None]
    try:
        return [_document(article, path, place, graphics) for article in articles]
    except ValidationError as error:
        raise InputError(explain(error)) from None


def _document(article: Element, path: Path, place: str, graphics: Graphics) -> Document:
    _require_size(sum(1 for _ in article.iter("fig", "fig-group")), 0)
    front = read_front(article, path, place)
    source = front.names[0].casefold()
    citing, defined = _citing_paragraphs(article), _abbreviations(article)
    items, uses, characters = list[Item](), Counter[str](), 0
    for number, figure in enumerate(_figures(article), 1):
        group = figure.getparent()
        whole = [group, figure] if group is not None and group.tag == "fig-group" else [figure]
        caption = " ".join(filter(None, map(_caption, whole)))
        mentions = list(dict.fromkeys(p for e in whole for p in citing[e.get("id", "")]))
        fields = front.fields | {
            "article": front.fields.get("pmcid", front.names[0]),
            "label": " ".join(filter(None, (plain_text(e.find("label")) for e in whole))) or None,
            "caption": caption,
            "mentions": mentions,
        }
        shown = _pictures(figure) or [[]]
        characters += len(shown) * (len(str(front.fields)) + sum(map(len, (caption, *mentions))))
        _require_size(len(items) + len(shown), characters)
        fields["abbreviations"] = used_in(
            " ".join([caption, str(fields.get("title")), *mentions]), defined
        )
        # A figure reprinted from elsewhere is not covered by the article's licence.
        if (own_terms := figure.find(".//permissions")) is not None:
            fields["licence"] = granted_licence(own_terms)
        for links in shown:
            name = figure.get("id") or f"figure-{number}"
            uses[name] += 1
            name += f"~{uses[name]}" if uses[name] > 1 else ""
            file = graphics.find(links)
            image_name = file.name if file else next((k.rpartition("/")[2] for k in links), None)
            description = Description.model_validate(
                fields | {"source_id": name, "image_name": image_name}
            )
            items.append(Item(record_id(source, name), source, description, file, place, name))
    return Document(tuple(items), front.names, front.edition)


def _require_size(figures: int, characters: int) -> None:
    if figures > MAX_FIGURES:
        raise InputError(f"the article has more than {MAX_FIGURES:,} figures")
    if characters > MAX_CHARACTERS:
        raise InputError(f"its figures' texts come to over {MAX_CHARACTERS:,} characters")


def _figures(article: Element) -> Iterator[Element]:
    """A group is a figure itself when it has a picture and its members, mere captions, do not."""
    for element in article.iter("fig", "fig-group"):
        group = element.getparent()
        if element.tag == "fig-group":
            if _pictures(element):
                yield element
        elif (
            _pictures(element) or group is None or group.tag != "fig-group" or not _pictures(group)
        ):
            yield element


def _caption(figure: Element) -> str:
    parts = [child for child in figure if child.tag in ("caption", "p", "list", "def-list")]
    if figure.tag == "fig-group" and _pictures(figure):
        parts += [c for f in figure.iterfind("fig") if not _pictures(f) for c in f.iter("caption")]
    parts += figure.findall("graphic/caption")
    return " ".join(filter(None, map(plain_text, parts)))


def _pictures(figure: Element) -> list[list[str]]:
    """For each picture, the links to its alternative files. Formulas are not pictures."""
    found: dict[str, list[str]] = {}
    for holder in [*figure, *figure.iterfind("p/graphic")]:
        graphics = [holder] if holder.tag == "graphic" else []
        graphics += holder.findall("graphic") if holder.tag == "alternatives" else []
        if links := [unquote(link) for g in graphics if (link := g.get(XLINK_HREF))]:
            is_small = "thumb" in f"{holder.get('content-type')}{holder.get('specific-use')}"
            found.setdefault("" if is_small else _stem(links[0]), []).extend(links)
    thumbnails = found.pop("", [])
    if len(found) > 1:
        return list(found.values())
    links = [*next(iter(found.values()), []), *thumbnails]
    return [links] if links else []


def _citing_paragraphs(article: Element) -> dict[str, list[str]]:
    figure_ids = {element.get("id") for element in article.iter("fig", "fig-group")}
    citing: dict[str, list[str]] = defaultdict(list)
    texts: dict[Element, str] = {}
    for reference in article.iter("xref"):
        if not (cited := figure_ids.intersection(reference.get("rid", "").split())):
            continue
        paragraph = next(reference.iterancestors("p"), None)
        if paragraph is None or next(reference.iterancestors("fig", "caption"), None) is not None:
            continue
        if paragraph not in texts:
            texts[paragraph] = plain_text(paragraph)
        for figure_id in cited:
            citing[str(figure_id)].append(texts[paragraph])
    return citing


def _abbreviations(article: Element) -> dict[str, str]:
    """As its glossary defines them, or else its abstract, text and captions."""
    listed = [
        f"{plain_text(i.find('term'))}: {plain_text(i.find('def'))}"
        for i in article.iter("def-item")
    ]
    # `plain_text` would take several times as long over a whole article.
    prose = [p.xpath("normalize-space()") for p in article.iter("p") if _is_outermost(p)]
    return defined_in(". ".join(map(str, listed + prose)))


def _is_outermost(paragraph: Element) -> bool:
    return next(paragraph.iterancestors("p"), None) is None


def _stem(link: str) -> str:
    return _EXTENSION.sub("", link.replace("\\", "/").rpartition("/")[2].lower())


def _area(file: Path) -> int:
    try:
        width, height = pictures.open_picture(pictures.read_image_file(file)).size
    except InputError:
        return 0
    return width * height
