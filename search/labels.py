"""Which label a record shows: a correction, else what its source says, else what was found."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import Field

from radsift.classifiers.errors import RadsiftError
from radsift.classifiers.modality import UNSURE_BELOW
from radsift.search.generations import live
from radsift.search.record import Frozen, Modality, Origin, Record, Term
from radsift.search.store import Entry, Store

SHELF = "corrections"

PRESENT_FROM = 0.5  # The probability from which a predicted term counts as present.

_MAX_TERMS = 500


class Correction(Frozen):
    """What a person entered. It is kept apart from the entries, so no reindex touches it."""

    format: Literal[1] = 1
    modality: Modality | None = None
    terms: dict[Term, bool] = Field(default_factory=dict, max_length=_MAX_TERMS)


def labelled(record: Record, correction: Correction | None) -> Record:
    """The record with its labels and their origins worked out afresh."""
    labels = _modality(record, correction) | _terms(record, correction) | _others(record)
    return record.model_copy(update=labels | {"corrected": correction is not None})


def relabelled(entry: Entry, correction: Correction | None) -> Entry:
    """Like `labelled`. A lesion's vector holds its terms, and so follows them."""
    if not entry.record:
        return entry
    record, vectors = labelled(entry.record, correction), entry.vectors
    if record.vocabulary and vectors:
        from radsift.classifiers.similarity.vector import with_probabilities

        vectors = with_probabilities(vectors, _probabilities(record, correction))
    return entry.model_copy(update={"record": record, "vectors": vectors})


def _probabilities(record: Record, correction: Correction | None) -> list[float]:
    from radsift.classifiers.similarity.vector import UNKNOWN

    known = {
        t: 0.0 for t, p in record.term_scores.items() if p >= PRESENT_FROM and t not in record.terms
    }
    known |= dict.fromkeys(correction.terms if correction else (), 0.0)
    known |= {term: 1.0 for term, origin in record.term_origins.items() if origin != "predicted"}
    return [known.get(term, record.term_scores.get(term, UNKNOWN)) for term in record.vocabulary]


def _modality(record: Record, correction: Correction | None) -> dict[str, Any]:
    candidates = {
        "corrected": correction and correction.modality,
        "given": record.given_modality,
        "predicted": record.predicted_modality,
    }
    origin = next((origin for origin, modality in candidates.items() if modality), None)
    modality = origin and candidates[origin]
    # A label that a person gave outranks what was predicted of the panels too.
    others = [panel.modality for panel in record.panels if origin == "predicted"]
    return {
        "modality": modality,
        "modalities": tuple(dict.fromkeys(filter(None, (modality, *others)))),
        "modality_origin": origin,
        "modality_unsure": origin == "predicted"
        and (record.modality_confidence or 0) < UNSURE_BELOW,
    }


def _terms(record: Record, correction: Correction | None) -> dict[str, Any]:
    origins: dict[str, Origin] = dict(record.found_terms)
    origins |= dict.fromkeys(record.stated.terms, "caption")
    origins |= dict.fromkeys(record.given_terms, "given")
    for term, is_present in correction.terms.items() if correction else ():
        if is_present:
            origins[term] = "corrected"
        else:
            origins.pop(term, None)
    return {"terms": tuple(origins), "term_origins": origins}


def _others(record: Record) -> dict[str, Any]:
    stated = record.stated
    in_caption = {"age": stated.age, "sex": stated.sex, "anatomy": next(iter(stated.anatomy), None)}
    labels: dict[str, Any] = {}
    origins: dict[str, Origin] = {}
    for name, value in in_caption.items():
        if getattr(record, name) is not None and record.origins.get(name) != "caption":
            origins[name] = "given"
        elif value is not None:
            labels[name], origins[name] = value, "caption"
    if words := tuple(sorted({region.lesion_word for region in record.regions})):
        origins["pathology"] = "predicted"
    return labels | {"pathology": words, "origins": origins}


def corrections(store: Store, ids: Sequence[str]) -> dict[str, Correction]:
    notes = store.notes(SHELF, ids)
    return {id_: Correction.model_validate_json(note) for id_, note in notes.items()}


def annotated(store: Store) -> Iterator[tuple[Record, Correction | None]]:
    """The records whose terms were given, or that a user has corrected."""
    for batch in live(store).scan():
        records = [r for e in batch if (r := e.record) and (r.given_terms or r.corrected)]
        entered = corrections(store, [record.id for record in records if record.corrected])
        yield from ((record, entered.get(record.id)) for record in records)


def keep_correction(store: Store, id_: str, correction: Correction | None) -> None:
    """Add to what was entered before, even by someone else just now. None withdraws it all."""
    if not correction:
        store.remove_notes(SHELF, [id_])
        return
    while True:
        note = store.notes(SHELF, [id_]).get(id_)
        old = Correction.model_validate_json(note) if note else Correction()
        if len(terms := old.terms | correction.terms) > _MAX_TERMS:
            raise RadsiftError(f"A record can have at most {_MAX_TERMS} corrected terms.")
        new = Correction(modality=correction.modality or old.modality, terms=terms)
        if store.swap_note(SHELF, id_, note, new.model_dump_json()):
            return
