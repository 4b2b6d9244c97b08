"""Which generation answers searches, which is being built, and which is kept for a rollback."""

from typing import Literal

from pydantic import ValidationError

from radsift.classifiers.errors import RadsiftError, UnavailableError
from radsift.search.record import Frozen
from radsift.search.store import Generation, Store

SHELF, KEY = "archive", "generations"


class State(Frozen):
    format: Literal[1] = 1
    live: int = 1
    building: int | None = None
    previous: int | None = None
    last_used: int = 1
    restoring: str | None = None  # The hash of a backup that is only partly restored.

    @property
    def kept(self) -> set[int]:
        return {number for number in (self.live, self.building, self.previous) if number}


def read_state(store: Store) -> State:
    if (state := stored_state(store)).restoring:
        raise UnavailableError("A restore is unfinished; wait for it, or run it again.")
    return state


def stored_state(store: Store) -> State:
    """A new archive gets its first generation here."""
    if not (note := store.notes(SHELF, [KEY]).get(KEY)):
        store.create_generation(State().live)
        store.swap_note(SHELF, KEY, None, State().model_dump_json())
        return stored_state(store)
    try:
        return State.model_validate_json(note)
    except ValidationError:
        raise RadsiftError("The archive was written by a newer Radsift.") from None


def change_state(store: Store, old: State, **changes: int | str | None) -> State:
    """In one step, which every search and writer sees at once."""
    new = old.model_copy(update=changes)
    if not store.swap_note(SHELF, KEY, old.model_dump_json(), new.model_dump_json()):
        raise RadsiftError("Another reindex has just changed the generations.")
    return new


def live(store: Store) -> Generation:
    return store.generation(read_state(store).live)
