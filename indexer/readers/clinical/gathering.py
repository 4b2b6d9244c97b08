"""The clinical side of a walk. Files wait here, because an outline may lie far from its images."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from radsift.indexer.items import Item
from radsift.indexer.pseudonyms import Pseudonyms
from radsift.indexer.readers.clinical.formats import Found, file_format
from radsift.indexer.readers.clinical.places import Places
from radsift.indexer.readers.clinical.wording import Wording, letter_runs
from radsift.indexer.readers.folders import Tree
from radsift.indexer.readers.manifest import text_cell
from radsift.indexer.readers.tables import Row
from radsift.search.failures import Failure

# The readers load SciPy, pydicom and NiBabel, which a reading of figures does without.
if TYPE_CHECKING:
    from radsift.indexer.readers.clinical.cases import Cleaner
    from radsift.indexer.readers.clinical.studies import Studies

_CLINICAL_COLUMNS = {"patient", "mask", "spacing_mm", "rescale_intercept"}


def is_clinical(row: Row, image: Path | None) -> bool:
    """A scan whose `patient` was left blank is still no figure, if its other cells say so."""
    return bool(_CLINICAL_COLUMNS & row.cells.keys() or (image and file_format(image)))


class Gathering:
    def __init__(
        self,
        data: Path,
        pseudonyms: Pseudonyms,
        source: str | None,
        anatomy: str | None,
        passed_over: Counter[str],
    ) -> None:
        self.places = Places(pseudonyms)
        self._data, self._pseudonyms, self._passed_over = data, pseudonyms, passed_over
        self._source, self._anatomy = source, anatomy
        self._waiting: dict[Tree, list[Found]] = {}
        self._folders: set[Path] = set()
        self._marked: set[tuple[Tree, Path]] = set()
        self._names: frozenset[str] = frozenset()

    def take(self, tree: Tree, file: Path) -> bool:
        """Whether the file is clinical, and so will be read by `read`."""
        if kind := file_format(file):
            place = tree.place(file)
            name = tree.name(file) if self._source else place
            found = Found(file, kind, self.places.hidden(place), name)
            self._waiting.setdefault(tree, []).append(found)
            self.mark(tree, file)
        return bool(kind)

    def has_files_in(self, tree: Tree) -> bool:
        return tree in self._waiting

    def read(self, trees: Sequence[Tree], claimed: Container[str]) -> Iterator[Item | Failure]:
        """The waiting files of `trees`, less those that a manifest has named."""
        waiting = [found for tree in trees for found in self._waiting.pop(tree, ())]
        if files := [
            f
            for f in waiting
            if str(f.path) not in claimed and str(f.path.parent / "*") not in claimed
        ]:
            yield from self._studies.read(files)
            self._names |= self._cleaner.wording.names_in(self._studies.names)

    def mark(self, tree: Tree, file: Path) -> None:
        """What lies near a clinical file is taken to be the same patient's, whatever it is.

        That is all of the subfolder of the tree that holds it, or all of the tree if none does.
        """
        if (tree, file.parent) in self._marked:
            return
        self._marked.add((tree, file.parent))
        steps = file.relative_to(tree.root).parts[:-1] if file.is_relative_to(tree.root) else None
        folder = file.parent if steps is None else tree.place(tree.root.joinpath(*steps[:1]))
        self._folders.add(Path(folder))

    def covers(self, tree: Tree, file: Path) -> bool:
        """Whether it lies among clinical files, or its path names someone that they name."""
        if not self._folders:
            return False
        place = Path(tree.place(file))
        words = letter_runs(f"{tree.known_as.name}/{tree.name(file)}")
        return not (
            self._folders.isdisjoint((place, *place.parents)) and self._names.isdisjoint(words)
        )

    def row_items(self, tree: Tree, manifest: Path, row: Row) -> Iterator[Item]:
        from radsift.indexer.readers.clinical.rows import row_cases

        place = tree.place(manifest)
        source = self._source or self._pseudonyms.of("source", place)
        cells = (str(row.cells.get(name, "")) for name in ("image", "mask", "slice", "segment"))
        source_id = text_cell(row, "id") or self._pseudonyms.of(
            "files", "\n".join(cells).replace("\\", "/")
        )
        for suffix, case in row_cases(manifest, row, self._cleaner):
            part = f"line {row.line}"
            yield case.item(
                source, source_id + suffix, self._pseudonyms, self.places.hidden(place), part
            )

    @cached_property
    def _cleaner(self) -> "Cleaner":
        from radsift.indexer.readers.clinical.cases import Cleaner

        return Cleaner(self._anatomy, Wording.of_site(self._data))

    @cached_property
    def _studies(self) -> "Studies":
        from radsift.indexer.readers.clinical.studies import Studies

        return Studies(self._cleaner, self._pseudonyms, self._source, self._passed_over)
