"""The quick half of a delete: records leave every search, and an erasure is left waiting."""

import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from pydantic import Field

from radsift.classifiers.errors import RadsiftError
from radsift.indexer.commit import Tally, commit
from radsift.indexer.discarding import release
from radsift.indexer.items import Deletion, Document, Item, Staged, owner_id, record_id
from radsift.indexer.pseudonyms import Pseudonyms, WrongKeyError, stored_key_id
from radsift.search.generations import live, read_state
from radsift.search.query import MAX_DEPTH
from radsift.search.record import Frozen
from radsift.search.store import Criteria, Generation, Store, matching_ids

SHELF = "erasures"

_ID = re.compile(r"[0-9a-f]{24}")
_ARTICLE = re.compile(r"PMC\d+|10\.\d+/\S+|pmid:\d+", re.IGNORECASE)
_DOI_LINK = re.compile(r"^(https?://(dx\.)?doi\.org/|doi:)", re.IGNORECASE)


class Erasure(Frozen):
    """All that is needed to finish a delete. It holds ids, and nothing of what they stood for."""

    format: Literal[1] = 1
    deletions: dict[str, int] = Field(default_factory=dict)  # The version of each key.
    ids: tuple[str, ...] = ()  # Of the entries that some generation had.
    records: tuple[str, ...] = ()  # Those of them that could be found by a search.


def named(store: Store, names: Sequence[str], source: str | None) -> list[Deletion]:
    """For record ids and articles or, given a `source`, the ids of its rows.

    What is not stored yet is deleted too, because a message for it may still be queued.
    """
    if source:
        return [Deletion(record_id(source, name)) for name in names]
    wanted = []
    for name in (_DOI_LINK.sub("", name.strip()) for name in names):
        if _ARTICLE.fullmatch(name) or any(_owned(live(store), ("article", name))):
            wanted.append(Deletion.of_all("article", name))
        elif _ID.fullmatch(name):
            wanted.append(Deletion(name))
        else:
            raise RadsiftError(
                f"{name!r} is no record id or article; a row's id needs --source, and a patient's "
                "--patient."
            )
    return wanted


def of_patients(
    store: Store, pseudonyms: Pseudonyms, patients: Sequence[str], source: str | None
) -> list[Deletion]:
    """By pseudonym or by the hospital's id. A volume's name stands for one within its `source`."""
    found = []
    for name in (patient.strip().casefold() for patient in patients):
        is_pseudonym = bool(_ID.fullmatch(name))
        found += [name] * is_pseudonym
        identities = [name, f"{source.casefold()}\n{name}"] if source else [name]
        # Asking for a pseudonym would give a key to an archive that has none.
        if stored_key_id(store):
            with suppress(*[WrongKeyError] * is_pseudonym):
                found += [pseudonyms.of("patient", identity) for identity in identities]
    return [Deletion.of_all("patient", pseudonym) for pseudonym in found]


def delete(store: Store, wanted: Sequence[Deletion]) -> int:
    """Counts the records. The note comes first, so that whatever happens next can be finished."""
    erasure, tally = _planned(store, wanted), Tally()
    _note(store, erasure)
    bury(store, erasure, tally, may_be_late=False)
    return len(erasure.records)


def take_deletions(
    store: Store, changes: Sequence[Document | Deletion], tally: Tally
) -> list[Document]:
    """Apply a worker's deletions, and return its documents without what has been deleted since.

    If it dies before the note, the messages come again.
    """
    if wanted := [change for change in changes if isinstance(change, Deletion)]:
        erasure = _planned(store, wanted)
        bury(store, erasure, tally, may_be_late=True)
        _note(store, erasure)
    documents, dropped = undeleted(store, [c for c in changes if isinstance(c, Document)])
    tally.outdated += len(dropped)
    if staged := [(i.image.sha256, i.id) for i in dropped if isinstance(i.image, Staged)]:
        release(store, staged)
        _note(store, Erasure())
    return documents


def undeleted(store: Store, documents: Sequence[Document]) -> tuple[list[Document], list[Item]]:
    """The documents, and apart from them the items that a later delete covers."""
    keys = {key for document in documents for i in document.items for key in _keys(document, i)}
    stored = live(store).entries(list(keys)).values()
    deleted = {e.id: e.version for e in stored if e.record is None and e.edition is None}
    kept, dropped = list[Document](), list[Item]()
    for document in documents:
        items: list[Item] = []
        for item in document.items:
            is_deleted = any(deleted.get(k, -1) >= document.version for k in _keys(document, item))
            (dropped if is_deleted else items).append(item)
        if items or document.article_names:
            kept.append(replace(document, items=tuple(items)))
    return kept, dropped


def bury(store: Store, erasure: Erasure, tally: Tally, *, may_be_late: bool) -> None:
    works = [(Deletion(key, version), ()) for key, version in erasure.deletions.items()]
    commit(store, works, tally, may_be_late=may_be_late)
    live(store).refresh()


def _keys(document: Document, item: Item) -> list[str]:
    owners = {"article": item.description.article, "patient": item.description.patient}
    owner_ids = [owner_id(field, name) for field, name in owners.items() if name]
    return [item.id, *document.article_ids, *owner_ids]


def _planned(store: Store, wanted: Sequence[Deletion]) -> Erasure:
    state, versions, ids = read_state(store), dict[str, int](), set[str]()
    for number in state.kept:
        store.generation(number).refresh()
    for deletion in sorted(wanted, key=lambda deletion: deletion.version):
        versions[deletion.key] = deletion.version
        for number in state.kept if deletion.owner else ():
            assert deletion.owner
            ids.update(owned := list(_owned(store.generation(number), deletion.owner)))
            # A record that was this patient's only in the previous generation stays.
            if number == state.live:
                versions |= dict.fromkeys(owned, deletion.version)
    generation = store.generation(state.live)
    stored = generation.entries(list(versions))
    stored |= generation.entries([id_ for entry in stored.values() for id_ in entry.figures])
    records = tuple(id_ for id_, entry in stored.items() if entry.record)
    return Erasure(deletions=versions, ids=tuple(ids.union(stored)), records=records)


def _owned(generation: Generation, owner: tuple[str, str]) -> Iterator[str]:
    field, name = owner
    spellings = {name, name.lower(), name.upper()} if _ARTICLE.fullmatch(name) else {name}
    criteria, seen = Criteria(filters={field: list(spellings)}), list[str]()
    while ids := matching_ids(generation, replace(criteria, without_ids=seen), MAX_DEPTH):
        yield from ids
        seen += ids


def _note(store: Store, erasure: Erasure) -> None:
    store.put_notes(SHELF, {uuid.uuid4().hex: erasure.model_dump_json()})
