"""Which label a record shows: a correction, else what its source gave, else the prediction."""

from collections.abc import Sequence
from typing import Any, Literal

from radsift.classifiers.modality import UNSURE_BELOW
from radsift.search.record import Frozen, Modality, Record
from radsift.search.store import Store

SHELF = "corrections"


class Correction(Frozen):
    """What a person entered. It is kept apart from the entries, so no reindex touches it."""

    format: Literal[1] = 1
    modality: Modality


def labelled(record: Record, correction: Correction | None) -> Record:
    """The record with its labels and their origins worked out afresh."""
    candidates = {
        "corrected": correction and correction.modality,
        "given": record.given_modality,
        "predicted": record.panels[0].modality if record.panels else None,
    }
    origin = next((origin for origin, modality in candidates.items() if modality), None)
    labels: dict[str, Any] = {
        "modality": origin and candidates[origin],
        "modality_origin": origin,
        "modality_unsure": origin == "predicted"
        and (record.modality_confidence or 0) < UNSURE_BELOW,
        "terms": tuple(dict.fromkeys(record.given_terms)),
        "term_origins": dict.fromkeys(record.given_terms, "given"),
    }
    return record.model_copy(update=labels)


def corrections(store: Store, ids: Sequence[str]) -> dict[str, Correction]:
    notes = store.notes(SHELF, ids)
    return {id_: Correction.model_validate_json(note) for id_, note in notes.items()}


def keep_correction(store: Store, id_: str, correction: Correction | None) -> None:
    if correction:
        store.put_notes(SHELF, {id_: correction.model_dump_json()})
    else:
        store.remove_notes(SHELF, [id_])
