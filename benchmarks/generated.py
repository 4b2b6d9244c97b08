"""Large archives: real captions recombined, with vectors from generators fitted to real ones.

A figure's vector is drawn from a mixture of Gaussians with full covariances, one mixture for each
modality, fitted to the figures of half the articles. The other half are the unseen queries.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.mixture import GaussianMixture

from benchmarks.corpus import DATA, rows_of
from radsift.api import open_archive
from radsift.classifiers.folds import stable_hash
from radsift.indexer.items import Item, record_id
from radsift.indexer.pipeline import process
from radsift.search.generations import live
from radsift.search.record import Description
from radsift.search.store import Entry

_BATCH = 5_000
_JOURNALS = 2_000
_FIGURES_PER_COMPONENT = 60


def real_entries(folder: Path, *sources: Path) -> list[Entry]:
    with open_archive(folder) as archive:
        if not archive.search(limit=0).total:
            archive.ingest(*sources)
        return [entry for batch in live(archive.store).scan() for entry in batch if entry.vectors]


def real_figures(scratch: Path) -> tuple[list[Entry], list[Entry]]:
    """Those to fit the generator to, and those to query with."""
    entries = real_entries(scratch / "real", DATA / "figures" / "figures.jsonl")
    halves: tuple[list[Entry], list[Entry]] = [], []
    for entry in entries:
        halves[stable_hash(entry.record.article or entry.id) % 2].append(entry)
    return halves


def whole_vector(entry: Entry) -> np.ndarray:
    return np.frombuffer(entry.vectors, "<f2")[:128].astype(np.float32)


def generated_figures(scratch: Path, count: int) -> Iterator[list[Entry]]:
    """The same on every run. Each caption is a real one, or its start and a sentence of another."""
    fitted, rng = real_figures(scratch)[0], np.random.default_rng(0)
    mixtures = {}
    for modality in {entry.record.modality for entry in fitted}:
        vectors = np.array(
            [whole_vector(e) for e in fitted if e.record.modality == modality], float
        )
        components = max(1, len(vectors) // _FIGURES_PER_COMPONENT)
        mixture = GaussianMixture(components, reg_covar=2e-5, random_state=0).fit(vectors)
        mixtures[modality] = (
            mixture.weights_,
            mixture.means_,
            np.linalg.cholesky(mixture.covariances_),
        )
    records = _captioned(scratch)
    sentences = [re.split(r"(?<=\.) (?=[A-Z])", record.caption) for record in records]
    journals = 1 / np.arange(1, _JOURNALS + 1)
    for start in range(0, count, _BATCH):
        size = min(_BATCH, count - start)
        firsts, seconds = rng.integers(len(records), size=(2, size))
        vectors = _drawn(mixtures, np.array([records[n].modality for n in firsts]), rng)
        places = rng.choice(_JOURNALS, size, p=journals / journals.sum())
        batch = []
        for at, (first, second) in enumerate(zip(firsts, seconds, strict=True)):
            number, own = start + at, sentences[first]
            added = [sentences[second][-1]] if number % 2 else []
            fields = {
                "id": record_id("generated", str(number)),
                "source_id": str(number),
                "caption": " ".join([*own[: max(1, len(own) - len(added))], *added]),
                "article": f"article-{number // 4}",
                "journal": f"Journal {places[at]}",
                "year": 2026 - int(rng.exponential(7)) % 40,
                "image": fitted[0].record.image,
                "image_missing": False,
                "models": fitted[0].record.models,
            }
            record = records[first].model_copy(update=fields)
            binary = {"vectors": vectors[at].tobytes(), "image_ballots": fitted[0].image_ballots}
            fingerprint = rng.bytes(len(fitted[0].fingerprint))
            batch.append(
                Entry(id=record.id, version=1, record=record, fingerprint=fingerprint, **binary)
            )
        yield batch


def _captioned(scratch: Path) -> list:
    """Every real caption as a record, with what the pipeline reads in it."""
    items = [
        Item(
            f"{n:024x}",
            "generated",
            Description(source_id="", caption=row["caption"], licence=row["licence"]),
            None,
            "",
        )
        for n, row in enumerate(rows_of(DATA / "captions.jsonl.gz"))
    ]
    with open_archive(scratch / "real") as archive:
        outcomes = process(items, {}, archive.models.toolkit(), archive.images).outcomes
    return [entry.record for entry in outcomes if entry.record.modality]


def _drawn(mixtures: dict, modalities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    vectors = rng.standard_normal((len(modalities), 128))
    for modality, (weights, means, factors) in sorted(mixtures.items()):
        rows = np.flatnonzero(modalities == modality)
        chosen = rng.choice(len(weights), len(rows), p=weights)
        for component in np.unique(chosen):
            its = rows[chosen == component]
            vectors[its] = means[component] + vectors[its] @ factors[component].T
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype("<f2")
