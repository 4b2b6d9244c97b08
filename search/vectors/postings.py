"""Which rows of a FAISS index have each facet value, so that filters need no store."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np

from radsift.search.store import Criteria, facet_value


class Postings:
    def __init__(self) -> None:
        self.rows: defaultdict[str, array[int]] = defaultdict(partial(array, "i"))
        self.ages = array("d")

    def add(self, values: Iterable[str], age: float | None) -> None:
        row = len(self.ages)
        self.ages.append(np.nan if age is None else age)
        for value in values:
            self.rows[value].append(row)

    def narrow(self, passing: np.ndarray, criteria: Criteria, facets: Iterable[str]) -> None:
        """Clear the rows that fail the filters on these facets, or on age."""
        for name in facets:
            chosen = np.zeros_like(passing)
            for value in criteria.filters[name]:
                chosen[np.asarray(self.rows.get(facet_value(name, value), ()), np.int32)] = True
            passing &= chosen
        if criteria.age:
            ages = np.asarray(self.ages)
            passing &= (ages >= criteria.age[0]) & (ages < criteria.age[1])

    def keep(self, kept: np.ndarray) -> None:
        """Drop the other rows, and number these from zero."""
        numbers = np.cumsum(kept, dtype=np.int32) - 1
        old = {value: np.asarray(rows) for value, rows in self.rows.items()}
        self.restore({v: numbers[r[kept[r]]] for v, r in old.items()}, np.asarray(self.ages)[kept])

    def restore(self, rows: Mapping[str, np.ndarray], ages: np.ndarray) -> None:
        self.rows.clear()
        self.rows.update(
            (value, array("i", its.tobytes())) for value, its in rows.items() if its.size
        )
        self.ages = array("d", ages.tobytes())
