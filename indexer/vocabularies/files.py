"""A vocabulary file's format is told by what it holds, whatever it is called."""

import gzip
import io
import re
import zlib
from pathlib import Path
from typing import BinaryIO

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.tables import bounded_lines
from radsift.indexer.vocabularies import mesh, ontologies, tables
from radsift.search.concepts.vocabularies import Term

MAX_FILE_BYTES = 1 << 30  # Once it is unzipped.

_OPENING_BYTES = 1 << 16
_MAX_NAME_CHARACTERS = 500
# SNOMED's and ICD's additions, as in "Tick paralysis (disorder)" and "Cyst, NOS".
_ASIDE = re.compile(r" \([^()]*\)$| \[[^\[\]]*\]$|,? NOS$")


def read_vocabulary(path: Path) -> dict[str, Term]:
    try:
        terms = _terms(path)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError("the gzip file is damaged") from None
    except UnicodeDecodeError:
        raise InputError("the text is not UTF-8") from None
    named = {
        id_: Term([*map(_tidy, term.names)], term.parents)
        for id_, term in terms.items()
        if term.names
    }
    if not named:
        raise InputError("it holds no terms")
    return named


def _terms(path: Path) -> dict[str, Term]:
    with _opened(path) as file:
        opening = file.read(_OPENING_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip()
        file.seek(MAX_FILE_BYTES)
        if file.read(1):
            raise InputError(f"it holds more than {MAX_FILE_BYTES >> 30} GiB")
        file.seek(0)
        if opening.startswith(b"PK\x03\x04"):
            raise InputError("it is a zip file or a workbook; unpack it, or save it as CSV")
        if opening.startswith(b"<"):
            is_mesh = b"<DescriptorRecord" in opening
            return mesh.from_xml(file) if is_mesh else ontologies.from_owl(file)
        with io.TextIOWrapper(file, "utf-8-sig") as text:
            lines = bounded_lines(text)
            if opening.startswith(b"*NEWRECORD"):
                return mesh.from_ascii(lines)
            if re.match(rb"[^;\n]+;[A-Z]\d\d[.\s]", opening):
                return mesh.from_trees(lines)
            if re.search(rb"^(?:\[Term\]|format-version:)", opening, re.MULTILINE):
                return ontologies.from_obo(lines)
    return tables.from_table(path)


def _opened(path: Path) -> BinaryIO:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # type: ignore[return-value]


def _tidy(name: str) -> str:
    """MeSH's "Abdomen, Acute" is a caption's "acute abdomen"."""
    plain = _ASIDE.sub("", " ".join(name[:_MAX_NAME_CHARACTERS].split()))
    return " ".join(reversed(plain.split(", ")))
