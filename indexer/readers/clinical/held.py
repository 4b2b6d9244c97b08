"""Failures of files that could not be read at all, and so may or may not be a patient's."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from radsift.indexer.readers import packages, tables
from radsift.indexer.readers.clinical.formats import seems_clinical
from radsift.indexer.readers.clinical.gathering import Gathering
from radsift.indexer.readers.folders import Tree, has_suffix
from radsift.search.failures import Failure


@dataclass
class HeldFailures:
    """They wait until the walk has shown which folders are clinical."""

    clinical: Gathering
    _held: list[tuple[Tree, Path, Failure]] = field(default_factory=list)

    def add(self, tree: Tree, file: Path, error: Exception, part: str | None = None) -> None:
        if has_suffix(file, (*tables.SUFFIXES, *packages.SUFFIXES)) and seems_clinical(file):
            self.clinical.mark(tree, file)
        cause = error.strerror.lower() if isinstance(error, OSError) and error.strerror else error
        failure = Failure(place=tree.place(file), part=part, cause=str(cause))
        self._held.append((tree, file, failure))

    def released(self) -> Iterator[Failure]:
        for tree, file, failure in self._held:
            if self.clinical.covers(tree, file):
                # What a parser adds in brackets may quote the file.
                cause = failure.cause.partition(" (")[0]
                place = self.clinical.places.hidden(failure.place)
                failure = Failure(place=place, part=failure.part, cause=cause)
            yield failure
