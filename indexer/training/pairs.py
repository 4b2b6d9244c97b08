"""Graded pairs of lesions: rows of `a`, `b` and `grade`."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from statistics import mean

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.manifest import text_cell
from radsift.indexer.readers.tables import Row
from radsift.indexer.training.rows import rows_of
from radsift.search.failures import Failure


def read_pairs(
    file: Path, names: Collection[str]
) -> tuple[dict[tuple[str, str], float], list[Failure]]:
    """A pair that is graded more than once gets the mean, as in the paper."""
    grades, failures = defaultdict(list), []
    for row in rows_of(file, "grade"):
        try:
            first, second = sorted(_lesion(row, column, names) for column in "ab")
            grade = _grade(row)
            grades[first, second].append(grade)
        except InputError as error:
            failures.append(Failure(place=str(file), part=f"line {row.line}", cause=str(error)))
    return {pair: mean(given) for pair, given in grades.items()}, failures


def _lesion(row: Row, column: str, names: Collection[str]) -> str:
    if row.problem:
        raise InputError(row.problem)
    if (name := text_cell(row, column) or "") not in names:
        raise InputError(f"`{column}` is not the id of a lesion that was read")
    return name


def _grade(row: Row) -> float:
    try:
        if 1 <= (grade := float((text_cell(row, "grade") or "").replace(",", "."))) <= 3:
            return grade
    except ValueError:
        pass
    raise InputError("`grade` must be a number from 1 to 3")
