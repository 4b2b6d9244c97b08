"""Named, ordered lists of records. They are notes, so no ingest or reindex touches them."""

import hashlib
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from pydantic import Field

from radsift.classifiers.errors import RadsiftError
from radsift.search.engine import find_entry
from radsift.search.generations import live
from radsift.search.record import Frozen, Id, Record
from radsift.search.store import Store

SHELF = "collections"
# The time that python-pptx takes grows with the square of the number of slides.
MAX_RECORDS = 500
MAX_NAME_CHARACTERS = 100

# A deleted collection leaves this note: only a swap is atomic, and a removal could lose a save.
_DELETED = "deleted"


class UnknownCollectionError(RadsiftError):
    def __init__(self, name: str) -> None:
        super().__init__(f"No collection is called {name!r}.")


class Collection(Frozen):
    format: Literal[1] = 1
    id: Id = Field(description="Made from the name, and can stand in for it")
    name: str
    records: tuple[str, ...] = Field(default=(), description="Their ids, in order")

    def holding(self, records: Sequence[str]) -> "Collection":
        if len(distinct := tuple(dict.fromkeys(records))) > MAX_RECORDS:
            raise RadsiftError(f"A collection holds at most {MAX_RECORDS:,} records.")
        return self.model_copy(update={"records": distinct})


class Collections:
    """A `name` is a collection's name, in any letter case, or its id.

    Each change is one compare-and-swap, so writers in any process lose nothing of each other's.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Collection]:
        found = filter(None, map(_parsed, self._store.notes(SHELF).values()))
        return sorted(found, key=lambda collection: collection.name.casefold())

    def get(self, name: str) -> Collection:
        if not (found := self._find(name)):
            raise UnknownCollectionError(name)
        return found

    def records(self, collection: Collection) -> dict[str, Record | None]:
        """In order. None stands for a deleted record, which an ingest may yet bring back."""
        entries = live(self._store).entries(collection.records)
        return {id_: entries[id_].record if id_ in entries else None for id_ in collection.records}

    def add(self, name: str, *records: str) -> Collection:
        """Append the records that it lacks, making the collection if need be."""
        empty = (self._find(name) or _named(name)).holding(())
        stored = self.records(empty.holding(records))
        generation = live(self._store)
        ids = [id_ if found else find_entry(generation, id_).id for id_, found in stored.items()]
        self._swap(empty.id, lambda old: empty.holding([*(old or empty).records, *ids]))
        return self.get(empty.id)

    def remove(self, name: str, *records: str) -> Collection:
        collection = self.get(name)
        ids = {self._member(collection, record) for record in records}
        return self._reorder(collection, lambda old: [id_ for id_ in old if id_ not in ids])

    def move(self, name: str, record: str, position: int) -> Collection:
        """The first position is 1. One past the end means the last."""
        if position < 1:
            raise RadsiftError("The first position is 1.")
        collection = self.get(name)
        moved = self._member(collection, record)

        def reordered(old: Sequence[str]) -> Sequence[str]:
            others = [id_ for id_ in old if id_ != moved]
            return (
                [*others[: position - 1], moved, *others[position - 1 :]] if moved in old else old
            )

        return self._reorder(collection, reordered)

    def substitute(self, heirs: Mapping[str, str]) -> None:
        """In every collection, put other records in the places of those that they replace."""
        for collection in self.all():
            if not heirs.keys().isdisjoint(collection.records):
                self._swap(
                    collection.id,
                    lambda old: old and old.holding([heirs.get(id_, id_) for id_ in old.records]),
                )

    def rename(self, name: str, new_name: str) -> Collection:
        """The copy is made first, so an interruption leaves both names rather than neither."""
        old, new = self.get(name), _named(new_name)

        def claimed(there: Collection | None) -> Collection:
            if there and new.id != old.id:
                raise RadsiftError(f"A collection is already called {there.name!r}.")
            return new.holding((there or old).records)

        self._swap(new.id, claimed)
        if new.id != old.id and (last := self._swap(old.id, lambda _: None)):
            saved_meanwhile = [id_ for id_ in last.records if id_ not in old.records]
            self._reorder(new, lambda records: [*records, *saved_meanwhile])
        return self.get(new.id)

    def delete(self, name: str) -> Collection:
        """Returns it as it was. Its records stay in the archive."""
        collection = self.get(name)
        return self._swap(collection.id, lambda _: None) or collection

    def _find(self, name: str) -> Collection | None:
        keys = [_named(name).id, name.strip()]
        notes = self._store.notes(SHELF, keys)
        return next(filter(None, (_parsed(notes.get(key)) for key in keys)), None)

    def _member(self, collection: Collection, record: str) -> str:
        """The id of a record that the collection has, by that id or by its source's."""
        if record in collection.records:
            return record
        if (id_ := find_entry(live(self._store), record).id) not in collection.records:
            raise RadsiftError(f"Record {record} is not in {collection.name!r}.")
        return id_

    def _reorder(
        self, collection: Collection, change: Callable[[Sequence[str]], Sequence[str]]
    ) -> Collection:
        self._swap(collection.id, lambda old: old and old.holding(change(old.records)))
        return self.get(collection.id)

    def _swap(
        self, id_: str, change: Callable[[Collection | None], Collection | None]
    ) -> Collection | None:
        """Returns what was replaced."""
        while True:
            note = self._store.notes(SHELF, [id_]).get(id_)
            new = change(old := _parsed(note))
            if self._store.swap_note(SHELF, id_, note, new.model_dump_json() if new else _DELETED):
                return old


def _named(name: str) -> Collection:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        raise RadsiftError(f"A collection's name must have 1 to {MAX_NAME_CHARACTERS} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise RadsiftError("A collection's name must be plain text, without control characters.")
    return Collection(id=hashlib.sha256(name.casefold().encode()).hexdigest()[:24], name=name)


def _parsed(note: str | None) -> Collection | None:
    return Collection.model_validate_json(note) if note and note != _DELETED else None
