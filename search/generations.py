"""Which generation answers searches, which is being built, and which is kept for a rollback."""

from typing import Literal

from pydantic import ValidationError

from radsift.classifiers.errors import RadsiftError
from radsift.search.record import Frozen
from radsift.search.store import Generation, Store

SHELF, KEY = "archive", "generations"


class State(Frozen):
    format: Literal[1] = 1
    live: int = 1
    building: int | None = None
    previous: int | None = None


def initialise(store: Store) -> None:
    """Start the first generation, unless another process already has."""
    if not store.notes(SHELF, [KEY]):
        store.create_generation(State().live)
        store.swap_note(SHELF, KEY, None, State().model_dump_json())


def read_state(store: Store) -> State:
    try:
        return State.model_validate_json(store.notes(SHELF, [KEY])[KEY])
    except ValidationError:
        raise RadsiftError("The archive was written by a newer Radsift.") from None


def live(store: Store) -> Generation:
    return store.generation(read_state(store).live)
