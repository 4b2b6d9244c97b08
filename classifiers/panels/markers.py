"""The places where a caption names a panel: "(A)", "b:", "C and D,", "a Axial", "(top left)"."""

import re
from dataclasses import dataclass
from string import ascii_lowercase

_MAX_MARKERS = 200

_JOIN = r"(?:,? (?:and|et|to) | ?[-–—‐‑,&/+] ?)"
_NOUN = r"(?:(?i:panels?|images?|parts?) |(?i:fig(?:ure)?s?\.?) ?\d{1,2} ?)"
_RANGE = re.compile(r"\b([a-z]) ?(?:to|[-–—‐‑]) ?([a-z])\b")
_SIDE = r"(?:left|right|top|bottom|upper|lower|middle|cent(?:er|re)|above|below)"
_SIDES = rf"(?P<names>{_SIDE}(?:[- ,]{{1,2}}{_SIDE})?)"
_PART = r"(?: (?:panel|image|row|column|figure|picture)s?)"
_POSITION = re.compile(
    rf"(?:(?P<open>\()|(?<![^\s(])(?=.{{3,30}}:)|(?:^|(?<=[.;:] ))(?P<lead>the )?){_SIDES}"
    rf"(?(open){_PART}?\)|(?:{_PART}[:,]?|(?(lead)(?!)|[:,)])))",
    re.IGNORECASE,
)
_HAS_SECOND = re.compile(r"(?<![^\W\d])[bB]\b|\b[aA] ?(?:to|[-–—‐‑]) ?[c-xC-X]\b")
_HAS_SIDE = re.compile(rf"(?:ight|ottom|ower|elow)(?:[):,]|{_PART})")


def _styles(letter: str) -> tuple[re.Pattern[str], ...]:
    """From the surest way to write a letter to the least sure."""
    names = rf"(?P<names>{letter}(?:{_JOIN}{letter}\b){{0,23}})"
    return (
        re.compile(rf"[(\[] ?{_NOUN}?\d?{names}(?: ?[)\]]|[,;] [^()]{{2,30}}\))"),
        re.compile(
            rf"(?<![^\s(;.])(?:(?P<noun>{_NOUN})|\d?){names}"
            r"(?:[):.,]| ?[-–—] |(?(noun)\b|(?!)))(?![a-z]\.|\d)"
        ),
        re.compile(rf"(?:^|(?<=[.;:,] )|(?<= )(?=[b-x] [A-Z])){names}(?= \w)"),
    )


_CASES = (_styles("[A-X]"), _styles("[a-x]"))
# "Vitamin B" and "hepatitis C" name no panel.
_NAMES_A_KIND = re.compile(
    r"\b(?:vitamin|hepatitis|type|group|grade|class|stage|zone|point|patient|case|segment"
    r"|pattern)s? $",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Marker:
    start: int
    end: int
    names: tuple[str, ...]  # Letters as they are written, or one position in lower case.
    is_enclosed: bool
    is_plain: bool = True  # Not so a bare letter before lower case, as in "A mass".


def find_markers(caption: str) -> list[Marker]:
    """In order. They name at least two panels: by letters from A on, or else by positions."""
    if _HAS_SECOND.search(caption):
        runs = []
        for styles in _CASES:
            enclosed, *loose = found = [_lettered(caption, style) for style in styles]
            mixed = sorted((m for markers in found for m in markers if m.is_plain), key=_place)
            runs += [_unbroken(enclosed), *map(_ascending, (*loose, mixed))]
        if len(named(best := max(runs, key=_promise))) > 1:
            return best
    return _positions(caption) if _HAS_SIDE.search(caption) else []


def named(markers: list[Marker]) -> list[str]:
    return sorted({name for marker in markers for name in marker.names})


def _lettered(caption: str, style: re.Pattern[str]) -> list[Marker]:
    markers = [
        Marker(
            *found.span(),
            _letters(found["names"]),
            is_enclosed=found[0][0] in "([",
            is_plain=found[0] != found["names"] or caption[found.end() + 1].isupper(),
        )
        for found, _ in zip(style.finditer(caption), range(_MAX_MARKERS), strict=False)
    ]
    return [
        marker
        for marker in markers
        if marker.is_enclosed
        or not _NAMES_A_KIND.search(caption, max(marker.start - 12, 0), marker.start)
    ]


def _letters(written: str) -> tuple[str, ...]:
    def spelled_out(run: re.Match[str]) -> str:
        return " ".join(map(chr, range(ord(run[1]), ord(run[2]) + 1))) or run[0]

    letters = re.findall(r"\b[a-z]\b", _RANGE.sub(spelled_out, written.lower()))
    return tuple(letter.upper() if written[0].isupper() else letter for letter in letters)


def _unbroken(markers: list[Marker]) -> list[Marker]:
    """Without letters that follow a gap, as in "(A), (B), right (R) and left (L)"."""
    present = {name.lower() for name in named(markers)}
    absent = next(letter for letter in ascii_lowercase if letter not in present)
    return [marker for marker in markers if max(marker.names).lower() < absent]


def _ascending(markers: list[Marker]) -> list[Marker]:
    """Those that go on from A. A letter that stands loose could be a word, or an initial."""
    kept: list[Marker] = []
    for marker in markers:
        if kept and marker.start < kept[-1].end:
            continue
        if named(kept) == [marker.names[0]] and marker.is_plain and not kept[0].is_plain:
            kept.clear()
        last = len(named(kept))
        if marker.names[0].lower() == ascii_lowercase[last] or (
            kept and marker.is_enclosed and marker.names[0].lower() < ascii_lowercase[last]
        ):
            kept.append(marker)
    return _unbroken(kept)


def _promise(markers: list[Marker]) -> float:
    """How many panels they name. It takes more than one stray letter to outdo brackets."""
    count = len(named(markers))
    return count + 1.5 * (count > 1 and all(marker.is_enclosed for marker in markers))


def _positions(caption: str) -> list[Marker]:
    markers = [
        Marker(
            *found.span(),
            (" ".join(re.findall(r"\w+", found["names"].lower())),),
            found[0][0] == "(",
        )
        for found, _ in zip(_POSITION.finditer(caption), range(_MAX_MARKERS), strict=False)
    ]
    return markers if len(named(markers)) > 1 else []


def _place(marker: Marker) -> int:
    return marker.start
