"""The archive as the current user may see and change it.

Routes get no other, so they need no checks of their own: without the clinical permission there
are no clinical records, and a reader's writes are refused. Nothing is passed on unless it is
named here, so a method or a shelf that the store gains later stays closed.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from radsift.api.access.users import VISIT, ForbiddenError, current_user, require, require_clinical
from radsift.api.archive import Archive
from radsift.search import collections, failures, generations, labels
from radsift.search.concepts import vocabularies
from radsift.search.images import Images
from radsift.search.store import Change, Criteria, Entry, Generation, Matches, Store

if TYPE_CHECKING:
    from radsift.search.cluster.broker import Broker

_OPEN_KIND, _CLINICAL_KINDS = "figure", ("lesion", "scan")
_OPEN_SHELVES = (generations.SHELF, vocabularies.SHELF, "models")
_FAILURE_WITHHELD = failures.Failure(place="", cause="withheld").model_dump_json()


class ArchiveView(Archive):
    def __init__(self, whole: Archive) -> None:
        self._whole = whole
        super().__init__(whole.folder, whole.settings)

    def broker(self) -> "Broker":
        return self._whole.broker()

    def _open_store(self) -> Store:
        return _StoreView(self._whole.store)

    def _open_images(self) -> Images:
        """An image is found by its hash, which only a record that the user may see can tell."""
        return self._whole.images


@dataclass(frozen=True)
class _GenerationView:
    _whole: Generation

    def entries(self, ids: Sequence[str]) -> dict[str, Entry]:
        found = self._whole.entries(ids)
        hidden = _hidden(found.values())
        return {id_: e for id_, e in found.items() if id_ not in hidden} if hidden else found

    def fingerprints(self, ids: Sequence[str]) -> dict[str, bytes]:
        """Only figures have them."""
        return self._whole.fingerprints(ids)

    def scan(self, after_id: str = "") -> Iterator[list[Entry]]:
        for batch in self._whole.scan(after_id):
            hidden = _hidden(batch)
            yield [entry for entry in batch if entry.id not in hidden]

    def match(
        self, criteria: Criteria, offset: int, limit: int, facets: Sequence[str] = ()
    ) -> Matches:
        if current_user().clinical:
            return self._whole.match(criteria, offset, limit, facets)
        # A facet ignores its own filter, so the store's count of kinds would tell of the others.
        narrowed, others = _narrowed(criteria), [name for name in facets if name != "kind"]
        found = self._whole.match(narrowed, offset, limit, others)
        if "kind" not in facets:
            return found
        figures = found.total
        if not narrowed.filters["kind"]:
            figures = self._whole.match(criteria.also(kind=[_OPEN_KIND]), 0, 0).total
        kinds = {_OPEN_KIND: figures} if figures else {}
        return replace(found, facets=found.facets | {"kind": kinds})

    def spellings(self, prefix: str, criteria: Criteria, limit: int) -> dict[str, int]:
        among = criteria if current_user().clinical else _narrowed(criteria)
        return self._whole.spellings(prefix, among, limit)

    def cache_folder(self) -> Path | None:
        return self._whole.cache_folder()

    def changes(self, cursor: Any) -> tuple[list[Change], Any]:
        """All users share one index of vectors. What it proposes must pass `match`."""
        return self._whole.changes(cursor)

    def write(self, entries: Sequence[Entry]) -> None:
        require("annotator")
        replaced = self._whole.entries([entry.id for entry in entries]).values()
        if clinical := _clinical([*entries, *replaced]):
            require_clinical()
            VISIT.get().changed |= clinical
        self._whole.write(entries)

    def refresh(self) -> None:
        self._whole.refresh()

    def check(self) -> None:
        _require_all()
        self._whole.check()

    def purge(self) -> None:
        _require_all()
        self._whole.purge()


class _StoreView:
    def __init__(self, whole: Store) -> None:
        self._whole = whole
        self.has_atomic_writes = whole.has_atomic_writes

    def generation(self, number: int) -> Generation:
        return _GenerationView(self._whole.generation(number))

    def create_generation(self, number: int) -> None:
        _require_all()
        self._whole.create_generation(number)

    def drop_generation(self, number: int) -> None:
        _require_all()
        self._whole.drop_generation(number)

    def notes(self, shelf: str, keys: Sequence[str] | None = None) -> dict[str, str]:
        notes = self._whole.notes(shelf, keys)
        if shelf in _OPEN_SHELVES or current_user().clinical:
            return notes
        if shelf == failures.SHELF:
            # They name files, which may be clinical. An operator still needs their number.
            return dict.fromkeys(notes, _FAILURE_WITHHELD)
        return {key: note for key, note in notes.items() if self._is_open(shelf, key, note)}

    def put_notes(self, shelf: str, notes: Mapping[str, str]) -> None:
        self._check_change(shelf, list(notes))
        self._whole.put_notes(shelf, notes)

    def swap_note(self, shelf: str, key: str, old: str | None, new: str) -> bool:
        self._check_change(shelf, [key])
        return self._whole.swap_note(shelf, key, old, new)

    def remove_notes(self, shelf: str, keys: Sequence[str]) -> None:
        self._check_change(shelf, keys)
        self._whole.remove_notes(shelf, keys)

    def check_notes(self) -> None:
        _require_all()
        self._whole.check_notes()

    def purge_notes(self) -> None:
        _require_all()
        self._whole.purge_notes()

    def close(self) -> None:
        """The whole store is its opener's to close."""

    def _check_change(self, shelf: str, keys: Sequence[str]) -> None:
        require("annotator")
        if current_user().clinical:
            return
        if shelf not in (collections.SHELF, labels.SHELF):
            require_clinical()
        if self._whole.notes(shelf, keys).keys() - self.notes(shelf, keys).keys():
            raise ForbiddenError("That name is not available.")

    def _is_open(self, shelf: str, key: str, note: str) -> bool:
        """A collection is hidden whole, since its name may tell as much as its records."""
        if shelf == collections.SHELF:
            is_deleted = not note.startswith("{")
            ids = () if is_deleted else collections.Collection.model_validate_json(note).records
        elif shelf == labels.SHELF:
            ids = (key,)
        else:
            return False
        among = Criteria(filters={"id": ids, "kind": _CLINICAL_KINDS})
        return not generations.live(self._whole).match(among, 0, 0).total


def _require_all() -> None:
    require("administrator")
    require_clinical()


def _clinical(entries: Iterable[Entry]) -> set[str]:
    return {entry.id for entry in entries if entry.record and entry.record.kind != _OPEN_KIND}


def _hidden(entries: Iterable[Entry]) -> set[str]:
    """The ids to keep from this user. Kept or shown, clinical ones are noted for the log."""
    visit, clinical = VISIT.get(), _clinical(entries)
    if visit.user.clinical:
        visit.read |= clinical
        return set()
    visit.withheld |= clinical
    return clinical


def _narrowed(criteria: Criteria) -> Criteria:
    wanted = criteria.filters.get("kind", [_OPEN_KIND])
    return criteria.also(kind=[kind for kind in wanted if kind == _OPEN_KIND])
