"""The label of a figure or a table, as journals in several languages print it."""

import re

_FIGURE = (
    r"f ?i ?g(?: ?u ?r ?[ea]?s?)?|abb(?:ildung)?|рис(?:унок)?|[şs]ekil|resim|ryc(?:ina)?|图|図"
)
_TABLE = r"t ?a ?b(?: ?l ?[ea]|leau|el+[ea])?|box"
LABEL = re.compile(
    rf"[\W_]{{0,3}}(?P<label>(?:(?P<figure>{_FIGURE})|{_TABLE})\.? ?"
    r"(?P<number>\d{1,3}(?:\.\d{1,2}(?![\d-]))?|(?-i:[IVX]{1,5}\b))"
    r"(?:(?-i:(?P<part>[A-Za-z]))\b(?! ?[,–-] ?[a-z]\b))?)(?P<stop> ?[.:|—–\]-]+)? ?",
    re.IGNORECASE,
)


def figure_number(label: str) -> str | None:
    found = LABEL.match(label)
    return (found["number"] + (found["part"] or "")).lower() if found and found["figure"] else None
