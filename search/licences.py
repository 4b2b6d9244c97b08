"""One spelling for each Creative Commons licence, from its link, its code or its full name."""

import re
from functools import lru_cache

_LINK = re.compile(r"creativecommons\.org/(?:licenses|publicdomain)/([a-z-]+)(?:/(\d\.\d))?", re.I)
_CODE = re.compile(r"cc[ _-]*(0|zero|by(?:[ _-]*(?:nc|nd|sa))*)(?:[ _-]+(\d(?:\.\d)?))?", re.I)
_NAME = re.compile(r"creative commons attribution[^.]*?(?:(\d\.\d)|licen[cs]e|$)", re.I)
_CONDITIONS = {
    "NC": re.compile(r"non[\W]*commercial", re.I),
    "ND": re.compile(r"no[\W]*deriv", re.I),
    "SA": re.compile(r"share[\W]*alike", re.I),
}
_PUBLIC_DOMAIN = "Public domain"


@lru_cache(maxsize=1_000)
def tidy_licence(name: str) -> str:
    """`cc-by-nc 4` becomes `CC BY-NC 4.0`. Anything unfamiliar is kept as it was written."""
    found = _CODE.fullmatch(name) or _LINK.search(name)
    return _spelled(*found.groups()) if found else name


def licence_in(statement: str) -> str | None:
    """The licence that an article's statement grants, if it is one of Creative Commons'."""
    if link := _LINK.search(statement):
        return _spelled(*link.groups())
    if name := _NAME.search(statement):
        conditions = [code for code, words in _CONDITIONS.items() if words.search(statement)]
        return _spelled("-".join(["by", *conditions]), name[1])
    code = re.search(rf"\b{_CODE.pattern}\b", statement, re.I)
    return _spelled(*code.groups()) if code else None


def is_reusable(licence: str | None) -> bool:
    """Whether a figure may be shown in teaching, with credit. No licence means that it may not."""
    return licence is not None and (licence == _PUBLIC_DOMAIN or bool(_CODE.match(licence)))


def _spelled(code: str, version: str | None) -> str:
    code = code.upper()
    if code in ("0", "ZERO"):
        name = "CC0"
    elif "BY" in code:
        name = "CC " + "-".join(part for part in ("BY", *_CONDITIONS) if part in code)
    else:
        return _PUBLIC_DOMAIN
    return f"{name} {float(version):.1f}" if version else name
