"""A vocabulary as a table: BioPortal's CSV export, or a row for each name or parent."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.tables import NotAManifestError, Row, cell_text, read_rows
from radsift.indexer.vocabularies.mesh import with_tree
from radsift.indexer.vocabularies.ontologies import add_name
from radsift.search.concepts.vocabularies import Term

_NAMES = ("preferred_label", "preferred_name", "label", "name", "mesh_name", "term")
_IDS = ("class_id", "id", "rid", "doid", "mesh_id")
_PARENTS = ("parents", "parent", "parent_id", "parent_rid")
_SYNONYMS = ("synonyms", "synonym")
_TREE_NUMBERS = ("tree_number", "mesh_tree_number")
_RELATIONS = ("exact", "narrow", "broad", "related")


def from_table(path: Path) -> dict[str, Term]:
    for column in _NAMES:
        with suppress(NotAManifestError):
            return _terms(read_rows(path, column), column)
    raise InputError("it is not OBO, OWL or MeSH, nor a table with a column `name` or `label`")


def _terms(rows: Iterable[Row], column: str) -> dict[str, Term]:
    terms: dict[str, Term] = defaultdict(Term)
    places: dict[str, str] = {}
    for row in rows:
        # An export of every property of an ontology can repeat a column that is not read here.
        if row.problem and not row.problem.startswith("two columns"):
            raise InputError(f"line {row.line}: {row.problem}")
        if column not in row.cells or str(row.cells.get("obsolete")).lower() == "true":
            continue
        name, kind = cell_text(row.cells[column]), str(row.cells.get("type", "")).lower()
        id_ = next(iter(_values(row, _IDS)), name)
        default = "exact" if "synonym" in kind else "label"
        add_name(terms, id_, name, next((r for r in _RELATIONS if kind.startswith(r)), default))
        terms[id_].names += _values(row, _SYNONYMS)
        terms[id_].parents += _values(row, _PARENTS)
        places |= dict.fromkeys(_values(row, _TREE_NUMBERS), id_)
    return with_tree(terms, places)


def _values(row: Row, columns: Iterable[str]) -> list[str]:
    """Of the first of these columns that is filled."""
    cell = next((row.cells[column] for column in columns if column in row.cells), "")
    listed = map(str, cell) if isinstance(cell, list) else re.split("[|;]", str(cell))
    return [cell_text(value.strip()) for value in listed if value.strip()]
